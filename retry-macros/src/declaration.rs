//! The item that tells `Registry::sites` of an expansion. It is empty unless the library has that feature.

use crate::keys::{Keys, PolicySource};
use proc_macro2::TokenStream;
use quote::quote;

/// `name` is a constant string. `function` is the name of a `rerun` function.
pub fn site(keys: &Keys, name: &TokenStream, function: Option<&str>) -> TokenStream {
    let kind = if keys.reruns() { quote!(Rerun) } else { quote!(Override) };
    let policy = keys.policy.value.as_ref().map(|policy| match policy {
        PolicySource::Literal(policy) => policy.string.value(),
        PolicySource::Path(path) => path.to_string().replace(' ', ""),
        // The code could hold a secret.
        PolicySource::Value(_) => "(set at run time)".into(),
    });
    let rule = keys.rule.value.as_ref().or(keys.name.value.as_ref());
    quote!(__retry::declare_site!(#kind, #name, #function, #policy, #rule);)
}

//! The macros of [`semantic-retry`](https://docs.rs/semantic-retry), which re-exports and documents
//! them. Depend on that crate.

mod attribute;
mod awaits;
mod declaration;
mod derive;
mod errors;
mod features;
mod golem;
#[cfg(feature = "manifest")]
mod include_rules;
mod keys;
mod literal;
mod rerun;
mod retry_loop;
#[cfg(test)]
mod snapshots;
mod tail;
mod tokens;

use proc_macro::TokenStream;

/// Takes `$crate; tokens` from the `macro_rules!` of the same name.
#[doc(hidden)]
#[proc_macro]
pub fn retry_policy(input: TokenStream) -> TokenStream {
    literal::expand(input.into(), features::ENABLED).into()
}

/// Takes `$crate; tokens` from the `macro_rules!` of the same name.
#[doc(hidden)]
#[proc_macro]
pub fn rerun(input: TokenStream) -> TokenStream {
    rerun::expand(input.into(), features::ENABLED).into()
}

#[allow(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn retry(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute::expand(args.into(), item.into(), features::ENABLED).into()
}

#[allow(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_derive(Classify, attributes(classify))]
pub fn classify(input: TokenStream) -> TokenStream {
    derive::expand(&syn::parse_macro_input!(input)).into()
}

#[cfg(feature = "manifest")]
#[doc(hidden)]
#[proc_macro]
pub fn include_rules(input: TokenStream) -> TokenStream {
    include_rules::expand(input.into()).into()
}

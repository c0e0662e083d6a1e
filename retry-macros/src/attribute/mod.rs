//! `#[retry]`: read the keys and the function, check them together, then expand without failing.

mod arguments;
mod body;
mod consumed;
mod covering;
mod function;
mod hosted;
mod keys;
mod overriding;
mod params;
mod rerun;
mod returns;
mod settings;

use crate::{errors::Errors, golem};
use function::Function;
use proc_macro2::TokenStream;
use quote::quote;
use settings::Settings;

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let settings = Settings::read(args, &mut errors);
    let function = Function::parse(item.clone(), &mut errors);
    let function = function.map(|it| it.starting_with(golem::connection(&settings.krate)));
    let expansion = function.and_then(|function| match settings.keys.has("rerun") {
        true => rerun::expand(&settings, function, &mut errors),
        false if errors.is_empty() => overriding::expand(&settings, function, &mut errors),
        false => None,
    });
    expansion.unwrap_or_else(|| {
        // With the item as it was, its callers draw no errors and editors keep completing.
        let errors = errors.into_tokens();
        quote!(#errors #item)
    })
}

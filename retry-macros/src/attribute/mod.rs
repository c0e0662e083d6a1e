//! `#[retry]`: parse the keys and the function, check them together, then expand without failing.

mod arguments;
mod body;
mod consumed;
mod covering;
mod function;
mod hosted;
mod overriding;
mod params;
mod rerun;
mod returns;

use crate::{errors::Errors, features::Feature, golem, keys::Keys, retry_loop::in_place_of_loop};
use function::Function;
use overriding::OverrideShape;
use proc_macro2::TokenStream;
use quote::quote;

pub fn expand(args: TokenStream, item: TokenStream, enabled: &[Feature]) -> TokenStream {
    let mut errors = Errors::default();
    let function = Function::parse(item.clone(), &mut errors);
    let keys = Keys::parse(rerun::with_renamed_self(args, function.as_ref()), &mut errors);
    keys.check(enabled, &mut errors);
    let shape = match &function {
        Some(function) if keys.rerun.is_given() => {
            rerun::check(&keys, function, &mut errors);
            None
        }
        // After a mistake in the keys, `rerun` may have been meant.
        Some(function) if errors.is_empty() => {
            Some(OverrideShape::check(&keys, function, &mut errors))
        }
        _ => None,
    };
    let (mut function, policy) = match (function, &keys.policy.value, errors.is_empty()) {
        (Some(function), Some(policy), true) => (function, policy),
        // With these keys the body does not compile as it is written.
        (Some(function), _, false) if keys.report.is_given() || keys.attempt.is_given() => {
            let is_async = function.signature.asyncness.is_some();
            let body = in_place_of_loop(&keys, is_async, &function.body.stream(), errors);
            return unexpanded(function.with_body(body));
        }
        _ => return [errors.into_tokens(), unexpanded(item)].into_iter().collect(),
    };
    function.prologue.extend(golem::connection(&keys.krate()));
    match shape {
        Some(shape) => overriding::expand(&keys, policy, function, &shape),
        None => rerun::expand(&keys, function),
    }
}

/// The item stays, so its callers get no errors and editors can still complete. An argument may be
/// used only by a key, and those are gone.
fn unexpanded(item: TokenStream) -> TokenStream {
    quote!(#[allow(unused_variables)] #item)
}

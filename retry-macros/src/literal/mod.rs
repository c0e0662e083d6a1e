//! `retry_policy!`

mod codegen;
mod source;

pub use codegen::{Codegen, duration, parts};

use crate::{
    errors::{Errors, in_order},
    features::{Feature, unavailable_tests},
    golem,
    tokens::is_punct,
};
use proc_macro2::TokenStream;
use quote::quote;
use semantic_retry_core::{
    check::{self, Context},
    syntax::{Goal, Holes, parse_policy},
};
use source::PolicyText;

pub fn expand(input: TokenStream, enabled: &[Feature]) -> TokenStream {
    let mut tokens = input.into_iter();
    let krate: TokenStream = tokens.by_ref().take_while(|token| !is_punct(token, ';')).collect();

    let mut errors = Errors::default();
    let source = PolicyText::render(tokens.collect(), &mut errors);
    let (expr, faults) = parse_policy(&source.text, Goal::PolicyOrRule, Holes::Allowed);
    let findings = check::findings(&expr, Context::default());
    let unavailable = unavailable_tests(&expr.conditions(), enabled);
    for diagnostic in in_order(&[&faults, &findings, &unavailable]) {
        errors.add(&source.place(diagnostic.span), &diagnostic.message, &diagnostic.help);
    }
    let codegen = Codegen { krate: &krate, holes: &source.holes };
    codegen.refuse_const_sets(&expr, &mut errors);

    if errors.is_empty() {
        let value = codegen.value(&expr);
        return match golem::connection(&krate) {
            Some(connection) => quote!({ #connection #value }),
            None => value,
        };
    }
    // The last `compile_error!` is the block's value, and has whichever type is expected of it.
    let errors = errors.into_tokens();
    quote!({ #errors })
}

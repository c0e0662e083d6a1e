//! Refuses an override that a Golem host cannot express.

use super::settings::{PolicySource, Settings};
use crate::{errors::Errors, golem};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use semantic_retry_core::syntax::{Diagnostic, Word, ast::Call};
use syn::spanned::Spanned;

/// Statements for the start of the function.
pub fn check(settings: &Settings) -> Option<TokenStream> {
    let krate = &settings.krate;
    let statements = match &settings.policy {
        PolicySource::Literal(policy) => {
            let full_jitters =
                policy.calls().into_iter().filter(|call| call.word == Word::WithFullJitter);
            let mut found: Vec<_> = full_jitters.map(diagnose).collect();
            found.sort_by_key(|diagnostic| diagnostic.span.start);
            let mut errors = Errors::default();
            errors.add_inside(settings.keys.string("policy")?, &found);
            errors.into_tokens()
        }
        PolicySource::Path(path) => {
            let check = quote!(#krate::__private::fit::probe(const { &#path }).check());
            quote_spanned! {path.span()=>
                const {
                    if let ::core::option::Option::Some(error) = #check {
                        ::core::panic!("{}", error)
                    }
                };
            }
        }
    };
    golem::only_there(krate, statements)
}

fn diagnose(call: &Call) -> Diagnostic {
    Diagnostic::new(
        call.span,
        "a Golem host has no full jitter, and with the `golem` feature this override is a rule on \
         the host",
        "write `with_jitter(100%)` and halve the waits before it, which spreads each over the upper \
         half of the same range; or, if the body is safe to repeat, add `rerun`",
    )
}

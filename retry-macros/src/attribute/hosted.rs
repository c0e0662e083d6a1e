//! Refuses an override that a Golem host cannot express.

use crate::{errors::Errors, golem, keys::PolicySource};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use semantic_retry_core::syntax::{Diagnostic, Word};
use syn::spanned::Spanned;

const MESSAGE: &str = "a Golem host has no full jitter, and with the `golem` feature this override \
    is a rule on the host";
const HELP: &str = "write `with_jitter(100%)` and halve the waits before it, which spreads each over \
    the upper half of the same range; or, if the body is safe to repeat, add `rerun`";

/// Statements for the start of the function.
pub fn check(krate: &TokenStream, policy: &PolicySource) -> Option<TokenStream> {
    let statements = match policy {
        PolicySource::Literal(policy) => {
            let calls = policy.tree.calls().into_iter();
            let found = calls.filter(|call| call.word == Word::WithFullJitter);
            let found = found.map(|call| Diagnostic::new(call.span, MESSAGE, HELP));
            let found = found.chain(golem::refusal(&policy.string.value(), &policy.tree)).collect();
            let mut errors = Errors::default();
            errors.add_inside(&policy.string, &[&found]);
            errors.into_tokens()
        }
        // It has no value until the call, which checks it.
        PolicySource::Value(_) => return None,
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

//! The keys that become methods of the library's `Outcome`.

use super::stopped::note_stop;
use crate::{
    keys::{Callback, CallbackKind, Keys, PolicySource},
    literal,
    tokens::{local, located},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use semantic_retry_core::syntax::ast::ConditionKind;
use syn::spanned::Spanned;

pub struct Hooks {
    /// The statements that make each closure which may have state.
    pub setup: TokenStream,
    /// The method calls that pick how the error is classified.
    pub classify: TokenStream,
    /// `.key(value)` for each key.
    pub calls: TokenStream,
}

impl Hooks {
    /// `typed` is an expression for the library's `Typed`. Errors about the type of an attempt's
    /// result point at `place`.
    pub fn new(keys: &Keys, typed: &TokenStream, place: Span) -> Self {
        let (mut setup, mut calls, types) =
            (TokenStream::new(), TokenStream::new(), local("__types"));
        // A hedged call takes its closures once in any case.
        let is_kept = |it: &Callback| it.made_once().is_some() && !keys.hedged.is_given();
        if keys.callbacks().any(|(_, it)| is_kept(it) && it.kind == CallbackKind::Owning) {
            setup.extend(quote!(let #types = #typed;));
        }
        for (name, callback @ Callback { code, kind }) in keys.callbacks() {
            let (method, kept) = (method(keys, name), local(&format!("__{name}")));
            let mut value = code.clone();
            if is_kept(callback) {
                let made = if *kind == CallbackKind::Owning {
                    quote!(#types.#method(#code))
                } else {
                    value
                };
                setup.extend(quote!(let mut #kept = #made;));
                value = located(&quote!(&mut #kept), code.span());
            }
            calls.extend(quote!(.#method(#value)));
        }
        for flag in [&keys.any_error.name, &keys.log_error.name].into_iter().flatten() {
            calls.extend(quote!(.#flag()));
        }
        calls.extend(keys.if_stopped.is_given().then(note_stop));
        calls.extend(keys.rule.value.as_ref().map(|name| quote!(.rule(#name))));
        calls.extend((!keys.policy.is_given()).then(|| quote!(.follow_override())));

        let need = classification(keys);
        Self {
            setup,
            classify: located(&quote!(.classifier::<__retry::#need>().view()), place),
            calls,
        }
    }
}

/// Under `or_last`, a value that is not ready needs an error only if a closure is to be shown one.
fn method(keys: &Keys, key: &Ident) -> Ident {
    let shows_error = keys.on_retry.is_given() || keys.observe.is_given();
    match key == "until" && keys.or_last.is_given() && !shows_error {
        true => Ident::new("until_or_last", key.span()),
        false => key.clone(),
    }
}

/// A type that tells the library whether the error has to implement `Classify`.
fn classification(keys: &Keys) -> TokenStream {
    if keys.when.is_given() || keys.any_error.is_given() || keys.properties.is_given() {
        return quote!(Described);
    }
    let Some(PolicySource::Literal(policy)) = &keys.policy.value else {
        return quote!(Tested<false>);
    };
    let tests = literal::parts(&policy.tree.conditions())
        .iter()
        .any(|part| matches!(part.kind, ConditionKind::Test(..) | ConditionKind::Transient));
    if tests { quote!(Tested<true>) } else { quote!(Untested) }
}

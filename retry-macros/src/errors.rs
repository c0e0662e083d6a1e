//! Collects errors, so that independent mistakes are reported together.

use proc_macro2::TokenStream;
use quote::ToTokens;
use semantic_retry_core::syntax::Diagnostic;
use std::fmt::Display;
use syn::LitStr;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, place: impl ToTokens, message: impl Display, help: impl Display) {
        self.push(syn::Error::new_spanned(place, format!("{message}\nhelp: {help}")));
    }

    /// Stable Rust has no span for a part of a string, so the message draws the caret itself.
    pub fn add_inside(&mut self, string: &LitStr, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.push(syn::Error::new(string.span(), diagnostic.render(&string.value())));
        }
    }

    pub fn push(&mut self, error: syn::Error) {
        self.0.push(error);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0.into_iter().map(syn::Error::into_compile_error).collect()
    }
}

/// Faults and findings together, in the order of the text.
pub fn in_order(mut faults: Vec<Diagnostic>, findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    faults.extend(findings);
    faults.sort_by_key(|diagnostic| diagnostic.span.start);
    faults
}

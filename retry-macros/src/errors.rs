//! Collects errors, so that independent mistakes are reported together.

use proc_macro2::TokenStream;
use quote::ToTokens;
use semantic_retry_core::syntax::Diagnostic;
use syn::LitStr;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, place: &dyn ToTokens, message: &str, help: &str) {
        self.push(syn::Error::new_spanned(place, format!("{message}\nhelp: {help}")));
    }

    /// Reports mistakes in a string. Stable Rust has no span for a part of one, so each message
    /// quotes the string and draws its own carets.
    pub fn add_inside(&mut self, string: &LitStr, lists: &[&Vec<Diagnostic>]) {
        for diagnostic in in_order(lists) {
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

/// The diagnostics of all `lists`, in the order of the text.
pub fn in_order<'a>(lists: &[&'a Vec<Diagnostic>]) -> Vec<&'a Diagnostic> {
    let mut all: Vec<&Diagnostic> = Vec::new();
    for diagnostic in lists.iter().copied().flatten() {
        all.insert(all.partition_point(|it| it.span.start <= diagnostic.span.start), diagnostic);
    }
    all
}

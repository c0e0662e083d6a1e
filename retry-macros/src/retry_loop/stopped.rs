//! The `if_stopped` key.

use crate::tokens::local;
use proc_macro2::TokenStream;
use quote::quote;

/// Statements that make `call`, unless it is stopped already. After a stop their value is `result`,
/// which stands outside the loop, so that a `return`, `break` or `?` in it is the caller's.
pub fn unless_stopped(call: &TokenStream, result: &TokenStream) -> TokenStream {
    let [memory, is_stopped, ended] = ["__memory", "__is_stopped", "__ended"].map(local);
    quote! {
        let mut #is_stopped = __retry::Keep::is_stopped(&mut #memory);
        let #ended = match #is_stopped {
            true => ::core::option::Option::None,
            false => ::core::option::Option::Some({ #call }),
        };
        match #ended.filter(|_| !#is_stopped) {
            ::core::option::Option::Some(#ended) => #ended,
            ::core::option::Option::None => #result,
        }
    }
}

/// The hook that tells those statements whether it was the stop that ended the call.
pub fn note_stop() -> TokenStream {
    let [is_stopped, event] = ["__is_stopped", "__event"].map(local);
    quote!(.on_event(|#event| #is_stopped = __retry::is_stop(#event)))
}

//! The `if_stopped` key.

use crate::tokens::local;
use proc_macro2::TokenStream;
use quote::quote;

/// An expression that makes `call` after its `setup`, unless it is stopped already. After a stop its
/// value is `result`. That stands outside the loop and all that the loop borrows, so a `return`,
/// `break` or `?` in it is the caller's.
pub fn unless_stopped(
    setup: &TokenStream,
    call: &TokenStream,
    result: &TokenStream,
) -> TokenStream {
    let [memory, is_stopped, ended] = ["__memory", "__is_stopped", "__ended"].map(local);
    let outcome = quote!({
        #setup
        let mut #is_stopped = __retry::Keep::is_stopped(&mut #memory);
        let #ended = match #is_stopped {
            true => ::core::option::Option::None,
            false => ::core::option::Option::Some({ #call }),
        };
        #ended.filter(|_| !#is_stopped)
    });
    quote!(if let ::core::option::Option::Some(#ended) = #outcome { #ended } else { #result })
}

/// The hook that tells that expression whether it was the stop that ended the call.
pub fn note_stop() -> TokenStream {
    let [is_stopped, event] = ["__is_stopped", "__event"].map(local);
    quote!(.on_event(|#event| #is_stopped = __retry::is_stop(#event)))
}

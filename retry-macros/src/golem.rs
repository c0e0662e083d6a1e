//! What the `golem` feature adds to an expansion.

use proc_macro2::TokenStream;
use quote::quote;
use std::{
    env, fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// `statements` for a WebAssembly build with the feature, and for no other.
pub fn only_there(krate: &TokenStream, statements: TokenStream) -> Option<TokenStream> {
    (cfg!(feature = "golem") && !statements.is_empty())
        .then(|| quote!(#krate::__private::on_golem! { #statements }))
}

/// `connect!()`, for the first expansion in a crate that depends on the SDK. One is enough for the
/// whole program, and each crate has a compiler process of its own.
pub fn connection(krate: &TokenStream) -> Option<TokenStream> {
    static ASKED: AtomicBool = AtomicBool::new(false);
    if !cfg!(feature = "golem") || ASKED.swap(true, Relaxed) || !crate_has_sdk() {
        return None;
    }
    only_there(krate, quote!(#krate::golem::connect!();))
}

/// Rust has no test for whether a path exists, and naming `golem_rust` everywhere would break the
/// libraries that an agent uses. The compiler's own `--extern name=path` arguments tell exactly.
fn crate_has_sdk() -> bool {
    let names_sdk = |argument: &str| {
        argument.split_once("golem_rust=").is_some_and(|(before, _)| {
            before.is_empty() || before == "--extern=" || before.ends_with(':')
        })
    };
    env::args_os().filter_map(|argument| argument.into_string().ok()).any(|argument| match argument
        .strip_prefix('@')
    {
        Some(file) => fs::read_to_string(file).is_ok_and(|all| all.lines().any(names_sdk)),
        None => names_sdk(&argument),
    })
}

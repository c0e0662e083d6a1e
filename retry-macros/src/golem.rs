//! What the `golem` feature adds to an expansion.

use proc_macro2::TokenStream;
use quote::quote;
use semantic_retry_core::{
    NamedPolicy, for_golem,
    syntax::{
        Diagnostic,
        ast::{Expr, WordCall},
    },
};
use std::{
    env, fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// Wraps `statements` so that they are compiled only for WebAssembly with the `golem` feature.
pub fn only_there(krate: &TokenStream, statements: TokenStream) -> Option<TokenStream> {
    (cfg!(feature = "golem") && !statements.is_empty())
        .then(|| quote!(#krate::__private::on_golem! { #statements }))
}

/// Why a host cannot follow the policy that `text` spells and `tree` is, if it cannot.
pub fn refusal(text: &str, tree: &Expr) -> Option<Diagnostic> {
    let policy = cfg!(feature = "golem").then(|| text.parse().ok())??;
    let refusal = for_golem::mend(&NamedPolicy::named("override", policy)).err()?;
    // The refusal does not say which one it means, where a word stands twice.
    let is_refused = |call: &&WordCall| refusal == for_golem::Refusal::NoSuchWord(call.word);
    let span = match tree.calls().into_iter().filter(is_refused).collect::<Vec<_>>()[..] {
        [only] => only.span,
        _ => tree.span,
    };
    Some(Diagnostic::new(span, refusal.to_string(), refusal.help()))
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

/// Whether the crate that is being compiled can name `golem_rust`, going by rustc's `--extern`s.
///
/// Naming it everywhere would break an agent's libraries, which do not depend on it. Stable Rust has
/// no test for a path (`cfg(accessible)` is unstable), and Cargo.toml does not say whether an
/// optional, per-target or dev dependency is part of this build.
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

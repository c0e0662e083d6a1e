//! Notes, once each, for two mistakes that compile. They go to stderr in native debug builds. With
//! the `tracing` feature, the one about `rerun` is a warning there instead, in any build.

use crate::{
    Reason,
    model::CallName,
    scope::{Override, frame},
};
use std::{
    fmt,
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

const ENABLED: bool = cfg!(all(debug_assertions, not(target_family = "wasm")));

/// Whether this build can suggest `rerun`. On a Golem host it must not: the managed operations
/// there are the host's own calls, which are never seen here.
const SUGGESTS_RERUN: bool =
    (ENABLED || cfg!(feature = "tracing")) && !cfg!(all(feature = "golem", target_family = "wasm"));

/// Whether one function with an override may still need to be told about `rerun`.
#[derive(Debug, Default)]
pub struct RerunAdvice {
    /// A managed operation has run under the function, or the advice has been given.
    is_settled: AtomicBool,
}

impl RerunAdvice {
    /// For a function that has not run yet.
    pub const fn new() -> Self {
        Self { is_settled: AtomicBool::new(false) }
    }
}

/// Records that each enclosing override has something to govern.
#[inline]
pub fn note_managed_operation() {
    if SUGGESTS_RERUN {
        frame::for_each_override(|advice| {
            is_first(&advice.is_settled);
        });
    }
}

/// Suggests `rerun`, once, if no managed operation has ever run under the function.
#[inline]
pub(crate) fn override_returned_error(site: &impl Override) {
    if SUGGESTS_RERUN && is_first(&site.advice().is_settled) {
        suggest_rerun(site.function());
    }
}

#[cold]
fn suggest_rerun(function: &str) {
    let note = format!(
        "`{function}` returned an error, and `#[retry]` did not run it again: without `rerun` it \
         only sets the policy of the `rerun!`s, adapters and `Operation`s inside, and none has run there. If \
         the body is safe to repeat, write `#[retry(policy = \"…\", rerun)]`."
    );
    #[cfg(feature = "tracing")]
    tracing::warn!(target: "semantic_retry", "{note}");
    #[cfg(not(feature = "tracing"))]
    say(format_args!("{note}"));
}

/// Points out a filter that turned away a failure which `is_blank` of properties.
#[inline]
pub(crate) fn gave_up(
    reason: &Reason,
    name: &dyn Fn() -> CallName,
    is_blank: impl FnOnce() -> bool,
) {
    static SAID: AtomicBool = AtomicBool::new(false);
    let is_filtered = matches!(reason, Reason::Filtered | Reason::MissingProperty(_));
    if ENABLED && is_filtered && is_blank() && is_first(&SAID) {
        let place = name().site().map_or_else(String::new, |site| format!(" in `{site}`"));
        say(format_args!(
            "a failure{place} was not retried because it has no properties for a filter to test. \
             If it should be, implement `Classify` for its type, or say which errors are \
             transient with `when` or `any_error`. An `anyhow::Error` that becomes a \
             `Box<dyn Error>`, as in tower's layers, hides its type unless it has a `context`."
        ));
    }
}

fn say(note: fmt::Arguments<'_>) {
    // A closed stderr must not turn advice into a panic.
    let _ = writeln!(io::stderr(), "semantic-retry: {note} (Said once, in debug builds only.)");
}

/// Sets `flag`, and says whether it was clear. It reads first, so that threads do not contend for a
/// flag that is set already.
#[inline]
fn is_first(flag: &AtomicBool) -> bool {
    !flag.load(Relaxed) && !flag.swap(true, Relaxed)
}

//! Notes on stderr, once each, for two mistakes that compile. Native debug builds only.

use std::{
    fmt,
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

pub(super) const ENABLED: bool = cfg!(all(debug_assertions, not(target_family = "wasm")));

static OVERRIDES_UNDERSTOOD: AtomicBool = AtomicBool::new(false);

/// Records that the process has something that an override can govern.
#[inline]
pub fn note_managed_operation() {
    if ENABLED {
        OVERRIDES_UNDERSTOOD.store(true, Relaxed);
    }
}

/// Called when an override ends, since its body may be what makes the first operation.
#[inline]
pub(super) fn override_ended(function: &str) {
    if ENABLED {
        say_once(
            &OVERRIDES_UNDERSTOOD,
            format_args!(
                "`#[retry]` on `{function}` ran its body once: without `rerun` it only sets the \
                 policy of the adapters and `Operation`s inside, and this process has made none. \
                 To run the body again after a failure, write `#[retry(policy = \"…\", rerun)]`."
            ),
        );
    }
}

pub(super) fn filtered_a_blank_failure() {
    static SAID: AtomicBool = AtomicBool::new(false);
    say_once(
        &SAID,
        format_args!(
            "a failure was not retried because it has no properties for a filter to test. \
             Implement `Classify` for its type, or say which errors are transient with `when` or \
             `any_error`."
        ),
    );
}

fn say_once(said: &AtomicBool, note: fmt::Arguments<'_>) {
    if !said.load(Relaxed) && !said.swap(true, Relaxed) {
        // A closed stderr must not turn advice into a panic.
        let _ = writeln!(io::stderr(), "semantic-retry: {note} (Said once, in debug builds only.)");
    }
}

//! Schedules, managed operations, rules and scopes, on virtual time.

mod advice;
mod allocations;
mod backoff;
mod budgets;
mod classify;
mod clocks;
#[cfg(feature = "anyhow")]
mod erased;
mod hints;
mod nesting;
mod operations;
mod options;
mod promises;
mod schedules;
mod scopes;

use semantic_retry::{Registry, testing::VirtualClock};
use std::time::Duration;
use test_support::failures;

/// Runs `code` with a registry and a clock of its own, and gives the waits that it made.
fn isolated<R>(code: impl FnOnce() -> R) -> Vec<Duration> {
    let clock = VirtualClock::new();
    Registry::new().enter(|| clock.run(code));
    clock.sleeps()
}

//! `#[retry]` on every kind of function. It is a pedantic consumer too: the lint check fails if an
//! expansion draws any warning.
#![warn(clippy::pedantic, unused_qualifications, unreachable_code)]
#![allow(
    clippy::unused_async,
    clippy::needless_pass_by_value,
    reason = "true of these small bodies, with or without the attribute"
)]

mod arguments;
mod endings;
mod expression;
mod hooks;
mod hygiene;
mod keys;
mod overrides;
mod returned;
mod signatures;
mod stacked;
mod values;

use test_support::failures;

/// Runs `code` on a clock of its own, and gives its value and its waits in milliseconds.
fn timed<R>(code: impl FnOnce() -> R) -> (R, Vec<u128>) {
    let clock = semantic_retry::testing::VirtualClock::new();
    (clock.run(code), clock.sleeps().iter().map(std::time::Duration::as_millis).collect())
}

/// [`timed`] for a future, which must be `Send`.
fn awaited<R>(future: impl Future<Output = R> + Send) -> (R, Vec<u128>) {
    timed(|| futures_lite::future::block_on(future))
}

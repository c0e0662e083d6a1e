//! `#[retry]` on every kind of function. It is a pedantic consumer too: the lint check fails if an
//! expansion draws any warning.
#![warn(clippy::pedantic, unused_qualifications, unreachable_code)]
#![allow(
    clippy::unused_async,
    clippy::needless_pass_by_value,
    reason = "true of these small bodies, with or without the attribute"
)]

mod arguments;
mod hygiene;
mod keys;
mod overrides;
mod returned;
mod signatures;
mod stacked;

use test_support::failures;

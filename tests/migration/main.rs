//! What the users of other retry libraries count on still holds after following docs/migrating.md.
//!
//! The tests for backon and tokio-retry cover the situations that those crates test, one test for
//! each, and run the real crate beside ours where they can. `guide` has the page's other claims.
#![cfg(all(feature = "macros", feature = "tokio"))]

#[macro_use]
mod support;

mod from_backoff;
mod from_backon;
mod from_tokio_retry;
mod guide;

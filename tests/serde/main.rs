//! The `serde` feature, and the cases that hold this crate to Golem's engine.

#[cfg(feature = "serde")]
mod configuration;
mod conformance;
mod form;

use test_support::generate;

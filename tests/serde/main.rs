//! The `serde` feature, and the cases that hold this crate to Golem's engine.

mod conformance;
mod form;
#[path = "../support/generate.rs"]
mod generate;

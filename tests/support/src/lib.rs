//! What several test programs and benchmarks share.
#![allow(missing_docs, missing_debug_implementations, reason = "this is no public API")]

pub mod failures;
pub mod folder;
pub mod generate;
pub mod halt;

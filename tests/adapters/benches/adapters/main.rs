//! The adapters beside reqwest-retry and tower's retry, over stub transports:
//!
//! `cargo bench -p semantic-retry-adapter-tests`
//!
//! Under `.ci/postgres`, it also times a transaction on a real server.

mod load;
mod stubs;
mod success;
#[path = "../../../../benches/support/mod.rs"]
mod support;
mod transaction;

fn main() {
    // First, since Tokio's clock is slower to read once a runtime has paused it.
    success::report();
    load::report();
    transaction::report();
}

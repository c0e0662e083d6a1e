//! The adapters beside reqwest-retry and tower's retry, over stub transports:
//!
//! `cargo bench --workspace --bench adapters`
//!
//! Under `.ci/postgres`, it also times a transaction on a real server.

mod load;
mod stubs;
mod success;
mod transaction;

fn main() {
    // First, since Tokio's clock is slower to read once a runtime has paused it.
    success::report();
    load::report();
    transaction::report();
}

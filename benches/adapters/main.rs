//! The adapters beside reqwest-retry and tower's retry, over stub transports:
//!
//! `cargo bench --workspace --bench adapters`
//!
//! Under `.ci/postgres`, it also times a transaction on a real server.

mod stubs;
mod success;
mod transaction;

fn main() {
    success::report();
    transaction::report();
}

//! Only a WebAssembly build with the `golem` feature refuses this, and only the first.

use semantic_retry::retry;

#[retry(policy = "immediate().within(1s)")]
fn endless_on_a_host() {}

#[retry(policy = "periodic(50ms).within(30s)")]
fn has_a_count_that_fits() {}

fn main() {
    endless_on_a_host();
    has_a_count_that_fits();
}

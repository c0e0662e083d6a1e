//! Only a WebAssembly build with the `golem` feature refuses this, and only the first two.

use semantic_retry::retry;

#[retry(policy = "exponential(100ms).with_full_jitter().max_retries(3)")]
fn plain() {}

#[retry(policy = "immediate().max_retries(1).and_then(periodic(1s).with_full_jitter().max_retries(2))")]
async fn in_a_branch() {}

#[retry(policy = "exponential(100ms).with_full_jitter().max_retries(3)", rerun)]
fn in_the_agent_itself() -> Result<(), ()> {
    Ok(())
}

fn main() {
    plain();
    drop(in_a_branch());
    in_the_agent_itself().unwrap();
}

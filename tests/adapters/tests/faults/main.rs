//! What the adapters make of connections that fail.

mod errors;
mod goaway;

use semantic_retry_adapter_tests::matrix::{self, Case, Load};

async fn assert_promises_are_kept(load: Load) {
    let tally = matrix::run(Case::all().into_iter(), load, 16).await;
    assert!(tally.violations.is_empty(), "{}", tally.violations.join("\n"));
    assert!(tally.repeated > 0 && tally.given_up > 0, "no fault did any harm: {tally:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_lone_call_meets_every_fault() {
    assert_promises_are_kept(Load { callers: 1, calls_each: 1 }).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn calls_that_share_a_client_meet_every_fault() {
    assert_promises_are_kept(Load { callers: 4, calls_each: 2 }).await;
}

//! Every macro, with the dependency renamed to `again`.

use again::{retry, retry_policy, Classify, Operation};

#[derive(Classify, Debug)]
#[classify(transient, crate = again)]
struct Busy;

#[retry(policy = "immediate().only_when(transient).max_retries(2)", rerun, crate = again)]
fn rerun(attempts: &mut u32) -> Result<(), Busy> {
    *attempts += 1;
    Err(Busy)
}

#[retry(policy = "immediate().max_retries(9)", crate = again)]
fn overriding(attempts: &mut u32) -> Result<(), Busy> {
    Operation::new("GET", "kv://stock").idempotent().run(|| rerun(attempts))
}

fn main() {
    let mut attempts = 0;
    retry_policy!(immediate().max_retries(1)).retry(|| overriding(&mut attempts)).unwrap_err();
    assert_eq!(attempts, 1 + 2 + 9 + 1);
}

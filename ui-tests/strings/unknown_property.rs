use semantic_retry::retry;

#[retry(policy = "never().only_when(is_idempotent == true)")]
fn case_1() {}

#[retry(policy = "never().only_when(tenant == acme)")]
fn case_2() {}

fn main() {}

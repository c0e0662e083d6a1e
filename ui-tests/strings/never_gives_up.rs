use semantic_retry::retry;

#[retry(policy = "periodic(1s)")]
fn case_1() {}

#[retry(policy = "exponential(1s).with_full_jitter().only_when(transient)")]
fn case_2() {}

#[retry(policy = "immediate().max_retries(3).and_then(periodic(1s))")]
fn case_3() {}

fn main() {}

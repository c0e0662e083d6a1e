use semantic_retry::retry;

#[retry(policy = "exponential(200).max_retries(3)")]
fn case_1() {}

#[retry(policy = "periodic(1s).within(1.5)")]
fn case_2() {}

#[retry(policy = "periodic(1m 30).max_retries(3)")]
fn case_3() {}

fn main() {}

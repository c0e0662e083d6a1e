use semantic_retry::retry;

#[retry(policy = "exponential(1s).clamp(5s, 100ms).max_retries(3)")]
fn case_1() {}

#[retry(policy = "exponential(1s, 0).max_retries(3)")]
fn case_2() {}

#[retry(policy = "exponential(1s, -2).max_retries(3)")]
fn case_3() {}

#[retry(policy = "exponential(1s, 1e999).max_retries(3)")]
fn case_4() {}

#[retry(policy = "periodic(1s).with_jitter(-15%).max_retries(3)")]
fn case_5() {}

fn main() {}

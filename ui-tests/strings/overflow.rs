use semantic_retry::retry;

#[retry(policy = "periodic(1000years).max_retries(3)")]
fn case_1() {}

#[retry(policy = "periodic(1s).max_retries(4294967296)")]
fn case_2() {}

#[retry(policy = "never().only_when(status_code == 9223372036854775808)")]
fn case_3() {}

fn main() {}

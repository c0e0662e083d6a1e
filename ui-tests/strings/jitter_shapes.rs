use semantic_retry::retry;

#[retry(policy = "decorrelated(0s, 5s).max_retries(3)")]
fn case_1() {}

#[retry(policy = "decorrelated(5s, 1s).max_retries(3)")]
fn case_2() {}

#[retry(policy = "periodic(1s).with_jitter_between(120%, 80%).max_retries(3)")]
fn case_3() {}

#[retry(policy = "periodic(1s).with_jitter_between(-20%, 20%).max_retries(3)")]
fn case_4() {}

#[retry(policy = "periodic(1s).with_jitter_between(80, 120).max_retries(3)")]
fn case_5() {}

#[retry(policy = "periodic(1s).with_jitter_between(20%).max_retries(3)")]
fn case_6() {}

fn main() {}

use semantic_retry::retry;

#[retry(policy = "exponental(1s).max_retries(3)")]
fn case_1() {}

#[retry(policy = "constant(1s).max_retries(3)")]
fn case_2() {}

#[retry(policy = "cubic(1s).max_retries(3)")]
fn case_3() {}

#[retry(policy = "exponential(1s).max_retrys(3)")]
fn case_4() {}

#[retry(policy = "exponential(1s).maxRetries(3)")]
fn case_5() {}

#[retry(policy = "exponential(1s).max_attempts(3)")]
fn case_6() {}

#[retry(policy = "exponential(1s).jitter(15%).max_retries(3)")]
fn case_7() {}

#[retry(policy = "exponential(1s).timeout(30s)")]
fn case_8() {}

#[retry(policy = "exponential(1s).frobnicate()")]
fn case_9() {}

#[retry(policy = "never().only_when(transeint)")]
fn case_10() {}

#[retry(policy = "never().only_when(uri_path.start_with('/v1'))")]
fn case_11() {}

#[retry(policy = "never().only_when(uri_host.ends_with('.com'))")]
fn case_12() {}

#[retry(policy = "periodic(5secz).max_retries(3)")]
fn case_13() {}

#[retry(policy = "periodic(5parsecs).max_retries(3)")]
fn case_14() {}

#[retry(policy = "never().with_priority(3)")]
fn case_15() {}

#[retry(policy = "never().applies_when(transient)")]
fn case_16() {}

fn main() {}

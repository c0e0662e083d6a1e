use semantic_retry::retry;

#[retry(policy = "periodic().max_retries(3)")]
fn case_1() {}

#[retry(policy = "periodic(1s, 2s).max_retries(3)")]
fn case_2() {}

#[retry(policy = "fibonacci(1s).max_retries(3)")]
fn case_3() {}

#[retry(policy = "exponential(1s, 2, 30s).max_retries(3)")]
fn case_4() {}

#[retry(policy = "exponential(1s, 30s).max_retries(3)")]
fn case_5() {}

#[retry(policy = "periodic(1s).with_jitter().max_retries(3)")]
fn case_6() {}

#[retry(policy = "periodic(1s).with_full_jitter(50%).max_retries(3)")]
fn case_7() {}

#[retry(policy = "periodic(1s).with_jitter(50ms).max_retries(3)")]
fn case_8() {}

#[retry(policy = "periodic(1s).max_retries(30s)")]
fn case_9() {}

#[retry(policy = "periodic(1s).max_retries(2.5)")]
fn case_10() {}

#[retry(policy = "periodic(1s).max_retries(-1)")]
fn case_11() {}

#[retry(policy = "periodic(1s).max_retries(RETRIES)")]
fn case_12() {}

#[retry(policy = "periodic('1s').max_retries(3)")]
fn case_13() {}

#[retry(policy = "periodic(-1s).max_retries(3)")]
fn case_14() {}

#[retry(policy = "never().and_then(3)")]
fn case_15() {}

#[retry(policy = "never().only_when(prop() == 1)")]
fn case_16() {}

#[retry(policy = "never().only_when(prop('') == 1)")]
fn case_17() {}

#[retry(policy = "never().only_when(prop('load') > 0.5)")]
fn case_18() {}

#[retry(policy = "never().only_when(verb in [A..=Z])")]
fn case_19() {}

fn main() {}

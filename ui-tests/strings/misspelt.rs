use semantic_retry::retry;

#[retry(policy = "never().only_when(status_cod == 503)")]
fn case_1() {}

#[retry(policy = "never().only_when(status in [429, 500..=599])")]
fn case_2() {}

#[retry(policy = "never().only_when(error_type == transeint)")]
fn case_3() {}

#[retry(policy = "never().only_when(error_type == quota)")]
fn case_4() {}

fn main() {}

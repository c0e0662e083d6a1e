use semantic_retry::retry;

#[retry(policy = "never().only_when(status_code in [])")]
fn case_1() {}

#[retry(policy = "never().only_when(status_code in [599..=500])")]
fn case_2() {}

fn main() {}

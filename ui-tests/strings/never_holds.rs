use semantic_retry::retry;

#[retry(policy = "never().only_when(status_code < 400 && status_code >= 500)")]
fn case_1() {}

#[retry(policy = "never().only_when(verb == GET && verb == HEAD)")]
fn case_2() {}

fn main() {}

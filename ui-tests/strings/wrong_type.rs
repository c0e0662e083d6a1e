use semantic_retry::retry;

#[retry(policy = "never().only_when(status_code == busy)")]
fn case_1() {}

#[retry(policy = "never().only_when(status_code in [429, '503'])")]
fn case_2() {}

#[retry(policy = "never().only_when(verb == true)")]
fn case_3() {}

#[retry(policy = "never().only_when(uri_host == '*.example.com')")]
fn case_4() {}

fn main() {}

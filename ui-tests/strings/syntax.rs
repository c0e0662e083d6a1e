use semantic_retry::retry;

#[retry(policy = "")]
fn case_1() {}

#[retry(policy = "exponential(1s) max_retries(3)")]
fn case_2() {}

#[retry(policy = "exponential(1s).")]
fn case_3() {}

#[retry(policy = "immediate.max_retries(3)")]
fn case_4() {}

#[retry(policy = "Policy::exponential(1s).max_retries(3)")]
fn case_5() {}

#[retry(policy = "clamp(1s, 2s)")]
fn case_6() {}

#[retry(policy = "never().periodic(1s)")]
fn case_7() {}

#[retry(policy = "periodic(1s).clamp(1s; 2s).max_retries(3)")]
fn case_8() {}

#[retry(policy = "never().only_when(status_code = 503)")]
fn case_9() {}

#[retry(policy = "never().only_when(transient & exists(verb))")]
fn case_10() {}

#[retry(policy = "never().only_when(transient or exists(verb))")]
fn case_11() {}

#[retry(policy = "never().only_when(not transient)")]
fn case_12() {}

#[retry(policy = "never().only_when(status_code)")]
fn case_13() {}

#[retry(policy = "never().only_when(transient())")]
fn case_14() {}

#[retry(policy = "never().only_when()")]
fn case_15() {}

#[retry(policy = "never().only_when(transient ||)")]
fn case_16() {}

#[retry(policy = "never().only_when(|error| error.is_timeout())")]
fn case_17() {}

#[retry(policy = "never().only_when(uri_host == api.example.com)")]
fn case_18() {}

#[retry(policy = "never().only_when(status_code in (429, 503))")]
fn case_19() {}

#[retry(policy = "never().only_when(status_code in [429 503])")]
fn case_20() {}

#[retry(policy = "never().only_when(status_code not in [404])")]
fn case_21() {}

#[retry(policy = "never().only_when(status_code ==)")]
fn case_22() {}

#[retry(policy = "never().only_when(verb == GET verb == PUT)")]
fn case_23() {}

fn main() {}

use semantic_retry::retry;

#[retry(policy = "immediate().max_total_delay(1s)")]
fn case_1() {}

#[retry(policy = "linear(5s, 1s).max_total_delay(1s)")]
fn case_2() {}

#[retry(policy = "periodic(1s).with_total_delay(5s)")]
fn case_3() {}

fn main() {}

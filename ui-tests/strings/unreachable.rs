use semantic_retry::retry;

#[retry(policy = "periodic(1s).and_then(immediate()).max_retries(3)")]
fn case_1() {}

#[retry(policy = "immediate().max_retries(5).and_then(periodic(1s)).max_retries(3)")]
fn case_2() {}

fn main() {}

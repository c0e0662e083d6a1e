use semantic_retry::retry;

#[retry(policy = "periodic(1s).with_jitter(15).max_retries(3)")]
fn case_1() {}

fn main() {}

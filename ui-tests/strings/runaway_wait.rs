use semantic_retry::retry;

#[retry(policy = "exponential(1s).max_retries(40)")]
fn case_1() {}

#[retry(policy = "fibonacci(1s, 1s).forever()")]
fn case_2() {}

fn main() {}

use semantic_retry::retry;

#[retry(policy = "periodic(10s).within(1s)")]
fn case_1() {}

fn main() {}

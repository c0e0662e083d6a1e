use semantic_retry::retry;

#[retry(policy = "exponental(200).clamp(5s, 1s).only_when(status_cod == 503 || verb = GET).max_retries(x)")]
fn case_1() {}

fn main() {}

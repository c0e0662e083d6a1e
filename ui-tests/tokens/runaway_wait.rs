use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(exponential(1s).max_retries(40));
    let _ = retry_policy!(fibonacci(1s, 1s).forever());
}

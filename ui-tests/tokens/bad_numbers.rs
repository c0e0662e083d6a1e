use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(exponential(1s).clamp(5s, 100ms).max_retries(3));
    let _ = retry_policy!(exponential(1s, 0).max_retries(3));
    let _ = retry_policy!(exponential(1s, -2).max_retries(3));
    let _ = retry_policy!(exponential(1s, 1e999).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter(-15%).max_retries(3));
}

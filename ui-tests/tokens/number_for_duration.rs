use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(exponential(200).max_retries(3));
    let _ = retry_policy!(periodic(1s).within(1.5));
    let _ = retry_policy!(periodic(1m 30).max_retries(3));
}

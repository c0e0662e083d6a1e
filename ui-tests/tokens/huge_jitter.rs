use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(periodic(1s).with_jitter(15).max_retries(3));
}

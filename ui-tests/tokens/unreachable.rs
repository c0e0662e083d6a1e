use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(periodic(1s).and_then(immediate()).max_retries(3));
    let _ = retry_policy!(immediate().max_retries(5).and_then(periodic(1s)).max_retries(3));
}

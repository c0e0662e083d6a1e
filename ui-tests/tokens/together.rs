use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(exponental(200).clamp(5s, 1s).only_when(status_cod == 503 || verb = GET).max_retries(x));
}

use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(periodic(1s));
    let _ = retry_policy!(exponential(1s).with_full_jitter().only_when(transient));
    let _ = retry_policy!(immediate().max_retries(3).and_then(periodic(1s)));
}

use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(never().only_when(is_idempotent == true));
    let _ = retry_policy!(never().only_when(tenant == acme));
}

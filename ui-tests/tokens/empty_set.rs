use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(never().only_when(status_code in []));
    let _ = retry_policy!(never().only_when(status_code in [599..=500]));
}

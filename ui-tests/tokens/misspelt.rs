use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(never().only_when(status_cod == 503));
    let _ = retry_policy!(never().only_when(status in [429, 500..=599]));
    let _ = retry_policy!(never().only_when(error_type == transeint));
    let _ = retry_policy!(never().only_when(error_type == quota));
}

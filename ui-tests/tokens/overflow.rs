use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(periodic(1000years).max_retries(3));
    let _ = retry_policy!(periodic(1s).max_retries(4294967296));
    let _ = retry_policy!(never().only_when(status_code == 9223372036854775808));
}

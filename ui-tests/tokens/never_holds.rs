use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(never().only_when(status_code < 400 && status_code >= 500));
    let _ = retry_policy!(never().only_when(verb == GET && verb == HEAD));
}

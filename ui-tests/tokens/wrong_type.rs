use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(never().only_when(status_code == busy));
    let _ = retry_policy!(never().only_when(status_code in [429, "503"]));
    let _ = retry_policy!(never().only_when(verb == true));
    let _ = retry_policy!(never().only_when(uri_host == "example.com:8443" || grpc_code == 14));
}

use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(exponental(1s).max_retries(3));
    let _ = retry_policy!(constant(1s).max_retries(3));
    let _ = retry_policy!(cubic(1s).max_retries(3));
    let _ = retry_policy!(exponential(1s).max_retrys(3));
    let _ = retry_policy!(exponential(1s).maxRetries(3));
    let _ = retry_policy!(exponential(1s).max_attempts(3));
    let _ = retry_policy!(exponential(1s).jitter(15%).max_retries(3));
    let _ = retry_policy!(exponential(1s).timeout(30s));
    let _ = retry_policy!(exponential(1s).frobnicate());
    let _ = retry_policy!(never().only_when(transeint));
    let _ = retry_policy!(never().only_when(uri_path.start_with("/v1")));
    let _ = retry_policy!(never().only_when(uri_host.ends_with(".com")));
    let _ = retry_policy!(periodic(5secz).max_retries(3));
    let _ = retry_policy!(periodic(5parsecs).max_retries(3));
    let _ = retry_policy!(never().with_priority(3));
    let _ = retry_policy!(never().applies_when(transient));
}

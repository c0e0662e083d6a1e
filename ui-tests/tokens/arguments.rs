use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(periodic().max_retries(3));
    let _ = retry_policy!(periodic(1s, 2s).max_retries(3));
    let _ = retry_policy!(fibonacci(1s).max_retries(3));
    let _ = retry_policy!(exponential(1s, 2, 30s).max_retries(3));
    let _ = retry_policy!(exponential(1s, 30s).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter().max_retries(3));
    let _ = retry_policy!(periodic(1s).with_full_jitter(50%).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter(50ms).max_retries(3));
    let _ = retry_policy!(periodic(1s).max_retries(30s));
    let _ = retry_policy!(periodic(1s).max_retries(2.5));
    let _ = retry_policy!(periodic(1s).max_retries(-1));
    let _ = retry_policy!(periodic(1s).max_retries(RETRIES));
    let _ = retry_policy!(periodic("1s").max_retries(3));
    let _ = retry_policy!(periodic(-1s).max_retries(3));
    let _ = retry_policy!(never().and_then(3));
    let _ = retry_policy!(never().only_when(prop() == 1));
    let _ = retry_policy!(never().only_when(prop("") == 1));
    let _ = retry_policy!(never().only_when(prop("load") > 0.5));
    let _ = retry_policy!(never().only_when(verb in [A..=Z]));
}

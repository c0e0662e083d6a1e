use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(decorrelated(0s, 5s).max_retries(3));
    let _ = retry_policy!(decorrelated(5s, 1s).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter_between(120%, 80%).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter_between(-20%, 20%).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter_between(80, 120).max_retries(3));
    let _ = retry_policy!(periodic(1s).with_jitter_between(20%).max_retries(3));
    let _ = retry_policy!(exponential_between(1s, 3, 2).max_retries(3));
    let _ = retry_policy!(exponential_between(1s, 2).max_retries(3));
    let _ = retry_policy!(decorrelated_by(1s, 5s, 1).max_retries(3));
    let _ = retry_policy!(decorrelated_by(5s, 1s, 2).max_retries(3));
    let _ = retry_policy!(decorrelated_by(1s, 5s).max_retries(3));
}

use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(waits(1s, 5s));
    let _ = retry_policy!(waits([1s, 5, 30s]));
    let _ = retry_policy!(waits([1s; 3]));
    let _ = retry_policy!(waits());
    let _ = retry_policy!(delays([1s, 5s]));
}

use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(periodic(10s).within(1s));
}

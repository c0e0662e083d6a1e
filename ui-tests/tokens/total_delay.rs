use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!(immediate().max_total_delay(1s));
    let _ = retry_policy!(linear(5s, 1s).max_total_delay(1s));
    let _ = retry_policy!(periodic(1s).with_total_delay(5s));
}

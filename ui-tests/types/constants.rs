use semantic_retry::{Policy, retry_policy};
use std::time::Duration;

const FLOOR: Duration = Duration::from_secs(9);
static REVERSED: Policy = retry_policy!(periodic(1s).clamp({const FLOOR}, 5s).max_retries(3));

fn main() {
    let millis = 200;
    let _ = retry_policy!(periodic({ millis }).max_retries(3));
}

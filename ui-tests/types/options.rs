use semantic_retry::{retry, retry_policy};
use std::time::Duration;

struct Opaque;

type Reply = Option<u8>;

#[retry(policy = "never()", rerun)]
fn alias_of_no_result() -> Reply {
    None
}

#[retry(policy = "never()", rerun, timeout = "1s")]
async fn cannot_time_out() -> Result<(), Opaque> {
    Ok(())
}

#[retry(policy = "never()", rerun, until = |n| *n > 1)]
fn cannot_be_unready() -> Result<u8, Opaque> {
    Ok(0)
}

#[retry(policy = "never()", rerun, when = str::is_empty)]
fn wrong_function() -> Result<(), Opaque> {
    Ok(())
}

static NOT_A_POLICY: &str = "never()";

#[retry(policy = NOT_A_POLICY)]
fn wrong_static() {}

fn main() {
    let _ = retry_policy!(never()).schedule().timeout(Duration::ZERO).retry(|| Ok::<(), String>(()));
}

#![deny(warnings)]

use semantic_retry::{NamedPolicy, Policy, retry, retry_policy};

static CAPPED: Policy = retry_policy!(exponential(1s).max_retries(40).max_delay(30s));
static MEANT: Policy = retry_policy!(periodic(30s).forever());
static OWN_NAMES: NamedPolicy = retry_policy!(
    named("own", never()).applies_when(prop("status_cod") == 503 || error_type == "transeint")
);

#[retry(policy = "exponential(1s)", rerun, deadline = "30s")]
async fn limited_by_its_deadline() -> std::io::Result<()> { Ok(()) }

#[retry(policy = "immediate().only_when(true).max_retries(1)", rerun)]
fn tests_no_property() -> Result<u8, std::num::ParseIntError> { "1".parse() }

fn main() {
    assert!(CAPPED.lints().is_empty() && MEANT.lints().is_empty());
    assert_eq!(OWN_NAMES.name(), "own");
    assert_eq!(tests_no_property(), Ok(1));
    drop(limited_by_its_deadline());
}

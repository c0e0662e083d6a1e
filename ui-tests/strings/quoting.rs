use semantic_retry::retry;

#[retry(policy = "exponential(1s.max_retries(3)")]
fn unclosed_bracket() {}

#[retry(policy = "exponential(1s)).max_retries(3)")]
fn extra_bracket() {}

#[retry(policy = "never().only_when(verb == 'GET)")]
fn unclosed_quote() {}

#[retry(policy = r"never().only_when(uri_path.contains('\d'))")]
fn unknown_escape() {}

#[retry(policy = "periodic({WAIT}).max_retries(3)")]
fn hole() {}

#[retry(policy = "named('api', never())")]
fn rule() {}

#[retry(policy = "exponential(100ms)
    .with_full_jitter()
    .max_retrys(3)")]
fn several_lines() {}

#[retry(policy = "never()", applies_when = "uri_schem == https")]
fn applies_when() {}

#[retry(policy = "periodic(10s)", rerun, deadline = "1s")]
async fn no_time_before_the_deadline() -> Result<(), String> {
    Ok(())
}

fn main() {}

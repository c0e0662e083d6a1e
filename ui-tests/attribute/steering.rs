use semantic_retry::retry;

#[retry(policy = "never()", rerun, attempt = 3)]
fn a_limit_for_a_name() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, attempt)]
fn no_name() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, observe = "log")]
fn quoted_observer() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, report = true)]
fn report_with_value() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, or_last)]
fn nothing_to_wait_for() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, reset_when)]
fn no_test() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, wait_from = 5)]
fn a_number_for_a_closure() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, before_retry = |error, wait| drop((error, wait)))]
fn two_arguments() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, hedged = HEDGE, before_retry = ())]
async fn nothing_between_hedges() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, until = is_ready, or_last, before_retry = |error| drop(error))]
fn no_error_before_a_poll() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, on_retry = |_, _| refresh().await)]
async fn a_hook_that_awaits() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, stop_on = "ctrl-c")]
fn quoted_signal() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", log_error)]
fn no_rerun() -> Result<(), String> {
    Ok(())
}

fn main() {}

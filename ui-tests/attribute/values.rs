use semantic_retry::retry;

#[retry(policy = "never()", rerun = true)]
async fn flag_with_value() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, when)]
async fn missing_value() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, when =)]
async fn nothing_after_equals() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", name = api)]
async fn bare_name() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", name = "")]
async fn empty_name() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", priority = -1)]
async fn negative_priority() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", priority = "1")]
async fn quoted_priority() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, when = "transient")]
async fn quoted_function() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", crate = "semantic_retry")]
async fn quoted_crate() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, deadline = 30)]
async fn bare_number() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, deadline = 30s)]
async fn bare_duration() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, timeout = "30")]
async fn no_unit() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, timeout = "0s")]
async fn zero_timeout() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, clone = order)]
async fn clone_with_equals() -> Result<(), String> {
    Ok(())
}

fn main() {}

use semantic_retry::retry;

#[retry]
async fn no_keys() -> Result<(), String> {
    Ok(())
}

#[retry(rerun)]
async fn no_policy() -> Result<(), String> {
    Ok(())
}

#[retry(rerun, rule = "api")]
async fn rule_alone() -> Result<(), String> {
    Ok(())
}

#[retry("never()")]
async fn positional() -> Result<(), String> {
    Ok(())
}

#[retry(policy = exponential(1s).max_retries(3))]
async fn unquoted() -> Result<(), String> {
    Ok(())
}

#[retry(polcy = "never()")]
async fn misspelt() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", re_run, any_error)]
async fn misspelt_rerun() -> Result<(), String> {
    Ok(())
}

#[retry(max_retries = 3)]
async fn another_crates_key() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, with_budget = BUDGET)]
async fn schedule_name() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", colour = "red")]
async fn unknown() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, rerun)]
async fn twice() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()" rerun)]
async fn no_comma() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", any_error, max_hint = "1m")]
async fn needs_rerun() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, name = "api", priority = 1, applies_when = "true")]
async fn override_keys() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, when = |_| true, any_error)]
async fn contradiction() -> Result<(), String> {
    Ok(())
}

fn main() {}

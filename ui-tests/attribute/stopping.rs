use semantic_retry::{StopToken, rerun, retry};

fn fetch() -> Result<u8, String> {
    Ok(1)
}

#[retry(policy = "never()", rerun, async_waits)]
fn function() -> Result<u8, String> {
    fetch()
}

#[retry(policy = "never()", rerun, stop_on = token, if_stopped = Some(0))]
fn wrong_type(token: &StopToken) -> Result<u8, String> {
    fetch()
}

#[retry(policy = "never()", rerun, stop_on = token, if_stopped = 0)]
fn literal(token: &StopToken) -> Result<u8, String> {
    fetch()
}

async fn cannot_cancel() {
    let _ = rerun!(policy = "never()", async_waits, timeout = "1s", dbg!(fetch()));
}

fn main() {
    let _ = rerun!(policy = "never()", if_stopped = Ok(0), fetch());
    let _ = rerun!(policy = "never()", stop_on = StopToken::new(), if_stopped, fetch());
    let _ = rerun!(policy = "never()", async_waits, fetch());
}

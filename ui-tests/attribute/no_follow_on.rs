use semantic_retry::{GaveUp, rerun, retry};

fn fetch(attempt: u32) -> Result<u32, String> {
    Ok(attempt)
}

#[retry(policy = "periodic(1s)", rerun, report, attempt = n)]
fn reported() -> Result<u32, GaveUp<String>> {
    fetch(n)?;
    fetch(n)
}

macro_rules! hidden {
    () => {
        async { fetch(1) }.await
    };
}

#[retry(policy = "periodic(1s)", rerun, report)]
async fn hides_its_await() -> Result<u32, GaveUp<String>> {
    hidden!()
}

async fn awaited() {
    let _ = rerun!(policy = "periodic(1s)", async_waits, hidden!());
    let _ = rerun!(policy = "periodic(1s)", { async { fetch(1) }.await?; fetch(2) });
}

fn main() {
    let _ = reported().map_err(|gave_up| gave_up.attempts());
    let _ = rerun!(policy = "periodic(1s)", report, attempt = n, fetch(n)).unwrap_err().attempts();
    let _ = rerun!(policy = "periodic(1s)", { fetch(1)?; fetch(2) });
}

use semantic_retry::{GaveUp, rerun, retry};

fn fetch(attempt: u32) -> Result<u32, String> {
    Ok(attempt)
}

#[retry(policy = "periodic(1s)", rerun, report, attempt = n)]
fn reported() -> Result<u32, GaveUp<String>> {
    fetch(n)?;
    fetch(n)
}

async fn awaited() {
    let _ = rerun!(policy = "periodic(1s)", { async { fetch(1) }.await?; fetch(2) });
}

fn main() {
    let _ = reported().map_err(|gave_up| gave_up.attempts());
    let _ = rerun!(policy = "periodic(1s)", report, attempt = n, fetch(n)).unwrap_err().attempts();
    let _ = rerun!(policy = "periodic(1s)", { fetch(1)?; fetch(2) });
}

use semantic_retry::rerun;

fn fetch() -> Result<u8, String> {
    Ok(1)
}

fn main() {
    let _ = rerun!();
    let _ = rerun!(policy = "never()");
    let _ = rerun!(fetch(), policy = "never()");
    let _ = rerun!("never()", fetch());
    let _ = rerun!(policy = "periodic(1s)", fetch()).map(|n| n + 1);
    let _ = rerun!(policy = periodic(1s).max_retries(3), fetch());
    let _ = rerun!(policy = "never()", any_eror, fetch());
    let _ = rerun!(policy = "never()", timeout = "1s", fetch());
    let _ = rerun!(policy = "never()", name = "api", fetch());
    let _ = rerun!(rule = "api", fetch());
    let _ = rerun!(policy = "never()", || fetch());
    let _ = rerun!(policy = "never()", async { fetch() });
    let _ = rerun!(policy = "never()", fetch()?);
}

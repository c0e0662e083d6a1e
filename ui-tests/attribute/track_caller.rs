use semantic_retry::retry;

#[track_caller]
#[retry(policy = "immediate().max_retries(1)", rerun)]
fn line() -> Result<u32, String> {
    Ok(std::panic::Location::caller().line())
}

fn main() {}

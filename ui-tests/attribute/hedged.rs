use semantic_retry::{Hedge, retry};

static HEDGE: Hedge = Hedge::at_percentile(95.0);

#[retry(policy = "immediate().max_retries(1)", hedged = HEDGE)]
async fn runs_once() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "immediate().max_retries(1)", rerun, hedged = "95%")]
async fn is_no_path() -> Result<(), String> {
    Ok(())
}

fn main() {}

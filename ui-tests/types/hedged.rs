use semantic_retry::{Hedge, retry, retry_policy};

static HEDGE: Hedge = Hedge::at_percentile(95.0);

struct Opaque;

#[retry(policy = "never()", rerun, hedged = HEDGE, timeout = "1s")]
async fn cannot_time_out() -> Result<(), Opaque> {
    Ok(())
}

fn main() {
    let _ = retry_policy!(never()).schedule().hedged(&HEDGE).retry(|| Ok::<(), String>(()));
}

use semantic_retry::{Policy, retry, retry_policy};

struct Opaque;

static POLICY: Policy = retry_policy!(immediate().max_retries(3));

#[retry(policy = "immediate().only_when(transient).max_retries(3)", rerun)]
fn filtered() -> Result<(), Opaque> {
    Ok(())
}

#[retry(policy = "immediate().only_when(transient).max_retries(3)", rerun)]
async fn blank() -> Result<(), String> {
    Ok(())
}

#[retry(policy = POLICY, rerun)]
fn named_policy() -> Result<(), Opaque> {
    Ok(())
}

#[retry(policy = "immediate().max_retries(3)", rerun)]
fn generic<E: std::error::Error>(attempt: impl Fn() -> Result<(), E>) -> Result<(), E> {
    attempt()
}

fn main() {
    let _ = POLICY.retry(|| Err::<(), _>(Opaque));
    let _ = POLICY.schedule().retry(|| Err::<(), _>(Opaque));
}

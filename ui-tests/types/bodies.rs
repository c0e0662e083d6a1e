use semantic_retry::retry;

#[retry(policy = "never()", rerun)]
fn half_typed(order: &str) -> Result<usize, String> {
    order.;
    Ok(0)
}

#[retry(policy = "never()", rerun)]
async fn wrong_type() -> Result<usize, String> {
    Ok("one")
}

fn main() {
    let _: Result<usize, String> = half_typed("");
}

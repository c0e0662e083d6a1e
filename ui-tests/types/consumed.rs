use semantic_retry::retry;

struct Order;

async fn send(_: Order) -> Result<(), String> {
    Ok(())
}

#[retry(policy = "immediate().max_retries(3)", rerun)]
async fn consumes(order: Order) -> Result<(), String> {
    send(order).await
}

#[retry(policy = "immediate().max_retries(3)", rerun)]
fn each_way(name: String, text: String, list: Vec<u8>, kept: String, listed: String) -> Result<String, String> {
    println!("{} {:?}", name.len(), name.as_str());
    let _bytes = text.into_bytes();
    for _ in list {}
    let _moved = kept;
    let _list = vec![listed];
    Ok(name)
}

#[retry(policy = "immediate().max_retries(3)", rerun, clone(order))]
async fn cannot_clone(order: Order) -> Result<(), String> {
    send(order).await
}

fn main() {}

//! hyper's client under the tower layer, with a timeout for each attempt and a hedge for reads.
//!
//! `cargo run -p semantic-retry-examples --example tower`

use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use semantic_retry::{Hedge, tower::RetryLayer};
use semantic_retry_adapter_tests::http::{Server, reply, silence};
use std::time::Duration;
use tower::{BoxError, ServiceBuilder, ServiceExt};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let server = Server::start([reply(503), reply(200), silence(), reply(200)]).await;

    let layer = RetryLayer::new()
        .hedged(Hedge::after(Duration::from_millis(50)))
        .on_event(|event| println!("{event}"));
    let client = ServiceBuilder::new()
        .layer(layer.clone())
        .timeout(Duration::from_secs(5))
        .service(Client::builder(TokioExecutor::new()).build_http());

    let put = http::Request::put(server.url("/stock/7")).body("12".to_owned())?;
    println!("PUT: {}", client.clone().oneshot(put).await?.status());
    let get = http::Request::get(server.url("/stock/7")).body(String::new())?;
    println!("GET: {}", client.oneshot(get).await?.status());
    for (destination, hedge) in layer.hedges() {
        println!("{destination}: {:?}", hedge.stats());
    }
    Ok(())
}

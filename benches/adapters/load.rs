//! What reaches a failing server, with three retries allowed. Waits pass on Tokio's paused clock.

use crate::stubs::{answering, builder, reqwest_retry};
use bench_support::{header, row};
use reqwest_middleware::ClientBuilder;
use semantic_retry::reqwest::RetryMiddleware;
use std::sync::{Arc, Mutex};

/// The requests sent for each call, and the share of calls that succeed.
async fn run(client: ClientBuilder, calls: u32, failure_rate: f64) -> (f64, f64) {
    let server = Arc::new(Mutex::new((0_u32, fastrand::Rng::with_seed(1))));
    let shared = Arc::clone(&server);
    let client = answering(client, move |_| {
        let (requests, random) = &mut *shared.lock().unwrap();
        *requests += 1;
        if random.f64() < failure_rate { 503 } else { 200 }
    });
    let mut successes = 0;
    for _ in 0..calls {
        successes +=
            u32::from(client.get("http://api.test/").send().await.unwrap().status() == 200);
    }
    let requests = server.lock().unwrap().0;
    (f64::from(requests) / f64::from(calls), f64::from(successes) / f64::from(calls))
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub async fn report() {
    header(&[
        "Client",
        "Outage of 10,000 calls: requests a call",
        "5% failures, 100,000 calls: succeed",
        "requests a call",
    ]);
    type Client = fn() -> ClientBuilder;
    let clients: [(&str, Client); 4] = [
        ("no retries", builder),
        ("reqwest-retry", || builder().with(reqwest_retry())),
        ("semantic-retry, no budget", || builder().with(RetryMiddleware::new().without_budget())),
        ("semantic-retry", || builder().with(RetryMiddleware::new())),
    ];
    for (name, client) in clients {
        let (in_outage, _) = run(client(), 10_000, 1.0).await;
        let (requests, succeed) = run(client(), 100_000, 0.05).await;
        let succeed = format!("{:.3}%", succeed * 100.0);
        row(&[name.into(), format!("{in_outage:.3}"), succeed, format!("{requests:.3}")]);
    }
}

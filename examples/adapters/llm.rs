//! A client for an LLM-style API: `cargo run -p semantic-retry-examples --example llm`

use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use semantic_retry::reqwest::{CheckStatus, RetryMiddleware};
use semantic_retry::{Classify, NextAttempt, ResponseView, retry_policy};
use semantic_retry_adapter_tests::http::{Server, reply};
use std::time::{Duration, UNIX_EPOCH};

#[derive(Classify)]
enum Refusal {
    #[classify(permanent)]
    NoQuota,
    /// The API did no work, so even a POST can go again.
    #[classify(transient, no_effect)]
    NotNow(#[classify(retry_after)] Option<Duration>),
}

/// A plain 429 and its `retry-after-ms` need no help.
fn refusal(response: ResponseView<'_>) -> Option<Refusal> {
    let body: serde_json::Value = serde_json::from_slice(response.body).unwrap_or_default();
    match response.status.as_u16() {
        429 if body["error"]["code"] == "insufficient_quota" => Some(Refusal::NoQuota),
        401 | 529 => Some(Refusal::NotNow(None)),
        403 => {
            let reset = response.headers.get("x-ratelimit-reset")?.to_str().ok()?.parse().ok()?;
            let wait = Duration::from_secs(reset).checked_sub(UNIX_EPOCH.elapsed().ok()?);
            Some(Refusal::NotNow(wait))
        }
        _ => None,
    }
}

fn client() -> anyhow::Result<ClientWithMiddleware> {
    let retries = RetryMiddleware::new()
        .with_policy(retry_policy!(exponential(50ms).with_full_jitter().max_retries(6).within(1m)))
        .read_error_bodies(4096)
        .classify(refusal)
        .before_retry(|mut next: NextAttempt| async {
            if next.last_status == Some(http::StatusCode::UNAUTHORIZED) {
                next.headers.insert("authorization", "Bearer fresh".parse()?); // await a new one here
            }
            Ok(next)
        })
        .on_event(|event| println!("  {event}"));
    let client = reqwest::Client::builder().no_proxy().retry(reqwest::retry::never()).build()?;
    Ok(ClientBuilder::new(client).with(retries).build())
}

async fn complete(http: &ClientWithMiddleware, provider: &Server) -> anyhow::Result<String> {
    let request = http.post(provider.url("/complete")).bearer_auth("stale").body("Say hello");
    Ok(request.send().await?.check_status()?.text().await?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let main = Server::start([
        reply(401),
        reply(429).with("retry-after-ms", "150"),
        reply(403).with("x-ratelimit-reset", (UNIX_EPOCH.elapsed()?.as_secs() + 1).to_string()),
        reply(529),
        reply(200).saying("hello from the first provider"),
        reply(429).saying(r#"{"error": {"code": "insufficient_quota"}}"#),
    ])
    .await;
    let standby = Server::start([reply(200).saying("hello from the second")]).await;
    let http = client()?;
    for _ in 0..2 {
        match complete(&http, &main).await {
            Ok(text) => println!("{text}"),
            Err(error) => println!("{error}, so: {}", complete(&http, &standby).await?),
        }
    }
    anyhow::ensure!(main.seen.all()[4].headers["authorization"] == "Bearer fresh");
    anyhow::ensure!((main.seen.count(), standby.seen.count()) == (6, 1));
    Ok(())
}

//! An API client whose POSTs are rate limited.
//!
//! `cargo run -p semantic-retry-examples --example http`

use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use semantic_retry::{
    reqwest::{CheckStatus, RetryMiddleware},
    retry,
};
use semantic_retry_adapter_tests::http::{Server, reply};

struct Mailer {
    http: ClientWithMiddleware,
    url: String,
}

impl Mailer {
    /// A 429 shows that the server did nothing, so even a POST is sent again, after `Retry-After`.
    /// A 503 shows no such thing, and comes back.
    #[retry(policy = "exponential(100ms).with_full_jitter().max_retries(8).within(2m)")]
    async fn send(&self, message: &'static str) -> anyhow::Result<()> {
        self.http.post(&self.url).body(message).send().await?.check_status()?;
        Ok(())
    }

    /// With a key, the server can tell a repeat from a new message, so a 503 is retried too.
    async fn send_once(&self, key: &str, message: &'static str) -> anyhow::Result<()> {
        let request = self.http.post(&self.url).header("Idempotency-Key", key).body(message);
        request.send().await?.check_status()?;
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let limited = reply(429).with("retry-after", "1");
    let server = Server::start([limited, reply(202), reply(503), reply(503), reply(202)]).await;

    let middleware = RetryMiddleware::new().on_event(|event| println!("  {event}"));
    let client = reqwest::Client::builder().no_proxy().retry(reqwest::retry::never());
    let http = ClientBuilder::new(client.build()?);
    let mailer = Mailer { http: http.with(middleware).build(), url: server.url("/messages") };

    println!("rate limited:");
    mailer.send("hello").await?;
    println!("unavailable, without a key:");
    println!("  {}", mailer.send("hello").await.unwrap_err());
    println!("unavailable, with a key:");
    mailer.send_once("message-17", "hello").await
}

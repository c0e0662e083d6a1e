use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use http_body::Frame;
use http_body_util::StreamBody;
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use semantic_retry::{
    Event, NamedPolicy, Reason, reqwest::RetryMiddleware, testing::VirtualClock, with_async,
};
use semantic_retry_adapter_tests::Log;
use std::{io, time::Duration};
use tonic_health::pb::HealthCheckRequest;

pub const CHECK: &str = "grpc.health.v1.Health/Check";

pub fn plain_client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

pub fn client(middleware: RetryMiddleware) -> ClientWithMiddleware {
    ClientBuilder::new(plain_client()).with(middleware).build()
}

/// A client with the default middleware, and its events.
pub fn observed_client() -> (ClientWithMiddleware, Events) {
    let events = Events::default();
    (client(RetryMiddleware::new().on_event(events.observer())), events)
}

pub fn hyper_client<B: http_body::Body<Data: Send> + Send>() -> Client<HttpConnector, B> {
    Client::builder(TokioExecutor::new()).build_http()
}

pub fn about(service: &str) -> HealthCheckRequest {
    HealthCheckRequest { service: service.to_owned() }
}

#[derive(Clone, Default)]
pub struct Events(pub Log<Event>);

impl Events {
    pub fn observer(&self) -> impl Fn(&Event) + Send + Sync + use<> {
        let log = self.0.clone();
        move |event| _ = log.push(event.clone())
    }

    pub fn last(&self) -> Event {
        self.0.all().pop().expect("there is an event")
    }

    /// Why the last call gave up.
    pub fn reason(&self) -> Reason {
        self.last().reason().expect("the last event is a give-up").clone()
    }
}

/// Runs `future` without waiting, and gives the waits too.
pub async fn with_waits<F: Future>(future: F) -> (F::Output, Vec<Duration>) {
    let clock = VirtualClock::new();
    (clock.run_async(future).await, clock.sleeps())
}

pub async fn quickly<F: Future>(future: F) -> F::Output {
    with_waits(future).await.0
}

/// Runs `future` under a rule with this policy, which always applies.
pub async fn under<F: Future>(policy: &str, future: F) -> F::Output {
    let rule: NamedPolicy = format!("named('test', {policy})").parse().unwrap();
    with_async(&rule, future).await
}

/// A body that gives `chunks`, and has to be waited for before each.
pub fn slow_stream(
    chunks: Vec<io::Result<Frame<Bytes>>>,
) -> StreamBody<impl Stream<Item = io::Result<Frame<Bytes>>> + Send + Sync> {
    StreamBody::new(futures_util::stream::iter(chunks).then(|chunk| async {
        tokio::task::yield_now().await;
        chunk
    }))
}

pub fn data(bytes: impl Into<Bytes>) -> io::Result<Frame<Bytes>> {
    Ok(Frame::data(bytes.into()))
}

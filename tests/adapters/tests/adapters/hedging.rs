//! Hedges in the HTTP and gRPC adapters. These run on the real clock, so a slow attempt is one that
//! is never answered, or one that is slower than the hedge's delay by construction.

use crate::support::*;
use http::{Extensions, Method, Request};
use reqwest_middleware::{ClientBuilder, Middleware, Next};
use semantic_retry::{
    Hedge, HedgeStats, Idempotent, Reason, Registry, Source, reqwest::RetryMiddleware,
    tonic::RetryChannel, tower::RetryLayer,
};
use semantic_retry_adapter_tests::{
    grpc::{self, Answer},
    http::{Server, reply, silence},
};
use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};
use tonic_health::pb::health_client::HealthClient;
use tower::{Layer, ServiceExt, service_fn};

const DELAY: Duration = Duration::from_millis(20);
const NEVER: Duration = Duration::from_secs(3600);

fn hedging(hedge: Hedge) -> RetryMiddleware {
    RetryMiddleware::new().hedged(hedge)
}

fn stats(hedges: BTreeMap<String, Arc<Hedge>>) -> HedgeStats {
    assert_eq!(hedges.len(), 1);
    hedges.values().next().unwrap().stats()
}

fn grpc_channel(server: &grpc::Server, hedge: Hedge) -> RetryChannel {
    RetryChannel::new(server.endpoint.connect_lazy(), server.endpoint.uri()).hedged(hedge)
}

#[tokio::test]
async fn a_hedge_wins_and_the_losers_request_is_dropped() {
    let server = Server::start([silence(), reply(200)]).await;
    let response = client(hedging(Hedge::after(DELAY))).get(server.url("/")).send().await;
    assert_eq!(response.unwrap().text().await.unwrap(), "reply 1");
    server.dropped.reaches(1).await;

    let server = Server::start([silence(), reply(200)]).await;
    let service = RetryLayer::new().hedged(Hedge::after(DELAY)).buffering().layer(hyper_client());
    let request = Request::get(server.url("/")).body("query".to_owned()).unwrap();
    assert_eq!(service.oneshot(request).await.unwrap().status(), 200);
    assert!(server.seen.all().iter().all(|seen| seen.body == "query"));
    server.dropped.reaches(1).await;

    let server = grpc::Server::start([Answer::Silence, Answer::Serving]).await;
    let channel = grpc_channel(&server, Hedge::after(DELAY)).read_only(CHECK);
    HealthClient::new(channel.clone()).check(about("db")).await.unwrap();
    server.dropped.reaches(1).await;
    let (metadata, service) = &server.seen.all()[1];
    assert_eq!(metadata.get("grpc-previous-rpc-attempts").unwrap(), "1");
    assert_eq!((&**service, stats(channel.hedges()).won), ("db", 1));
}

#[tokio::test]
async fn a_write_is_never_hedged_even_if_it_is_idempotent() {
    for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
        let server = Server::start([reply(200).after(60)]).await;
        let client = client(hedging(Hedge::after(Duration::ZERO)));
        let request = client.request(method.clone(), server.url("/")).with_extension(Idempotent);
        request.header("idempotency-key", "k").send().await.unwrap();

        let layer = RetryLayer::new().hedged(Hedge::after(Duration::ZERO));
        let request = Request::builder().method(method).uri(server.url("/")).extension(Idempotent);
        layer.layer(hyper_client()).oneshot(request.body(String::new()).unwrap()).await.unwrap();
        assert_eq!(server.seen.count(), 2);
    }
}

#[tokio::test]
async fn a_grpc_method_is_hedged_only_if_it_is_read_only() {
    let server = grpc::Server::start([Answer::Silence, Answer::Serving]).await;
    let channel = grpc_channel(&server, Hedge::after(Duration::ZERO));
    let mut client =
        HealthClient::new(channel.read_only("grpc.health.v1.Health").idempotent(CHECK));
    assert!(tokio::time::timeout(10 * DELAY, client.check(about(""))).await.is_err());
}

#[tokio::test]
async fn a_read_whose_body_is_still_streaming_is_not_hedged() {
    let server = Server::start([reply(200).after(60)]).await;
    let middleware = hedging(Hedge::after(Duration::ZERO));
    let body = reqwest::Body::wrap(slow_stream(vec![data("query")]));
    client(middleware.clone()).get(server.url("/")).body(body).send().await.unwrap();
    assert_eq!((server.seen.count(), middleware.hedges().len()), (1, 0));
}

#[tokio::test]
async fn a_halt_stops_hedges() {
    let (registry, folder) = (Registry::new(), tempfile::tempdir().unwrap());
    let store = folder.path().join("store.yaml");
    std::fs::write(&store, "retryHalts:\n  prod:\n    - when: uri_path == '/halted'\n").unwrap();
    registry.load(&Source::new("prod").store(store)).unwrap();

    let server = Server::start([reply(200).after(100)]).await;
    let middleware = hedging(Hedge::after(DELAY));
    let client = client(middleware.clone());
    registry.enter_async(client.get(server.url("/halted")).send()).await.unwrap();
    assert_eq!((server.seen.count(), stats(middleware.hedges()).suppressed), (1, 1));
    registry.enter_async(client.get(server.url("/other")).send()).await.unwrap();
    assert_eq!(stats(middleware.hedges()).issued, 1);
}

#[tokio::test]
async fn pushback_stops_hedges() {
    // A transient failure would start the hedge at once.
    for (answer, calls) in
        [(Answer::Fail(tonic::Code::Unavailable), 2), (Answer::PushBack("-1"), 1)]
    {
        let server = grpc::Server::start([answer, Answer::Serving]).await;
        let channel = grpc_channel(&server, Hedge::after(NEVER)).read_only(CHECK);
        let outcome = HealthClient::new(channel.clone()).check(about("")).await;
        assert_eq!((outcome.is_ok(), server.seen.count()), (calls == 2, calls));
        assert_eq!(stats(channel.hedges()).issued, calls as u64 - 1);
    }

    let server = Server::start([reply(503).with("retry-after", "9999"), reply(200)]).await;
    let response = client(hedging(Hedge::after(NEVER))).get(server.url("/")).send().await;
    assert_eq!((response.unwrap().status().as_u16(), server.seen.count()), (503, 1));
}

#[tokio::test]
async fn pushback_to_a_hedge_stops_the_next_while_the_first_runs_on() {
    let server =
        grpc::Server::start([Answer::Silence, Answer::PushBack("-1"), Answer::Serving]).await;
    let channel = grpc_channel(&server, Hedge::after(25 * DELAY).max_hedges(3)).read_only(CHECK);
    let mut client = HealthClient::new(channel);
    assert!(tokio::time::timeout(65 * DELAY, client.check(about(""))).await.is_err());
    assert_eq!(server.seen.count(), 2);
}

#[tokio::test]
async fn hedges_and_retries_together_never_pass_the_policys_count() {
    for (max_hedges, max_retries) in [(1, 0), (1, 3), (2, 3), (5, 2)] {
        let server = Server::start([reply(503).after(40)]).await;
        let middleware = hedging(Hedge::after(Duration::from_millis(5)).max_hedges(max_hedges));
        let events = Events::default();
        let send =
            client(middleware.clone().on_event(events.observer())).get(server.url("/")).send();
        let response = under(&format!("immediate().max_retries({max_retries})"), send).await;
        assert_eq!(
            (response.unwrap().status().as_u16(), events.reason()),
            (503, Reason::Exhausted)
        );
        assert_eq!(server.seen.count(), 1 + max_retries as usize);
        assert_eq!(stats(middleware.hedges()).issued, u64::from(max_hedges.min(max_retries)));
    }
}

#[tokio::test(start_paused = true)]
async fn each_destination_measures_its_own_delay() {
    let layer = RetryLayer::new().hedged(Hedge::at_percentile(95.0));
    let service = layer.layer(service_fn(|request: Request<()>| async move {
        let millis = if request.uri().host() == Some("near.test") { 10 } else { 300 };
        tokio::time::sleep(Duration::from_millis(millis)).await;
        Ok::<_, Infallible>(http::Response::new(()))
    }));
    for url in ["http://near.test/", "http://far.test:81/"].repeat(100) {
        service.clone().oneshot(Request::get(url).body(()).unwrap()).await.unwrap();
    }
    let delay = |destination: &str| layer.hedges()[destination].delay().unwrap().as_millis();
    assert_eq!((delay("near.test"), delay("far.test:81")), (10, 300));
}

#[tokio::test]
async fn the_caller_gets_the_winners_extensions() {
    /// Numbers the attempts, and never sends the first.
    struct Number(AtomicU32);
    #[async_trait::async_trait]
    impl Middleware for Number {
        async fn handle(
            &self,
            request: reqwest::Request,
            extensions: &mut Extensions,
            next: Next<'_>,
        ) -> reqwest_middleware::Result<reqwest::Response> {
            let number = self.0.fetch_add(1, Relaxed);
            assert_eq!(extensions.insert(number), None);
            if number == 0 {
                std::future::pending::<()>().await;
            }
            next.run(request, extensions).await
        }
    }
    let server = Server::start([reply(200)]).await;
    let client = ClientBuilder::new(plain_client()).with(hedging(Hedge::after(DELAY)));
    let client = client.with(Number(0.into())).build();
    let (request, mut extensions) = (client.get(server.url("/")).build(), Extensions::new());
    extensions.insert("the caller's");
    client.execute_with_extensions(request.unwrap(), &mut extensions).await.unwrap();
    assert_eq!((extensions.get(), extensions.get()), (Some(&1_u32), Some(&"the caller's")));
}

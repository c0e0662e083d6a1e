//! Budgets, through each adapter. PostgreSQL's is in `postgres.rs`.

use crate::support::*;
use http::{Request, Response};
use semantic_retry::{
    Budget, Hedge, Operation, Reason, reqwest::RetryMiddleware, retry, retry_policy,
    tonic::RetryChannel, tower::RetryLayer,
};
use semantic_retry_adapter_tests::{
    grpc::{self, Answer},
    http::{Server, reply},
};
use std::{
    convert::Infallible,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};
use tonic_health::pb::health_client::HealthClient;
use tower::{Layer, ServiceExt, service_fn};

pub const GENEROUS: &str = "periodic(1s).max_retries(100)";

pub fn two_retries() -> Budget {
    Budget::new(0.1, 2)
}

/// The waits of `call` under a policy that allows 100.
async fn waits<F: Future>(call: F) -> usize {
    with_waits(under(GENEROUS, call)).await.1.len()
}

#[tokio::test]
async fn two_tokens_make_three_calls_and_no_last_sleep_through_every_adapter() {
    let (server, events) = (Server::start([reply(503)]).await, Events::default());
    let middleware = RetryMiddleware::new().with_budget(two_retries()).on_event(events.observer());
    assert_eq!(waits(client(middleware).get(server.url("/")).send()).await, 2);
    assert_eq!((server.seen.count(), events.reason()), (3, Reason::Budget));

    let server = Server::start([reply(503)]).await;
    let service = RetryLayer::new().budget_per_destination(0.1, 2).layer(hyper_client());
    let request = Request::get(server.url("/")).body(String::new()).unwrap();
    assert_eq!((waits(service.oneshot(request)).await, server.seen.count()), (2, 3));

    let server = grpc::Server::start([Answer::Fail(tonic::Code::Unavailable)]).await;
    let channel = RetryChannel::new(server.endpoint.connect_lazy(), server.endpoint.uri());
    let mut client =
        HealthClient::new(channel.idempotent(CHECK).with_budget(Arc::new(two_retries())));
    assert_eq!((waits(client.check(about(""))).await, server.seen.count()), (2, 3));
}

#[tokio::test]
async fn two_tokens_make_three_calls_of_a_schedule_a_function_and_an_operation() {
    static BUDGET: Budget = Budget::new(0.1, 2);
    async fn fail() -> io::Result<()> {
        Err(io::ErrorKind::ConnectionRefused.into())
    }
    #[retry(policy = "periodic(1s).max_retries(100)", rerun, budget = BUDGET)]
    async fn annotated() -> io::Result<()> {
        fail().await
    }
    assert_eq!(waits(annotated()).await, 2);
    let schedule = retry_policy!(periodic(1s).max_retries(100)).schedule();
    assert_eq!(waits(schedule.with_budget(two_retries()).retry_async(fail)).await, 2);
    let budget = two_retries();
    assert_eq!(
        waits(Operation::new("GET", "kv://a").with_budget(&budget).run_async(fail)).await,
        2
    );
}

/// The attempts of one GET, through a stub that answers 200 to the path `/up` and 503 to the rest.
async fn attempts(layer: &RetryLayer, url: &str) -> usize {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&count);
    let stub = service_fn(move |request: Request<()>| {
        counter.fetch_add(1, Relaxed);
        let status = if request.uri().path() == "/up" { 200 } else { 503 };
        std::future::ready(Ok::<_, Infallible>(
            Response::builder().status(status).body(()).unwrap(),
        ))
    });
    quickly(layer.layer(stub).oneshot(Request::get(url).body(()).unwrap())).await.unwrap();
    count.load(Relaxed)
}

#[tokio::test]
async fn by_default_an_outage_adds_a_tenth_and_a_burst() {
    let (layer, unlimited) = (RetryLayer::new(), RetryLayer::new().without_budget());
    let (mut sent, mut sent_unlimited) = (0, 0);
    for _ in 0..1000 {
        sent += attempts(&layer, "http://a.test/").await;
        sent_unlimited += attempts(&unlimited, "http://a.test/").await;
    }
    assert_eq!((sent, sent_unlimited), (1000 + 100 + 99, 4000));
}

#[tokio::test]
async fn each_host_and_port_has_its_own_budget_which_calls_refill() {
    let layer = RetryLayer::new().budget_per_destination(0.25, 1);
    assert_eq!(attempts(&layer, "http://a.test/").await, 2);
    assert_eq!(attempts(&layer.clone(), "http://user@a.test/other").await, 1);
    assert_eq!(attempts(&layer, "http://a.test:81/").await, 2);
    assert_eq!(attempts(&layer, "http://b.test/").await, 2);
    for _ in 0..2 {
        attempts(&layer, "http://a.test/up").await;
    }
    assert_eq!(attempts(&layer, "http://a.test/").await, 2);
    assert_eq!(attempts(&layer, "http://b.test/").await, 1);
}

#[tokio::test]
async fn destinations_are_bounded_and_the_emptiest_budget_is_kept() {
    let layer = RetryLayer::new().budget_per_destination(0.0, 4).hedged(Hedge::at_percentile(95.0));
    for expected in [4, 2, 1] {
        assert_eq!(attempts(&layer, "http://down.test/").await, expected);
    }
    for host in 0..1100 {
        assert_eq!(attempts(&layer, &format!("http://{host}.test/")).await, 4);
    }
    assert_eq!(attempts(&layer, "http://down.test/").await, 1);
    assert!(layer.hedges().len() <= 1024 && layer.hedges().contains_key("down.test"));
}

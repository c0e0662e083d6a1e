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
    raw::{self, Act},
    weather::{self, Contestant, Expect, Scenario, scenarios},
};
use std::{
    convert::Infallible,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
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
    assert_eq!(waits(schedule.with_budget(&two_retries()).retry_async(fail)).await, 2);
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

#[test]
fn by_default_calls_are_saved_where_retries_help_and_load_is_shed_where_they_do_not() {
    // The outages differ little from a dead route, and take longer to run.
    let is_quick = |it: &Scenario| !it.name.starts_with("outage");
    for scenario in scenarios(1.0).into_iter().filter(is_quick) {
        let score = |contestant| weather::run(&scenario, contestant, Duration::from_millis(20));
        let ours = score(Contestant::Adaptive);
        let is_met = match scenario.expect {
            Expect::Success(points) => ours.success >= score(Contestant::NoBudget).success - points,
            Expect::Load(most) => ours.load <= most,
        };
        assert!(is_met, "{scenario:?}: {ours:?}");
    }
}

#[test]
fn a_burst_that_recovers_just_before_its_last_retry_is_saved_though_answers_are_slow() {
    let scenario = scenarios(0.2).into_iter().find(|it| it.name == "burst, 1 s").unwrap();
    let score = weather::run(&scenario, Contestant::Adaptive, Duration::from_millis(200));
    assert!(score.success > 99.0, "{score:?}");
}

/// An adaptive budget with less than a tenth of a token.
async fn drained() -> Arc<Budget> {
    let (budget, calls) = (Arc::new(Budget::adaptive()), AtomicUsize::new(0));
    let schedule = retry_policy!(immediate().max_retries(1)).schedule().with_budget(&*budget);
    let fail = async || Err::<(), _>(_ = calls.fetch_add(1, Relaxed));
    for attempts in [1, 2] {
        while (schedule.retry_async(fail).await, calls.swap(0, Relaxed)).1 != attempts {}
    }
    budget
}

#[tokio::test]
async fn a_response_that_is_kept_through_skips_comes_back_whole() {
    let server = Server::start([reply(503).with("x-mark", "kept")]).await;
    let (events, url) = (Events::default(), server.url("/path?query"));
    let call = async {
        let middleware = RetryMiddleware::new().with_budget(drained().await);
        client(middleware.on_event(events.observer())).get(&url).send().await.unwrap()
    };
    let response = quickly(under("periodic(1ms).max_retries(1)", call)).await;
    assert_eq!((server.seen.count(), events.reason()), (1, Reason::Budget));
    assert_eq!((response.url().as_str(), response.remote_addr()), (&*url, Some(server.address)));
    assert_eq!(
        (response.content_length(), &response.headers()["x-mark"]),
        (Some(7), &"kept".parse().unwrap())
    );
    assert_eq!(response.text().await.unwrap(), "reply 0");
}

#[tokio::test]
async fn a_kept_response_is_read_during_the_wait_so_that_it_holds_no_connection() {
    const CHUNKED: &str = "HTTP/1.1 503 Busy\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n\
        1\r\na\r\n1\r\nb\r\n1\r\nc\r\n1\r\nd\r\n0\r\n\r\n";
    let server = raw::Server::start(&[Act::SendAndStall(CHUNKED)]).await;
    let call = client(RetryMiddleware::new().with_budget(drained().await)).get(&server.url).send();
    tokio::select! {
        _ = under("periodic(1h).max_retries(1)", call) => panic!("the wait is an hour"),
        () = server.closed.reaches(1) => {}
    }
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

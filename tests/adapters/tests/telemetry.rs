//! Events in `tracing` and `metrics`. This is a program of its own, because both remember what a
//! process has seen: which events nobody wants, and which label values are taken.

use http::{Request, Response};
use metrics::{
    Counter, CounterFn, Gauge, GaugeFn, Histogram, HistogramFn, Key, KeyName, Metadata, Recorder,
    SharedString, Unit,
};
use semantic_retry::{
    Event,
    reqwest::{CheckStatus, RetryMiddleware},
    retry,
    sqlx::{TransactionError, Transactions},
    testing::VirtualClock,
    tonic::RetryChannel,
    tower::RetryLayer,
};
use semantic_retry_adapter_tests::{
    Log,
    grpc::{self, Answer},
    http::{Server, reply},
    refusing,
};
use sqlx::postgres::PgPoolOptions;
use std::{collections::BTreeSet, convert::Infallible, io, sync::Arc, time::Duration};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::{Layer, ServiceExt, service_fn};
use tracing_subscriber::{filter::Targets, prelude::*};

const SECRET: &str = "hunter2";

/// Takes each trace and each measurement as a line.
#[derive(Clone, Default)]
struct Lines(Log<String>);

impl Lines {
    #[track_caller]
    fn assert_has(&self, count: usize, parts: &[&str]) {
        let lines = self.0.all();
        let matching = lines.iter().filter(|line| parts.iter().all(|part| line.contains(part)));
        assert_eq!(matching.count(), count, "{parts:?} in {lines:#?}");
    }

    fn series(&self, key: &Key) -> Arc<Series> {
        let labels = key.labels().map(|label| format!(" {}={}", label.key(), label.value()));
        Arc::new(Series(self.clone(), format!("{}{}", key.name(), labels.collect::<String>())))
    }
}

impl io::Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.push(String::from_utf8_lossy(line).into_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Series(Lines, String);

impl CounterFn for Series {
    fn increment(&self, value: u64) {
        self.0.0.push(format!("{} +{value}", self.1));
    }

    fn absolute(&self, _: u64) {
        unreachable!("counters are only incremented");
    }
}

impl GaugeFn for Series {
    fn set(&self, value: f64) {
        self.record(value);
    }

    fn increment(&self, _: f64) {
        unreachable!("gauges are only set");
    }

    fn decrement(&self, _: f64) {
        unreachable!("gauges are only set");
    }
}

impl HistogramFn for Series {
    fn record(&self, value: f64) {
        self.0.0.push(format!("{} is {value}", self.1));
    }
}

impl Recorder for Lines {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.series(key))
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.series(key))
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::from_arc(self.series(key))
    }
}

/// Fails a call through each adapter, with a secret wherever one can be. Gives all else that we
/// could print: the events, the adapters and our errors.
async fn fail_everywhere() -> Vec<String> {
    #[retry(policy = "periodic(2s).max_retries(1)", rerun)]
    async fn own_code() -> io::Result<()> {
        Err(io::Error::other(SECRET))
    }
    own_code().await.unwrap_err();

    let printed = Log::default();
    let log = printed.clone();
    let observer = move |event: &Event| _ = log.push(format!("{event} {event:?}"));

    let server = Server::start([reply(503).with("x-secret", SECRET)]).await;
    let url =
        format!("http://{SECRET}:{SECRET}@{}/{SECRET}?token={SECRET}#{SECRET}", server.address);
    let middleware = RetryMiddleware::new().with_property("key", SECRET).on_event(observer.clone());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let client = reqwest_middleware::ClientBuilder::new(client).with(middleware.clone()).build();
    let request = reqwest::Request::new(http::Method::GET, url.parse().unwrap());
    let error = client.execute(request).await.unwrap().check_status().unwrap_err();
    printed.push(format!("{middleware:?} {error} {error:?}"));

    let layer = RetryLayer::new().on_event(observer.clone());
    let failing = service_fn(|_| async { Err::<Response<()>, _>(io::Error::other(SECRET)) });
    let request = Request::put(&url).header("authorization", SECRET).body(()).unwrap();
    layer.layer(failing).oneshot(request).await.unwrap_err();
    printed.push(format!("{layer:?}"));

    let server = grpc::Server::start([Answer::Fail(tonic::Code::Unavailable)]).await;
    let channel = RetryChannel::new(server.endpoint.connect_lazy(), &url.parse().unwrap());
    let channel = channel.on_event(observer.clone());
    printed.push(format!("{channel:?}"));
    HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap_err();

    let (_socket, address) = refusing();
    let pool = PgPoolOptions::new().acquire_timeout(Duration::from_millis(10));
    let pool = pool.connect_lazy(&format!("postgres://{SECRET}:{SECRET}@{address}/shop")).unwrap();
    let transactions = Transactions::new(pool).on_event(observer);
    let outcome: Result<(), TransactionError> =
        transactions.run(|_| Box::pin(async { Ok(()) })).await;
    let error = outcome.unwrap_err();
    printed.push(format!("{transactions:?} {error} {error:?}"));
    printed.all()
}

#[tokio::test]
async fn events_reach_tracing_and_metrics_under_standard_names_and_without_secrets() {
    let (traces, metrics) = (Lines::default(), Lines::default());
    let writer = traces.clone();
    let layer =
        tracing_subscriber::fmt::layer().with_ansi(false).with_writer(move || writer.clone());
    let ours = Targets::new().with_target("semantic_retry", tracing::Level::TRACE);
    tracing_subscriber::registry().with(layer).with(ours).init();
    metrics::set_global_recorder(metrics.clone()).unwrap();

    let printed = VirtualClock::new().run_async(fail_everywhere()).await;
    assert_eq!(printed.len(), 4 + 1 + 1 + 4 + 4);
    for line in [printed, traces.0.all(), metrics.0.all()].concat() {
        assert!(!line.contains(SECRET), "{line}");
    }

    let get = r#"server.address="127.0.0.1" http.request.method="GET""#;
    traces.assert_has(3, &["INFO", get, "http.response.status_code=503", "retry.wait="]);
    traces.assert_has(1, &["WARN", get, "resend_count=3", r#"retry.reason="exhausted""#]);
    traces.assert_has(1, &["DEBUG", r#"error.type="other""#, r#"retry.reason="filtered""#]);
    let rpc = r#"rpc.method="grpc.health.v1.Health/Check" rpc.status_code="UNAVAILABLE""#;
    traces.assert_has(1, &[rpc, "not_replay_safe"]);
    traces.assert_has(4, &[r#"db.system.name="postgresql""#, r#"retry.rule="default""#]);
    traces.assert_has(2, &[r#"code.function.name="telemetry::own_code""#]);
    traces.assert_has(3, &[get, "resend_count="]);
    traces.assert_has(0, &["resend_count=0"]);

    let get = "server.address=127.0.0.1 http.request.method=GET http.response.status_code=503 +1";
    metrics.assert_has(3, &["retry.retries retry.rule=default error.type=http-status", get]);
    metrics.assert_has(1, &["retry.give_ups retry.reason=exhausted", get]);
    metrics.assert_has(1, &["retry.wait.duration", "own_code is 2"]);

    let _ = semantic_retry::rerun!(policy = "never()", log_error, Err::<(), _>("told"));
    traces.assert_has(1, &[r#"exception.type="&str" exception.message="told""#, file!()]);
    metrics.assert_has(0, &["told"]);

    semantic_retry::Registry::new().apply("prod", "retryHalts: { prod: [when: true] }").unwrap();
    traces.assert_has(1, &["INFO", "halts: 1", "retry.rules.revision=1"]);
    metrics.assert_has(1, &["retry.rules.revision is 1"]);

    let (poll, mut left) = (semantic_retry::retry_policy!(periodic(7s).max_retries(5)), 3);
    let count_down = || {
        left -= 1;
        io::Result::Ok(left)
    };
    VirtualClock::new()
        .run(|| poll.schedule().until(|left: &u8| *left == 0).retry(count_down))
        .unwrap();
    traces.assert_has(2, &["DEBUG", "retry.wait=7"]);

    ever_more_hosts_make_no_more_series(&metrics).await;
}

async fn ever_more_hosts_make_no_more_series(metrics: &Lines) {
    let not_found = || Response::builder().status(404).body(()).unwrap();
    let stub = service_fn(move |_| async move { Ok::<_, Infallible>(not_found()) });
    let (service, before) = (RetryLayer::new().layer(stub), metrics.0.count());
    for host in 0..1000 {
        let request = Request::get(format!("http://{host}.test/")).body(()).unwrap();
        service.clone().oneshot(request).await.unwrap();
    }
    let series: BTreeSet<_> = metrics.0.all().split_off(before).into_iter().collect();
    assert_eq!((series.len(), metrics.0.count() - before), (256, 1000));
    assert!(series.iter().any(|line| line.contains("server.address=_OTHER")));
}

//! The tower layer.

use crate::support::*;
use http::{Request, Response};
use hyper_util::client::legacy;
use semantic_retry::{Idempotent, Reason, tower::RetryLayer};
use semantic_retry_adapter_tests::{
    Log,
    http::{Server, reply, silence},
    raw::{self, Act},
    refusing,
};
use std::{convert::Infallible, time::Duration};
use tower::{Layer, ServiceBuilder, ServiceExt, service_fn};

fn get(url: &str) -> Request<String> {
    Request::get(url).body(String::new()).unwrap()
}

#[tokio::test]
async fn a_retry_is_the_same_request_after_the_hinted_wait() {
    let server = Server::start([reply(503).with("retry-after", "3"), reply(200)]).await;
    let request = Request::put(server.url("/a?b")).header("x", "y").body("z".to_owned()).unwrap();
    let send = RetryLayer::new().layer(hyper_client()).oneshot(request);
    let (response, waits) = with_waits(send).await;
    assert_eq!(response.unwrap().status(), 200);
    assert!(waits[0] >= Duration::from_secs(3));
    let seen = server.seen.all();
    assert_eq!((&seen[1], &seen[1].body[..]), (&seen[0], &b"z"[..]));
}

#[tokio::test]
async fn a_post_is_retried_only_when_it_is_safe() {
    let post = || Request::builder().method("POST");
    for (request, status, calls) in [
        (post(), 503, 1),
        (post(), 429, 2),
        (post().header("idempotency-key", "k"), 503, 2),
        (post().extension(Idempotent), 503, 2),
    ] {
        let server = Server::start([reply(status), reply(200)]).await;
        let request = request.uri(server.url("/")).body(String::new()).unwrap();
        quickly(RetryLayer::new().layer(hyper_client()).oneshot(request)).await.unwrap();
        assert_eq!(server.seen.count(), calls);
    }
}

#[tokio::test]
async fn a_refused_post_is_retried_and_its_error_comes_back() {
    let ((_socket, address), events) = (refusing(), Events::default());
    let request = Request::post(format!("http://{address}/")).body(String::new()).unwrap();
    let service = RetryLayer::new().on_event(events.observer()).layer(hyper_client());
    let error = quickly(service.oneshot(request)).await.unwrap_err();
    assert!(error.downcast_ref::<legacy::Error>().unwrap().is_connect());
    assert_eq!((events.last().attempt(), events.reason()), (4, Reason::Exhausted));
}

#[tokio::test]
async fn resets_and_half_sent_heads_are_retried() {
    let server = raw::Server::start(&[Act::Reset, Act::SendAndClose("HTTP/1.1 2"), raw::OK]).await;
    let send = RetryLayer::new().layer(hyper_client()).oneshot(get(&server.url));
    assert_eq!(quickly(send).await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_timeout_layer_inside_is_transient() {
    let (server, events) = (Server::start([silence()]).await, Events::default());
    let service = ServiceBuilder::new()
        .layer(RetryLayer::new().on_event(events.observer()))
        .timeout(Duration::from_millis(20))
        .service(hyper_client());
    quickly(service.oneshot(get(&server.url("/")))).await.unwrap_err();
    assert_eq!(events.reason(), Reason::Exhausted);
}

/// A concurrency limit panics if it is called before it is ready, and hangs if a permit is kept.
#[tokio::test]
async fn each_attempt_waits_for_readiness() {
    let server = Server::start([reply(503), reply(503), reply(200)]).await;
    let service = ServiceBuilder::new().layer(RetryLayer::new()).concurrency_limit(1);
    let send = service.service(hyper_client()).oneshot(get(&server.url("/")));
    assert_eq!(quickly(send).await.unwrap().status(), 200);
}

#[tokio::test]
async fn the_callers_scope_governs_on_either_side_of_a_buffer() {
    let server = Server::start([reply(503)]).await;
    let (policy, url) = ("immediate().max_retries(6)", server.url("/"));
    let outside = ServiceBuilder::new().buffer(4).layer(RetryLayer::new()).service(hyper_client());
    under(policy, outside.oneshot(get(&url))).await.unwrap();
    assert_eq!(server.seen.count(), 7);
    let inside = ServiceBuilder::new().layer(RetryLayer::new()).buffer(4).service(hyper_client());
    under(policy, inside.oneshot(get(&url))).await.unwrap();
    assert_eq!(server.seen.count(), 14);
}

#[tokio::test]
async fn a_relative_uri_is_known_by_its_host_header_and_keeps_its_extensions() {
    let (events, marks) = (Events::default(), Log::default());
    let log = marks.clone();
    let service = service_fn(move |request: Request<()>| {
        log.push(request.extensions().get::<u8>().copied());
        async { Ok::<_, Infallible>(Response::builder().status(503).body(()).unwrap()) }
    });
    let request = Request::get("/a").header("host", "api.test:81").extension(7_u8).body(());
    let send =
        RetryLayer::new().on_event(events.observer()).layer(service).oneshot(request.unwrap());
    under("immediate().only_when(uri_path == '/a').max_retries(1)", send).await.unwrap();
    assert_eq!(marks.all(), [Some(7); 2]);
    assert_eq!(events.last().host(), Some("api.test"));
}

/// Outside its workers, Tokio makes a busy task yield just as a redirect does.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_busy_task_is_not_taken_for_a_redirect() {
    let events = Events::default();
    let service = service_fn(|_| async {
        for _ in 0..1000 {
            tokio::task::coop::consume_budget().await;
        }
        Ok::<_, Infallible>(Response::builder().status(429).body(()).unwrap())
    });
    let service = RetryLayer::new().on_event(events.observer()).layer(service);
    quickly(service.oneshot(Request::post("/").body(()).unwrap())).await.unwrap();
    assert_eq!(events.reason(), Reason::Exhausted);
}

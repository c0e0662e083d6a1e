//! The time that each adapter adds to a call that succeeds.
//!
//! Ours add more than the peers because they read the clock, count the call for its budget, and can
//! keep a failed response. No peer takes tonic's requests.

use crate::stubs::{Floor, ThreeRetries, answering, builder, now, reqwest_retry};
use bench_support::{Contestant, header, race, row, show};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, Method};
use http_body_util::{BodyExt, Full};
use reqwest_middleware::ClientWithMiddleware;
use semantic_retry::{
    reqwest::RetryMiddleware, testing::VirtualClock, tonic::RetryChannel, tower::RetryLayer,
};
use std::{convert::Infallible, future::ready, hint::black_box, thread};
use tower::{Layer, Service, ServiceExt, service_fn};

const URL: &str = "http://api.test/v1/items/42";
/// Each thread's calls in one turn, enough to outweigh starting the threads.
const BATCH: u64 = 2_000;

/// Makes one call.
type Work<'a> = Box<dyn Fn() + Sync + 'a>;

/// Nanoseconds for each call, while `threads` threads all make the same ones.
fn time(threads: usize, works: &[Work<'_>]) -> Vec<f64> {
    let batch = if threads == 1 { 1 } else { BATCH };
    let contestants = works.iter().map(|work| -> Contestant<'_> {
        let repeat = move |times| (0..times * batch).for_each(|_| work());
        let in_threads = move |times| {
            thread::scope(|scope| {
                (1..threads).for_each(|_| drop(scope.spawn(move || repeat(times))));
                repeat(times);
            });
        };
        ("", Box::new(in_threads))
    });
    race(contestants.collect()).into_iter().map(|(_, nanos)| nanos / batch as f64).collect()
}

/// A row for the bare call, ours, and the peer's and the floor if there are any; on one thread and on every core.
fn compare(case: &str, works: &[Work<'_>]) {
    for threads in [1, thread::available_parallelism().map_or(2, |cores| cores.get().max(2))] {
        let times = time(threads, works);
        let (ours, peers) = (times[1] - times[0], times.get(2).map(|peers| peers - times[0]));
        row(&[
            case.into(),
            threads.to_string(),
            show(times[0]),
            show(ours),
            peers.map_or("".into(), show),
            peers.map_or("".into(), |peers| format!("{:.2}", ours / peers)),
            times.get(3).map_or("".into(), |floor| show(floor - times[0])),
        ]);
    }
}

/// Made afresh for each request, as a caller would.
fn headers(count: usize) -> HeaderMap {
    let all = [
        ("authorization", "Bearer 0123456789abcdef0123456789abcdef"),
        ("content-type", "application/json"),
        ("x-request-id", "5f0c6d1e-8a77-4b0e"),
    ];
    let header = |&(name, value): &(&'static str, &str)| {
        (HeaderName::from_static(name), value.parse().unwrap())
    };
    all[..count].iter().map(header).collect()
}

/// A body of `size` bytes. A small one is made for each request, and a large one shared by its thread.
fn body(size: usize) -> Bytes {
    thread_local!(static LARGE: Bytes = vec![7; 1 << 20].into());
    if size < 1024 { vec![7; size].into() } else { LARGE.with(|large| large.slice(..size)) }
}

fn reqwest_case(
    case: &str,
    ours: &RetryMiddleware,
    method: &Method,
    extra: (usize, Option<usize>),
) {
    let url: reqwest::Url = URL.parse().unwrap();
    let work = |client: ClientWithMiddleware| -> Work<'_> {
        let url = &url;
        Box::new(move || {
            let mut request = reqwest::Request::new(method.clone(), url.clone());
            *request.headers_mut() = headers(extra.0);
            *request.body_mut() = extra.1.map(|size| body(size).into());
            black_box(now(client.execute(request)).unwrap());
        })
    };
    let clients = [
        builder(),
        builder().with(ours.clone()),
        builder().with(reqwest_retry()),
        builder().with(Floor),
    ];
    compare(case, &clients.map(|client| work(answering(client, |_| 200))));
}

/// A middleware that has seen the host fail, and so keeps a budget for it.
#[tokio::main(flavor = "current_thread")]
async fn after_a_failure() -> RetryMiddleware {
    let middleware = RetryMiddleware::new();
    let client = answering(builder().with(middleware.clone()), |_| 503);
    VirtualClock::new().run_async(client.get(URL).send()).await.unwrap();
    middleware
}

/// Each call clones the service, as tasks that share a client do.
fn service_work<'a, S, R>(service: S, request: fn() -> R) -> Work<'a>
where
    S: Service<R> + Clone + Sync + 'a,
    R: 'a,
{
    Box::new(move || assert!(black_box(now(service.clone().oneshot(request()))).is_ok()))
}

fn request<B>(method: Method, uri: &'static str, body: B) -> http::Request<B> {
    let mut request = http::Request::new(body);
    (*request.method_mut(), *request.uri_mut()) = (method, http::Uri::from_static(uri));
    *request.headers_mut() = headers(3);
    request
}

pub fn report() {
    let columns = |peer| ["Success", "Threads", "Bare call", "We add", peer, "Ratio", "Floor"];
    header(&columns("reqwest-retry adds"));
    let fresh = RetryMiddleware::new();
    reqwest_case("GET", &fresh, &Method::GET, (0, None));
    reqwest_case("GET, 3 headers", &fresh, &Method::GET, (3, None));
    reqwest_case("GET, 3 headers, host has failed", &after_a_failure(), &Method::GET, (3, None));
    for method in [Method::PUT, Method::POST] {
        for (size, bytes) in [("64 B", 64), ("1 MiB", 1 << 20)] {
            reqwest_case(&format!("{method} {size}"), &fresh, &method, (0, Some(bytes)));
            reqwest_case(&format!("{method} {size}, 3 headers"), &fresh, &method, (3, Some(bytes)));
        }
    }

    header(&columns("tower's retry adds"));
    let stub = service_fn(|request| {
        black_box(request);
        ready(Ok::<_, Infallible>(http::Response::new(())))
    });
    let put = || request(Method::PUT, URL, Full::new(body(64)));
    let works = [
        service_work(stub, put),
        service_work(RetryLayer::new().layer(stub), put),
        service_work(tower::retry::Retry::new(ThreeRetries(0), stub), put),
    ];
    compare("tower: PUT 64 B, 3 headers", &works);

    // tonic's requests are not `Clone`, so tower's retry cannot take them.
    let stub = service_fn(|request: http::Request<tonic::body::Body>| async {
        black_box(request.into_body().collect().await?);
        Ok::<_, tonic::Status>(http::Response::new(tonic::body::Body::empty()))
    });
    let unary = || request(Method::POST, "/a.B/C", tonic::body::Body::new(Full::new(body(64))));
    let channel = RetryChannel::new(stub, &http::Uri::from_static(URL)).idempotent("a.B");
    compare("gRPC: unary 64 B", &[service_work(stub, unary), service_work(channel, unary)]);
}

//! Replaying request bodies.

use crate::support::*;
use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, Request, Response};
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, Full, StreamBody};
use reqwest::{
    Body,
    multipart::{Form, Part},
};
use semantic_retry::{
    Reason,
    reqwest::RetryMiddleware,
    tower::{ReplayBody, RetryLayer},
};
use semantic_retry_adapter_tests::{
    http::{Server, reply},
    refusing,
};
use std::{
    convert::Infallible,
    io,
    sync::{Arc, Mutex},
};
use tokio::sync::mpsc;
use tower::{Layer, ServiceExt, service_fn};

/// The bodies that a server gets, which answers 503 and then 200, and why the call gave up.
async fn upload(limit: usize, body: Body) -> (Vec<Bytes>, Option<Reason>) {
    let (server, events) = (Server::start([reply(503), reply(200)]).await, Events::default());
    let client = client(RetryMiddleware::new().max_replay_bytes(limit).on_event(events.observer()));
    let response = quickly(client.put(server.url("/")).body(body).send()).await.unwrap();
    let bodies: Vec<_> = server.seen.all().into_iter().map(|seen| seen.body).collect();
    assert_eq!(response.text().await.unwrap(), format!("reply {}", bodies.len() - 1));
    (bodies, events.last().reason().cloned())
}

/// `0123456789`, as a stream that is ready at once and as one that is not.
fn ten_bytes() -> [Body; 2] {
    let chunks = || vec![data("0123"), data("456"), data("789")];
    [Body::wrap(StreamBody::new(stream::iter(chunks()))), Body::wrap(slow_stream(chunks()))]
}

#[tokio::test]
async fn a_stream_up_to_the_limit_is_replayed() {
    for body in ten_bytes() {
        assert_eq!(upload(10, body).await, (vec!["0123456789".into(); 2], None));
    }
}

#[tokio::test]
async fn a_longer_stream_is_sent_once_and_whole() {
    for limit in [0, 5, 6] {
        for body in ten_bytes() {
            let sent_once = (vec!["0123456789".into()], Some(Reason::BodyNotReplayable));
            assert_eq!(upload(limit, body).await, sent_once);
        }
    }
}

#[tokio::test]
async fn a_body_in_memory_is_replayed_whatever_its_size() {
    let large = Bytes::from(vec![7; 3 << 20]);
    for body in [large.clone().into(), Body::wrap(Full::new(large.clone()))] {
        assert!(upload(10, body).await == (vec![large.clone(); 2], None));
    }
}

#[tokio::test]
async fn a_form_in_memory_is_replayed_whatever_its_size_and_a_streamed_part_is_not() {
    let send = async |parts: [Part; 2]| {
        let server = Server::start([reply(503), reply(200)]).await;
        let form = parts.into_iter().fold(Form::new(), |form, part| form.part("file", part));
        let request = plain_client().put(server.url("/")).multipart(form).build().unwrap();
        quickly(client(RetryMiddleware::new()).execute(request)).await.unwrap();
        let seen = server.seen.all();
        assert!(seen.iter().all(|it| it.body.len() > 4 << 20 && it.body == seen[0].body));
        seen.len()
    };
    let in_memory = || Part::bytes(vec![7; 2 << 20]);
    assert_eq!(send([in_memory(), in_memory()]).await, 2);
    let generated = StreamBody::new(stream::iter((0..32).map(|_| data(vec![7; 64 << 10]))));
    assert_eq!(send([in_memory(), Part::stream(Body::wrap(generated))]).await, 1);
}

/// Sends the first attempt of each call to an address that refuses it.
#[derive(Clone)]
struct RefusedOnce(std::net::SocketAddr);

#[async_trait::async_trait]
impl reqwest_middleware::Middleware for RefusedOnce {
    async fn handle(
        &self,
        mut request: reqwest::Request,
        extensions: &mut http::Extensions,
        next: reqwest_middleware::Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        if extensions.insert(self.clone()).is_none() {
            request.url_mut().set_port(Some(self.0.port())).unwrap();
        }
        next.run(request, extensions).await
    }
}

#[tokio::test]
async fn a_long_stream_that_no_attempt_has_read_is_retried() {
    let ((_socket, refused), server) = (refusing(), Server::start([reply(200)]).await);
    let client = reqwest_middleware::ClientBuilder::new(plain_client())
        .with(RetryMiddleware::new().max_replay_bytes(0))
        .with(RefusedOnce(refused))
        .build();
    for body in ten_bytes() {
        quickly(client.post(server.url("/")).body(body).send()).await.unwrap();
    }
    assert_eq!(Vec::from_iter(server.seen.all().into_iter().map(|it| it.body)), ["0123456789"; 2]);
}

#[tokio::test]
async fn requests_of_every_short_length_are_replayed() {
    let server = Server::start([reply(503)]).await;
    let client = client(RetryMiddleware::new().without_budget());
    for length in 0..150 {
        let text = "x".repeat(length);
        let send = client.put(server.url("/é")).header("x", &text).body(text.clone()).send();
        under("immediate().max_retries(1)", send).await.unwrap();
        let seen = server.seen.all().split_off(2 * length);
        assert_eq!((&seen[1], &seen[1].body[..]), (&seen[0], text.as_bytes()));
    }
}

#[tokio::test]
async fn an_endless_run_of_empty_frames_is_not_recorded() {
    let frames = (0..100_000).map(|_| data("")).chain([data("end")]);
    let sent = upload(10, Body::wrap(StreamBody::new(stream::iter(frames)))).await;
    assert_eq!(sent, (vec!["end".into()], Some(Reason::BodyNotReplayable)));
}

#[tokio::test]
async fn a_stream_that_fails_is_never_sent_as_if_whole() {
    let chunks = || vec![data("half"), Err(io::ErrorKind::TimedOut.into())];
    for body in
        [Body::wrap(StreamBody::new(stream::iter(chunks()))), Body::wrap(slow_stream(chunks()))]
    {
        let server = Server::start([reply(200)]).await;
        let (client, events) = observed_client();
        quickly(client.put(server.url("/")).body(body).send()).await.unwrap_err();
        assert_eq!((server.seen.count(), events.last().attempt()), (0, 1));
    }
}

#[tokio::test]
async fn trailers_are_replayed() {
    let server = Server::start([reply(503), reply(200)]).await;
    let trailers = HeaderMap::from_iter([(http::header::ETAG, 7.into())]);
    let body = slow_stream(vec![data("body"), Ok(Frame::trailers(trailers.clone()))]);
    let request = Request::put(server.url("/")).header("trailer", "etag").body(body).unwrap();
    quickly(RetryLayer::new().buffering().layer(hyper_client()).oneshot(request)).await.unwrap();
    let seen = server.seen.all();
    assert_eq!(seen[0].trailers, Some(trailers));
    assert_eq!(seen[1], seen[0]);
}

/// Sends `body` to a service that reads one frame of it and answers with the next status. Gives the
/// bodies as that service left them, as a connection that is still uploading would hold them.
async fn answered_early(
    statuses: &[u16],
    body: impl http_body::Body<Data = Bytes, Error = io::Error> + Send + 'static,
) -> Vec<ReplayBody> {
    let (bodies, statuses) = (Arc::new(Mutex::new(Vec::new())), Arc::<[u16]>::from(statuses));
    let kept = Arc::clone(&bodies);
    let service = service_fn(move |request: Request<ReplayBody>| {
        let (bodies, statuses) = (Arc::clone(&kept), Arc::clone(&statuses));
        async move {
            let mut body = request.into_body();
            assert_eq!(body.frame().await.unwrap().unwrap().into_data().unwrap(), "first");
            let mut bodies = bodies.lock().unwrap();
            let response = Response::builder().status(statuses[bodies.len()]).body(()).unwrap();
            bodies.push(body);
            Ok::<_, Infallible>(response)
        }
    });
    let service = RetryLayer::new().buffering().max_replay_bytes(8).layer(service);
    quickly(service.oneshot(Request::put("/").body(body).unwrap())).await.unwrap();
    std::mem::take(&mut bodies.lock().unwrap())
}

#[tokio::test]
async fn a_retry_takes_over_a_stream_that_is_still_open() {
    for statuses in [&[503, 200][..], &[503; 4]] {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        sender.send(data("first")).unwrap();
        let body = StreamBody::new(stream::poll_fn(move |cx| receiver.poll_recv(cx)));
        let mut bodies = answered_early(statuses, body).await;
        sender.send(data("more than the limit")).unwrap();
        drop(sender);

        let last = bodies.pop().unwrap();
        assert_eq!(last.collect().await.unwrap().to_bytes(), "more than the limit");
        assert_eq!(bodies.len(), statuses.len() - 1);
        for earlier in bodies {
            assert!(!earlier.is_end_stream());
            earlier.collect().await.unwrap_err();
        }
    }
}

#[tokio::test]
async fn the_size_is_known_to_each_attempt() {
    let server = Server::start([reply(503), reply(200)]).await;
    let request = Request::put(server.url("/")).body(String::from("12345")).unwrap();
    quickly(RetryLayer::new().buffering().layer(hyper_client()).oneshot(request)).await.unwrap();
    let lengths: Vec<_> =
        server.seen.all().iter().map(|it| it.headers["content-length"].clone()).collect();
    assert_eq!(lengths, ["5", "5"]);
}

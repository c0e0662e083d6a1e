//! Which HTTP/2 failures prove that a request had no effect.

use crate::support::*;
use bytes::Bytes;
use http::{Method, Request, Response};
use http_body_util::Empty;
use hyper::{server::conn::http2, service::service_fn};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioIo},
};
use semantic_retry::{
    reqwest::RetryMiddleware,
    tonic::RetryChannel,
    tower::{Retry, RetryLayer},
};
use semantic_retry_adapter_tests::{Log, listen};
use std::{
    convert::Infallible,
    io,
    pin::pin,
    time::{Duration, Instant},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tonic::transport::Endpoint;
use tonic_health::pb::health_client::HealthClient;
use tower::{Layer, ServiceExt};

#[derive(Clone, Copy)]
enum Answer {
    RefusedStream,
    /// hyper gives this error for a request that the server ignored, and for one that raced with
    /// the `GOAWAY` and ran. The race cannot be staged, so the server provokes the same error.
    GoAway,
}

/// Answers each request's `HEADERS` with one frame. Gives the URL, and a log of the requests.
async fn serve(answer: Answer) -> (String, Log<()>) {
    let ((listener, address), requests) = (listen().await, Log::default());
    let log = requests.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(answer_requests(socket, answer, log.clone()));
        }
    });
    (format!("http://{address}/"), requests)
}

/// Frames are written by hand, since h2 never disowns a stream that it has accepted.
async fn answer_requests(mut socket: TcpStream, answer: Answer, log: Log<()>) -> io::Result<()> {
    const HEADERS: u8 = 1;
    const RST_STREAM: u8 = 3;
    const SETTINGS: u8 = 4;
    const GOAWAY: u8 = 7;
    let frame = |kind, stream: u32, payload: &[u8]| {
        [&[0, 0, payload.len() as u8, kind, 0][..], &stream.to_be_bytes(), payload].concat()
    };
    let mut preface = [0; 24];
    socket.read_exact(&mut preface).await?;
    socket.write_all(&frame(SETTINGS, 0, &[])).await?;
    loop {
        let [high, middle, low, kind] = socket.read_u32().await?.to_be_bytes();
        let (_flags, stream) = (socket.read_u8().await?, socket.read_u32().await?);
        let length = u32::from_be_bytes([0, high, middle, low]);
        socket.read_exact(&mut vec![0; length as usize]).await?;
        if kind == HEADERS {
            log.push(());
            let refused = u32::from(h2::Reason::REFUSED_STREAM).to_be_bytes();
            let reply = match answer {
                Answer::RefusedStream => frame(RST_STREAM, stream, &refused),
                // No stream was processed, and the reason is NO_ERROR.
                Answer::GoAway => frame(GOAWAY, 0, &[0; 8]),
            };
            socket.write_all(&reply).await?;
        }
    }
}

fn tower_client() -> Retry<Client<HttpConnector, Empty<Bytes>>> {
    RetryLayer::new().layer(Client::builder(TokioExecutor::new()).http2_only(true).build_http())
}

fn bodyless(method: Method, url: &str) -> Request<Empty<Bytes>> {
    Request::builder().method(method).uri(url).body(Empty::new()).unwrap()
}

fn reqwest_builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().http2_prior_knowledge()
}

/// How often one call reaches the server through tower, reqwest and tonic.
async fn sends(answer: Answer, method: Method) -> [usize; 3] {
    let (url, by_tower) = serve(answer).await;
    quickly(tower_client().oneshot(bodyless(method.clone(), &url))).await.unwrap_err();

    let (url, by_reqwest) = serve(answer).await;
    let client = reqwest_builder().retry(reqwest::retry::never()).build().unwrap();
    let client = reqwest_middleware::ClientBuilder::new(client).with(RetryMiddleware::new());
    quickly(client.build().request(method.clone(), url).send()).await.unwrap_err();

    let (url, by_tonic) = serve(answer).await;
    let endpoint = Endpoint::from_shared(url).unwrap();
    let channel = RetryChannel::new(endpoint.connect_lazy(), endpoint.uri());
    let channel = if method.is_idempotent() { channel.idempotent(CHECK) } else { channel };
    quickly(HealthClient::new(channel).check(about(""))).await.unwrap_err();

    [by_tower, by_reqwest, by_tonic].map(|log| log.count())
}

#[tokio::test]
async fn a_graceful_goaway_repeats_only_what_is_idempotent_or_proved_unprocessed() {
    // The gRPC adapter sees that hyper read the message, which rules the race out.
    assert_eq!(sends(Answer::GoAway, Method::POST).await, [1, 1, 4]);
    let repeated = sends(Answer::GoAway, Method::GET).await;
    assert!(repeated.iter().all(|sends| *sends > 1), "{repeated:?}");
}

#[tokio::test]
async fn a_refused_stream_is_always_repeated() {
    assert_eq!(sends(Answer::RefusedStream, Method::POST).await, [4; 3]);
}

/// When this fails, the manual need no longer ask for `reqwest::retry::never()`.
#[tokio::test]
async fn reqwest_by_itself_repeats_a_post_after_a_graceful_goaway() {
    let (url, requests) = serve(Answer::GoAway).await;
    reqwest_builder().build().unwrap().post(url).send().await.unwrap_err();
    assert!(requests.count() > 1);
}

/// Logs the path of each request that runs, and shuts the connection down gracefully after 20 ms.
async fn serve_briefly(socket: TcpStream, ran: Log<String>) {
    let handle = service_fn(move |request: Request<_>| {
        ran.push(request.uri().path().to_owned());
        async { Ok::<_, Infallible>(Response::new(Empty::<Bytes>::new())) }
    });
    let builder = http2::Builder::new(TokioExecutor::new());
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), handle));
    if tokio::time::timeout(Duration::from_millis(20), &mut connection).await.is_err() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

// More threads than cores, so that one is often paused in the middle of sending.
#[tokio::test(flavor = "multi_thread", worker_threads = 16)]
#[ignore = "a stress test, which keeps the cores busy for 15 seconds"]
async fn no_post_runs_twice_while_connections_shut_down_gracefully() {
    let ((listener, address), ran) = (listen().await, Log::default());
    let log = ran.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            socket.set_nodelay(true).unwrap();
            tokio::spawn(serve_briefly(socket, log.clone()));
        }
    });
    let (client, end) = (tower_client(), Instant::now() + Duration::from_secs(15));
    let senders = (0..32).map(|task| {
        let client = client.clone();
        tokio::spawn(under("immediate().max_retries(3)", async move {
            for call in (0..).take_while(|_| Instant::now() < end) {
                let url = format!("http://{address}/{task}/{call}");
                let _ = client.clone().oneshot(bodyless(Method::POST, &url)).await;
            }
        }))
    });
    futures_util::future::try_join_all(senders).await.unwrap();

    let mut paths = ran.all();
    paths.sort_unstable();
    let twice: Vec<_> = paths.windows(2).filter(|pair| pair[0] == pair[1]).collect();
    assert!(!paths.is_empty() && twice.is_empty(), "of {} requests: {twice:?}", paths.len());
}

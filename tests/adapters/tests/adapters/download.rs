//! Downloads that resume.

use crate::support::*;
use flate2::{Compression, write::GzEncoder};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use semantic_retry::{
    Reason,
    reqwest::{RetryMiddleware, SendResumable},
    retry,
};
use semantic_retry_adapter_tests::{
    files::{Server, Serving, WHOLE, content, cut_after},
    listen,
};
use std::io::Write;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const LENGTH: u64 = 1000;
const CHANGED: Serving = Serving { headers: "etag: \"v2\"\r\n", ..WHOLE };

/// Reads to the end or an error, and checks that all it got is the start of the file.
async fn read(client: &ClientWithMiddleware, url: &str) -> anyhow::Result<()> {
    let mut response = client.get(url).send_resumable().await?.error_for_status()?;
    assert_eq!((response.content_length(), response.url().as_str()), (Some(LENGTH), url));
    let mut body = vec![];
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        assert!(content(0, LENGTH).starts_with(&body), "the bytes are spliced");
    }
    assert_eq!(body.len() as u64, LENGTH);
    Ok(())
}

/// The error, if any, and the number of requests.
async fn outcome(script: &[Serving]) -> (Option<String>, usize) {
    let server = Server::start(LENGTH, script);
    let result = quickly(read(&client(RetryMiddleware::new()), &server.url)).await;
    (result.err().map(|error| error.root_cause().to_string()), server.heads.count())
}

#[tokio::test]
async fn it_asks_for_the_rest_of_the_same_version_after_the_policys_wait() {
    let server = Server::start(LENGTH, [cut_after(300), cut_after(200), WHOLE]);
    let client = client(RetryMiddleware::new());
    let (result, waits) =
        with_waits(under("periodic(7s).max_retries(1)", read(&client, &server.url))).await;
    result.unwrap();
    assert_eq!(Vec::from_iter(waits.iter().map(|wait| wait.as_secs())), [7, 7]);
    for (head, first) in server.heads.all()[1..].iter().zip([300, 500]) {
        assert!(head.contains(&format!("\nrange: bytes={first}-999\r")), "{head}");
        assert!(head.contains("if-range: \"v1\"") && head.contains("accept-encoding: identity"));
    }
}

#[tokio::test]
async fn progress_gives_the_retries_back_and_a_bare_head_is_no_progress() {
    assert_eq!(outcome(&[cut_after(10)]).await, (None, 100));
    let busy = Serving { refusal: Some(503), ..WHOLE };
    assert_eq!(
        outcome(&[cut_after(0), cut_after(1), busy.clone(), cut_after(0), WHOLE]).await,
        (None, 5)
    );
    assert!(matches!(outcome(&[cut_after(10), cut_after(0)]).await, (Some(_), 4)));
    let refused = Some("the server answered 503 Service Unavailable".into());
    assert_eq!(outcome(&[cut_after(10), busy]).await, (refused, 4));
}

#[tokio::test]
async fn a_policy_that_never_retries_never_resumes_even_after_its_scope_has_ended() {
    let ((client, events), server) =
        (observed_client(), Server::start(LENGTH, [cut_after(10), WHOLE]));
    let response = under("never()", client.get(&server.url).send_resumable()).await.unwrap();
    response.bytes().await.unwrap_err();
    assert_eq!((server.heads.count(), events.reason()), (1, Reason::Exhausted));
}

#[tokio::test]
async fn a_response_that_does_not_go_on_from_the_cut_is_an_error() {
    let cases = [
        (CHANGED, "the resource has changed"),
        (Serving { refusal: Some(412), ..WHOLE }, "the resource has changed"),
        (Serving { refusal: Some(416), ..WHOLE }, "the resource has changed"),
        (Serving { ignores_if_range: true, ..CHANGED }, "the resource has changed"),
        (Serving { ignores_if_range: true, headers: "", ..WHOLE }, "the resource has changed"),
        (Serving { range: |_, _| None, ..WHOLE }, "did not send a range"),
        (Serving { range: |first, last| Some((first - 1, last)), ..WHOLE }, "other bytes"),
        (Serving { range: |first, last| Some((first + 1, last)), ..WHOLE }, "other bytes"),
        (Serving { headers: "etag: \"v1\"\r\ncontent-encoding: zip\r\n", ..WHOLE }, "other bytes"),
    ];
    for (second, why) in cases {
        let (error, requests) = outcome(&[cut_after(10), second]).await;
        assert!(error.as_ref().unwrap().contains(why) && requests == 2, "{error:?}");
    }
}

#[tokio::test]
async fn it_goes_on_with_what_the_hook_before_a_retry_changed() {
    let busy = Serving { refusal: Some(503), ..WHOLE };
    let server = Server::start(LENGTH, [busy, cut_after(300), cut_after(200), WHOLE]);
    let request = client(moving_after(Some(503), &server.url)).get(&server.url);
    let body = quickly(async { request.send_resumable().await.unwrap().bytes().await }).await;
    assert_eq!((&*body.unwrap(), server.heads.count()), (content(0, LENGTH), 4));
    assert!(
        server.heads.all()[1..].iter().all(|it| it.contains("?v=2") && it.contains("token: new"))
    );
}

#[tokio::test]
async fn the_same_validator_at_another_url_is_another_resource() {
    let server = Server::start(LENGTH, [cut_after(10), WHOLE]);
    let error = quickly(read(&client(moving_after(None, &server.url)), &server.url)).await;
    assert!(error.unwrap_err().root_cause().to_string().contains("the resource has changed"));
}

/// Middleware that adds a query and a token after an attempt that ends with `status`.
fn moving_after(status: Option<u16>, url: &str) -> RetryMiddleware {
    let uri: http::Uri = format!("{url}?v=2").parse().unwrap();
    RetryMiddleware::new().before_retry(move |mut next| {
        if next.last_status.map(u16::from) == status {
            next.uri = uri.clone();
            next.headers.insert("token", http::HeaderValue::from_static("new"));
        }
        std::future::ready(Ok(next))
    })
}

#[tokio::test]
async fn a_server_may_send_a_shorter_range() {
    let capped = Serving { range: |first, last| Some((first, last.min(first + 99))), ..WHOLE };
    assert_eq!(outcome(&[cut_after(500), capped]).await, (None, 6));
}

#[tokio::test]
async fn only_a_strong_validator_lets_it_resume() {
    macro_rules! modified_at {
        ($time:literal $(, $more:literal)?) => {
            concat!("date: Mon, 01 Jan 2024 12:00:00 GMT\r\nlast-modified: Mon, 01 Jan 2024 ", $time, " GMT\r\n" $(, $more)?)
        };
    }
    for (headers, resumes) in [
        ("", false),
        ("etag: W/\"v1\"\r\n", false),
        (modified_at!("11:59:00"), true),
        (modified_at!("11:59:59"), false),
        (modified_at!("11:00:00", "etag: W/\"v1\"\r\n"), false),
    ] {
        let script = [Serving { headers, ..cut_after(10) }, Serving { headers, ..WHOLE }];
        let (error, requests) = outcome(&script).await;
        assert_eq!((error.is_none(), requests), (resumes, 1 + usize::from(resumes)), "{headers}");
    }
}

#[tokio::test]
async fn a_download_that_cannot_resume_says_why() {
    let server = Server::start(LENGTH, [Serving { headers: "", ..cut_after(10) }]);
    let error = read(&client(RetryMiddleware::new()), &server.url).await.unwrap_err();
    assert!(format!("{error:#}").contains("strong `ETag`"), "{error:#}");
    assert_eq!(semantic_retry::Classify::property(&error, "error-type"), Some("transient".into()));
}

#[tokio::test]
async fn a_range_of_the_callers_own_is_resumed_inside_that_range() {
    let server = Server::start(LENGTH, [cut_after(10), WHOLE]);
    let request = client(RetryMiddleware::new()).get(&server.url).header("range", "bytes=100-199");
    let response = quickly(request.send_resumable()).await.unwrap();
    assert_eq!(response.bytes().await.unwrap(), content(100, 100));
}

#[tokio::test]
async fn a_body_that_was_decompressed_is_not_resumed() {
    let mut zipped = GzEncoder::new(vec![], Compression::none());
    zipped.write_all(content(0, LENGTH)).unwrap();
    let (zipped, (listener, address)) = (zipped.finish().unwrap(), listen().await);
    let request = client(RetryMiddleware::new()).get(format!("http://{address}/"));
    let serve = async {
        let (mut socket, length) = (listener.accept().await.unwrap().0, zipped.len());
        assert!(socket.read(&mut [0; 1024]).await.unwrap() > 0);
        let head = format!(
            "HTTP/1.1 200 OK\r\netag: \"v1\"\r\ncontent-encoding: gzip\r\ncontent-length: {length}\r\n\r\n"
        );
        socket.write_all(&[head.as_bytes(), &zipped[..500]].concat()).await.unwrap();
    };
    let (response, ()) = tokio::join!(quickly(request.send_resumable()), serve);
    tokio::select! {
        body = response.unwrap().bytes() => assert!(body.is_err()),
        _ = listener.accept() => panic!("it asked for a range of compressed bytes"),
    }
}

#[tokio::test]
async fn a_rerun_function_starts_a_changed_download_afresh() {
    #[retry(policy = "periodic(1s).only_when(transient).max_retries(1)", rerun)]
    async fn fetch(client: &ClientWithMiddleware, url: &str) -> anyhow::Result<()> {
        read(client, url).await
    }
    let server = Server::start(LENGTH, [cut_after(10), CHANGED]);
    quickly(fetch(&client(RetryMiddleware::new()), &server.url)).await.unwrap();
    assert!(!server.heads.all()[2].contains("range"));
}

#[tokio::test]
async fn without_the_middleware_or_for_a_post_it_is_a_plain_send() {
    let server = Server::start(LENGTH, [cut_after(10)]);
    let bare = ClientBuilder::new(plain_client()).build();
    for request in [bare.get(&server.url), client(RetryMiddleware::new()).post(&server.url)] {
        request.send_resumable().await.unwrap().bytes().await.unwrap_err();
    }
    assert_eq!(server.heads.count(), 2);
}

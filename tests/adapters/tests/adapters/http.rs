//! The reqwest middleware, and through it what the HTTP adapters share.

use crate::support::*;
use http::{Extensions, HeaderValue, Method};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Middleware, Next};
use semantic_retry::{
    Idempotent, Reason,
    reqwest::{CheckStatus, RetryMiddleware},
    retry,
};
use semantic_retry_adapter_tests::{
    Log,
    http::{Reply, Server, reply, silence},
    listen,
    raw::{self, Act},
    refusing,
};
use std::time::{Duration, SystemTime};

const SECOND: Duration = Duration::from_secs(1);

/// The one wait of a GET that is first answered with `first`.
async fn wait_after(first: Reply) -> Duration {
    let server = Server::start([first, reply(200)]).await;
    let send = client(RetryMiddleware::new()).get(server.url("/")).send();
    let (response, waits) = with_waits(under("periodic(10ms).max_retries(1)", send)).await;
    assert_eq!(response.unwrap().status(), 200);
    assert_eq!(waits.len(), 1);
    waits[0]
}

#[tokio::test]
async fn a_retry_is_the_same_request() {
    let server = Server::start([reply(503), reply(502), reply(200)]).await;
    let mut secret = HeaderValue::from_bytes(b"caf\xe9: \tx").unwrap();
    secret.set_sensitive(true);
    let request = client(RetryMiddleware::new())
        .put(server.url("/a?b=c"))
        .header("x-many", "1")
        .header("x-secret", secret)
        .header("x-many", "2")
        .header("x-empty", "")
        .body("payload");
    let response = quickly(request.send()).await.unwrap();
    assert_eq!(response.text().await.unwrap(), "reply 2");
    let seen = server.seen.all();
    assert_eq!(seen[0].body, "payload");
    assert_eq!(seen[0].headers.get_all("x-many").iter().count(), 2);
    assert_eq!([&seen[1], &seen[2]], [&seen[0]; 2]);
}

#[tokio::test]
async fn giving_up_returns_the_last_response() {
    let server = Server::start([reply(503).with("x-why", "down")]).await;
    let (client, events) = observed_client();
    let (response, waits) = with_waits(client.get(server.url("/")).send()).await;
    let response = response.unwrap();
    assert_eq!(response.headers()["x-why"], "down");
    assert_eq!(response.text().await.unwrap(), "reply 3");
    assert_eq!((waits.len(), events.reason()), (3, Reason::Exhausted));
    assert_eq!(events.last().rule(), Some("default"));
}

#[tokio::test]
async fn giving_up_returns_reqwests_own_error() {
    let (_socket, address) = refusing();
    let (client, events) = observed_client();
    let error = quickly(client.get(format!("http://{address}/")).send()).await.unwrap_err();
    assert!(matches!(error, reqwest_middleware::Error::Reqwest(error) if error.is_connect()));
    assert_eq!(events.last().attempt(), 4);
}

#[tokio::test]
async fn other_statuses_go_only_to_rules_that_ask() {
    for status in [400, 401, 404, 500, 501] {
        let server = Server::start([reply(status)]).await;
        let client = client(RetryMiddleware::new());
        under("immediate().max_retries(2)", client.get(server.url("/")).send()).await.unwrap();
        assert_eq!(server.seen.count(), 1, "{status}");
        let asks = format!("immediate().only_when(status_code == {status}).max_retries(2)");
        under(&asks, client.get(server.url("/")).send()).await.unwrap();
        assert_eq!(server.seen.count(), 4, "{status}");
    }
}

#[tokio::test]
async fn rules_see_the_requests_properties() {
    let server = Server::start([reply(503)]).await;
    let client = client(RetryMiddleware::new().with_property("tenant", "acme"));
    let policy = format!(
        "immediate().max_retries(1).only_when(verb == DELETE && uri_scheme == http && uri_port == {}
         && uri_host == '127.0.0.1' && uri_path == '/a' && noun_uri.contains('?b')
         && error_type == 'http-status' && prop('tenant') == acme)",
        server.address.port()
    );
    under(&policy, client.delete(server.url("/a?b")).send()).await.unwrap();
    assert_eq!(server.seen.count(), 2);
    under(&policy, client.delete(server.url("/other?b")).send()).await.unwrap();
    assert_eq!(server.seen.count(), 3);
}

#[tokio::test]
async fn an_override_governs_the_requests_inside_it() {
    #[retry(policy = "periodic(7s).max_retries(5)")]
    async fn fetch(client: &ClientWithMiddleware, url: String) -> u16 {
        client.get(url).send().await.unwrap().status().as_u16()
    }
    let server = Server::start([reply(503)]).await;
    let (status, waits) = with_waits(fetch(&client(RetryMiddleware::new()), server.url("/"))).await;
    assert_eq!((status, waits), (503, vec![7 * SECOND; 5]));
}

#[tokio::test]
async fn nested_retries_add_up_until_the_host_answers() {
    #[retry(policy = "immediate().max_retries(3)", rerun)]
    async fn fetch(client: &ClientWithMiddleware, url: &str) -> anyhow::Result<()> {
        client.get(url).send().await?.check_status()?;
        anyhow::bail!("again")
    }
    let client = client(RetryMiddleware::new());
    let down = Server::start([reply(503)]).await;
    quickly(fetch(&client, &down.url("/"))).await.unwrap_err();
    assert_eq!(down.seen.count(), 4 + 3);

    let once_up = Server::start([503, 503, 503, 503, 200, 503].map(reply)).await;
    quickly(fetch(&client, &once_up.url("/"))).await.unwrap_err();
    assert_eq!(once_up.seen.count(), 4 + 1 + 4 + 1);
}

#[tokio::test]
async fn retry_after_in_seconds_is_waited_for() {
    let wait = wait_after(reply(429).with("retry-after", "3")).await;
    assert!((3 * SECOND..=SECOND.mul_f64(3.6)).contains(&wait), "{wait:?}");
}

#[tokio::test]
async fn a_hint_may_have_a_fraction_or_be_in_milliseconds() {
    for first in [
        reply(429).with("retry-after", "1.5"),
        reply(429).with("retry-after-ms", "1500"),
        reply(429).with("retry-after-ms", "1500.25"),
        reply(429).with("retry-after-ms", "1500").with("retry-after", "2"),
        reply(429).with("retry-after-ms", "-1").with("retry-after", "1.5"),
    ] {
        let wait = wait_after(first.clone()).await;
        assert!((1500..=1801).contains(&wait.as_millis()), "{first:?}: {wait:?}");
    }
}

#[tokio::test]
async fn retry_after_in_each_form_of_date_counts_from_the_servers_clock() {
    for date in [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
    ] {
        let first = reply(429).with("date", "Sun, 06 Nov 1994 08:49:07 GMT");
        let wait = wait_after(first.with("retry-after", date)).await;
        assert!((30 * SECOND..=36 * SECOND).contains(&wait), "{date}: {wait:?}");
    }
}

#[tokio::test]
async fn a_date_counts_from_our_clock_if_the_server_gives_none() {
    let date = httpdate::fmt_http_date(SystemTime::now() + 30 * SECOND);
    let wait = wait_after(reply(503).with("date", "unknown").with("retry-after", date)).await;
    assert!((20 * SECOND..=36 * SECOND).contains(&wait), "{wait:?}");
}

#[tokio::test]
async fn a_past_or_malformed_retry_after_leaves_the_policys_wait() {
    for value in
        ["Sun, 06 Nov 1994 08:49:37 GMT", "1.2.3", ".", "1e3", "inf", "soon", "-3", "+3", ""]
    {
        let wait = wait_after(reply(429).with("retry-after", value)).await;
        assert_eq!(wait, Duration::from_millis(10), "{value}");
    }
}

#[tokio::test]
async fn a_huge_retry_after_gives_up_at_once() {
    for value in ["9999999999", "99999999999999999999999999999"] {
        let server = Server::start([reply(429).with("retry-after", value), reply(200)]).await;
        let (client, events) = observed_client();
        let (response, waits) = with_waits(client.get(server.url("/")).send()).await;
        assert_eq!(response.unwrap().headers()["retry-after"], value);
        assert_eq!((waits, events.reason()), (vec![], Reason::Hint));
    }
}

#[tokio::test]
async fn hints_can_be_allowed_longer_or_ignored() {
    let server = Server::start([reply(429).with("retry-after", "90")]).await;
    let patient = client(RetryMiddleware::new().max_hint(100 * SECOND));
    assert!(with_waits(patient.get(server.url("/")).send()).await.1[0] >= 90 * SECOND);
    let deaf = client(RetryMiddleware::new().ignore_hints());
    assert!(with_waits(deaf.get(server.url("/")).send()).await.1[0] < SECOND);
}

#[tokio::test]
async fn a_post_is_retried_only_when_it_is_safe() {
    type Mark = fn(reqwest_middleware::RequestBuilder) -> reqwest_middleware::RequestBuilder;
    let cases: [(Method, u16, Mark, usize); 8] = [
        (Method::POST, 503, |it| it, 1),
        (Method::PATCH, 504, |it| it, 1),
        (Method::POST, 503, |it| it.header("Idempotency-Key", ""), 1),
        (Method::POST, 503, |it| it.header("Idempotency-Key", "k1"), 2),
        (Method::POST, 503, |it| it.with_extension(Idempotent), 2),
        (Method::POST, 429, |it| it, 2),
        (Method::POST, 408, |it| it, 2),
        (Method::DELETE, 503, |it| it, 2),
    ];
    for (case, (method, status, mark, calls)) in cases.into_iter().enumerate() {
        let server = Server::start([reply(status).with("retry-after", "1"), reply(200)]).await;
        let (client, events) = observed_client();
        quickly(mark(client.request(method, server.url("/")).body("x")).send()).await.unwrap();
        assert_eq!(server.seen.count(), calls, "case {case}");
        assert_eq!(events.last().reason(), (calls == 1).then_some(&Reason::NotReplaySafe));
    }
}

/// Other threads' wake-ups, new connections and pooled ones must not pass for redirects.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn rate_limited_posts_are_retried_under_load() {
    let server = Server::start([reply(429)]).await;
    let client = client(RetryMiddleware::new().without_budget());
    let posts = (0..100).map(|_| {
        let send = client.post(server.url("/")).body("x").send();
        tokio::spawn(under("immediate().max_retries(3)", send))
    });
    for post in posts.collect::<Vec<_>>() {
        post.await.unwrap().unwrap();
    }
    assert_eq!(server.seen.count(), 400);
}

#[tokio::test]
async fn a_refused_post_is_retried() {
    let (_socket, address) = refusing();
    let (client, events) = observed_client();
    quickly(client.post(format!("http://{address}/")).body("x").send()).await.unwrap_err();
    assert_eq!((events.last().attempt(), events.reason()), (4, Reason::Exhausted));
}

#[tokio::test]
async fn a_post_is_not_retried_for_what_follows_a_redirect() {
    let (_socket, refused) = refusing();
    for location in [format!("http://{refused}/"), "/receipt".into(), "/orders".into()] {
        for status in [302, 303, 307] {
            let script = [reply(status).with("location", &location), reply(429)];
            let server = Server::start(script).await;
            let (client, events) = observed_client();
            let _ = quickly(client.post(server.url("/orders")).body("x").send()).await;
            assert_eq!(events.reason(), Reason::NotReplaySafe, "{status} {location}");
            assert_eq!(events.0.count(), 1);
        }
    }
}

#[tokio::test]
async fn a_redirected_get_starts_again_from_its_own_url() {
    let server = Server::start([reply(302).with("location", "/b"), reply(503), reply(200)]).await;
    quickly(client(RetryMiddleware::new()).get(server.url("/a")).send()).await.unwrap();
    let paths: Vec<_> = server.seen.all().iter().map(|seen| seen.uri.to_string()).collect();
    assert_eq!(paths, ["/a", "/b", "/a"]);
}

#[tokio::test]
async fn a_broken_connection_is_retried_for_a_get_and_not_for_a_post() {
    const SCRIPTS: [&[Act]; 3] = [
        &[Act::Reset, raw::OK],
        &[Act::SendAndClose(""), raw::OK],
        &[Act::SendAndClose("HTTP/1.1 200 OK\r\ncontent-le"), raw::OK],
    ];
    for script in SCRIPTS {
        let (client, events) = observed_client();
        let server = raw::Server::start(script).await;
        assert_eq!(quickly(client.get(&server.url).send()).await.unwrap().status(), 200);
        let server = raw::Server::start(script).await;
        quickly(client.post(&server.url).send()).await.unwrap_err();
        assert_eq!((server.heads.count(), events.reason()), (1, Reason::NotReplaySafe));
    }
}

#[tokio::test]
async fn a_response_that_is_not_http_is_not_retried() {
    let server = raw::Server::start(&[Act::SendAndStall("SSH-2.0\r\n\r\n"), raw::OK]).await;
    let (client, events) = observed_client();
    quickly(client.get(&server.url).send()).await.unwrap_err();
    assert_eq!(events.reason(), Reason::Filtered);
}

#[tokio::test]
async fn a_body_that_is_cut_short_is_for_rerun_to_retry() {
    #[retry(policy = "immediate().only_when(transient).max_retries(1)", rerun)]
    async fn download(client: &ClientWithMiddleware, url: &str) -> anyhow::Result<String> {
        Ok(client.get(url).send().await?.text().await?)
    }
    const HALF: Act = Act::SendAndClose("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf");
    let server = raw::Server::start(&[HALF, raw::OK]).await;
    let (client, events) = observed_client();
    assert_eq!(download(&client, &server.url).await.unwrap(), "ok");
    assert_eq!(events.0.count(), 0);
}

#[tokio::test]
async fn a_requests_timeout_holds_for_each_attempt() {
    let server = Server::start([silence()]).await;
    let (client, events) = observed_client();
    for (method, reason) in
        [(Method::GET, Reason::Exhausted), (Method::POST, Reason::NotReplaySafe)]
    {
        let send = client.request(method, server.url("/")).timeout(SECOND / 20).send();
        assert!(quickly(send).await.unwrap_err().is_timeout());
        assert_eq!(events.reason(), reason);
    }
}

#[tokio::test]
async fn a_discarded_response_frees_its_connection_before_the_wait() {
    const ENDLESS: Act = Act::SendAndStall("HTTP/1.1 503 Busy\r\ncontent-length: 999\r\n\r\nsome");
    let server = raw::Server::start(&[ENDLESS]).await;
    let send = client(RetryMiddleware::new()).get(&server.url).send();
    tokio::select! {
        _ = under("periodic(1h).max_retries(1)", send) => panic!("the wait is an hour"),
        () = server.closed.reaches(1) => {}
    }
}

#[tokio::test]
async fn later_middleware_sees_each_attempt_with_its_secrets_still_marked() {
    struct Inspect(Log<bool>);
    #[async_trait::async_trait]
    impl Middleware for Inspect {
        async fn handle(
            &self,
            request: reqwest::Request,
            extensions: &mut Extensions,
            next: Next<'_>,
        ) -> reqwest_middleware::Result<reqwest::Response> {
            assert_eq!(extensions.get(), Some(&7_u8));
            self.0.push(request.headers()["authorization"].is_sensitive());
            next.run(request, extensions).await
        }
    }
    let (server, marks) = (Server::start([reply(503), reply(200)]).await, Log::default());
    let client = ClientBuilder::new(plain_client()).with(RetryMiddleware::new());
    let client = client.with(Inspect(marks.clone())).build();
    let request = client.get(server.url("/")).bearer_auth("token").with_extension(7_u8);
    quickly(request.send()).await.unwrap();
    assert_eq!(marks.all(), [true, true]);
}

#[tokio::test]
async fn a_post_whose_http2_stream_is_refused_is_retried() {
    let ((listener, address), streams) = (listen().await, Log::default());
    let log = streams.clone();
    tokio::spawn(async move {
        let mut connection =
            h2::server::handshake(listener.accept().await.unwrap().0).await.unwrap();
        while let Some(Ok((_, mut respond))) = connection.accept().await {
            log.push(());
            respond.send_reset(h2::Reason::REFUSED_STREAM);
        }
    });
    let client = reqwest::Client::builder().no_proxy().http2_prior_knowledge();
    let client = client.retry(reqwest::retry::never()).build().unwrap();
    let client = ClientBuilder::new(client).with(RetryMiddleware::new()).build();
    quickly(client.post(format!("http://{address}/")).send()).await.unwrap_err();
    assert_eq!(streams.count(), 4);
}

#[tokio::test]
async fn check_status_keeps_the_hint_for_rerun() {
    #[retry(policy = "periodic(10ms).only_when(transient).max_retries(3)", rerun)]
    async fn fetch(url: &str) -> Result<u16, Box<dyn std::error::Error + Send + Sync>> {
        Ok(plain_client().get(url).send().await?.check_status()?.status().as_u16())
    }
    let server = Server::start([reply(429).with("retry-after", "3"), reply(404)]).await;
    let (outcome, waits) = with_waits(fetch(&server.url("/"))).await;
    assert_eq!(outcome.unwrap_err().to_string(), "the server answered 404 Not Found");
    assert!(matches!(waits[..], [wait] if wait >= 3 * SECOND), "{waits:?}");
}

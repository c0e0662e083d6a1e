//! A client's own policy, its hooks, and the attempts on its responses.

use crate::support::*;
use http::Request;
use http_body_util::BodyExt;
use semantic_retry::{
    Attempts, Classify, Idempotent, NextAttempt, Permanent, Reason, ResponseView,
    reqwest::RetryMiddleware,
    retry_policy,
    tonic::RetryChannel,
    tower::{ErrorBodyLayer, RetryLayer},
};
use semantic_retry_adapter_tests::{
    Log, grpc,
    http::{Reply, Server, reply},
    raw::{self, Act},
};
use std::{error::Error, future::ready, time::Duration};
use tonic_health::pb::health_client::HealthClient;
use tower::{BoxError, Layer, ServiceExt};

#[derive(Classify)]
enum Meaning {
    #[classify(permanent)]
    NoQuota,
    #[classify(transient, no_effect)]
    Refused(#[classify(retry_after)] Option<Duration>),
    #[classify(transient)]
    Broken,
    Tagged(#[classify(prop = "tenant")] &'static str),
}

fn meaning(response: ResponseView<'_>) -> Option<Meaning> {
    match (response.status.as_u16(), response.body) {
        (_, b"no quota") => Some(Meaning::NoQuota),
        (401, _) => Some(Meaning::Refused(None)),
        (403, _) => Some(Meaning::Refused(Some(Duration::from_secs(20)))),
        (503, _) => Some(Meaning::Tagged("acme")),
        _ => response.headers.contains_key("x-failed").then_some(Meaning::Broken),
    }
}

fn hooked() -> RetryMiddleware {
    RetryMiddleware::new().read_error_bodies(8).classify(meaning)
}

/// The status, the attempts and the body of the last response.
async fn call(middleware: RetryMiddleware, method: &str, script: &[Reply]) -> (u16, u32, String) {
    let server = Server::start(script).await;
    let request = client(middleware).request(method.parse().unwrap(), server.url("/"));
    let response = request.send().await.unwrap();
    let Attempts(attempts) = *response.extensions().get().unwrap();
    assert_eq!(
        (attempts as usize, response.url().as_str()),
        (server.seen.count(), &*server.url("/"))
    );
    (response.status().as_u16(), attempts, response.text().await.unwrap())
}

#[tokio::test]
async fn each_client_has_its_own_default_which_rules_still_outrank() {
    let once = || RetryMiddleware::new().with_policy(retry_policy!(immediate().max_retries(1)));
    let often = RetryMiddleware::new().with_policy(retry_policy!(immediate().max_retries(6)));
    assert_eq!(call(once(), "GET", &[reply(503)]).await.1, 2);
    assert_eq!(call(often.clone(), "GET", &[reply(503)]).await.1, 7);
    assert_eq!(call(often, "GET", &[reply(404)]).await.1, 1);
    assert_eq!(quickly(call(RetryMiddleware::new(), "GET", &[reply(503)])).await.1, 4);
    assert_eq!(under("never()", call(once(), "GET", &[reply(503)])).await.1, 1);
}

#[test]
#[should_panic = "invalid"]
fn an_invalid_policy_is_refused_when_the_client_is_built() {
    let _ = RetryMiddleware::new()
        .with_policy(semantic_retry::Policy::exponential(Duration::from_secs(1), -1.0));
}

#[tokio::test]
async fn a_post_is_retried_only_by_a_client_that_assumes_it_idempotent() {
    let script = [reply(503), reply(200)];
    assert_eq!(
        quickly(call(RetryMiddleware::new().assume_idempotent(), "POST", &script)).await.0,
        200
    );
    assert_eq!(quickly(call(RetryMiddleware::new(), "POST", &script)).await.0, 503);
}

#[tokio::test]
async fn the_hook_says_what_is_permanent_transient_and_without_effect() {
    let run =
        async |method, first: Reply| quickly(call(hooked(), method, &[first, reply(200)])).await.1;
    assert_eq!(run("GET", reply(429).saying("no quota")).await, 1);
    assert_eq!(run("POST", reply(429)).await, 2);
    assert_eq!(run("POST", reply(401)).await, 2);
    assert_eq!(run("GET", reply(200).with("x-failed", "1")).await, 2);
    assert_eq!(run("POST", reply(200).with("x-failed", "1")).await, 1);
    assert_eq!(run("GET", reply(200).saying("no quota")).await, 1);
}

#[tokio::test]
async fn the_hook_adds_a_hint_and_properties_to_what_the_status_says() {
    let (_, waits) =
        with_waits(call(hooked(), "GET", &[reply(403).with("retry-after", "1"), reply(200)])).await;
    assert!((20..=24).contains(&waits[0].as_secs()), "{waits:?}");
    let policy = "immediate().only_when(prop('tenant') == 'acme' && error_type == 'http-status').max_retries(1)";
    assert_eq!(under(policy, call(hooked(), "GET", &[reply(503)])).await.1, 2);
}

#[tokio::test]
async fn no_hook_lets_a_post_be_repeated_after_a_redirect() {
    let script = [reply(303).with("location", "/next"), reply(401)];
    let server = Server::start(script).await;
    quickly(client(hooked()).post(server.url("/")).send()).await.unwrap();
    assert_eq!(server.seen.count(), 2);
}

#[tokio::test]
async fn the_caller_gets_the_whole_body_that_the_hook_looked_into() {
    let long = format!("no quota{}", "!".repeat(3 << 20));
    let script = [reply(429).saying(&long)];
    assert!(call(hooked(), "GET", &script).await == (429, 1, long.clone()));

    let server = Server::start(script).await;
    let service =
        (RetryLayer::new().classify(meaning), ErrorBodyLayer::new(8)).layer(hyper_client());
    let response =
        service.oneshot(Request::get(server.url("/")).body(String::new()).unwrap()).await.unwrap();
    assert_eq!(response.extensions().get(), Some(&Attempts(1)));
    assert!(response.into_body().collect().await.unwrap().to_bytes() == long);
}

#[tokio::test]
async fn an_error_body_that_stalls_or_breaks_does_not_stop_the_retry_and_still_fails_to_read() {
    const HALF: &str = "HTTP/1.1 502 No\r\ncontent-length: 9\r\n\r\nno";
    let server = raw::Server::start(&[Act::SendAndStall(HALF), Act::SendAndClose(HALF)]).await;
    let response = quickly(client(hooked()).get(&server.url).send()).await.unwrap();
    assert_eq!(server.heads.count(), 4);
    response.text().await.unwrap_err();
}

/// Sets a token after a 401, and logs what it is told.
fn refresh(
    log: &Log<(u32, Option<u16>)>,
) -> impl Fn(NextAttempt) -> std::future::Ready<Result<NextAttempt, BoxError>> + use<> {
    let log = log.clone();
    move |mut next| {
        log.push((next.number, next.last_status.map(|status| status.as_u16())));
        if next.last_status.is_some_and(|status| status == 401) {
            next.headers.insert("token", "new".parse().unwrap());
        }
        ready(Ok(next))
    }
}

#[tokio::test]
async fn later_attempts_keep_what_the_hook_before_a_retry_changed() {
    for through_tower in [false, true] {
        let (server, log) =
            (Server::start([reply(401), reply(429), reply(200)]).await, Log::default());
        let request = Request::post(server.url("/a?b=c"))
            .header("token", "old")
            .body("x".to_owned())
            .unwrap();
        if through_tower {
            let layer = RetryLayer::new().classify(meaning).before_retry(refresh(&log));
            quickly(layer.layer(hyper_client()).oneshot(request)).await.unwrap();
        } else {
            let client = client(hooked().before_retry(refresh(&log)));
            quickly(client.execute(request.try_into().unwrap())).await.unwrap();
        }
        assert_eq!(log.all(), [(2, Some(401)), (3, Some(429))]);
        let seen = server.seen.all();
        assert_eq!(
            Vec::from_iter(seen.iter().map(|it| &it.headers["token"])),
            ["old", "new", "new"]
        );
        assert!(seen.iter().all(|it| it.body == "x" && it.uri == "/a?b=c"));
    }
}

#[tokio::test]
async fn an_error_of_that_hook_ends_the_call_though_it_is_transient() {
    let fail = |_| ready(Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into()));
    let (server, events) = (Server::start([reply(503)]).await, Events::default());
    let client = client(RetryMiddleware::new().before_retry(fail).on_event(events.observer()));
    let error = quickly(client.get(server.url("/")).send()).await.unwrap_err();
    assert_eq!((error.to_string(), events.reason()), ("timed out".into(), Reason::Permanent));

    let service = RetryLayer::new().before_retry(fail).layer(hyper_client());
    let request = Request::get(server.url("/")).body(String::new()).unwrap();
    let error: Box<dyn Error> = quickly(service.oneshot(request)).await.unwrap_err();
    assert!(error.downcast_ref::<Permanent>().unwrap().get_ref().is::<std::io::Error>());
    assert_eq!(server.seen.count(), 2);
}

#[tokio::test]
async fn the_hook_cannot_take_a_request_and_its_keys_to_another_server() {
    let (first, other) = (Server::start([reply(429)]).await, Server::start([reply(200)]).await);
    let elsewhere: http::Uri = other.url("/").parse().unwrap();
    let client = client(RetryMiddleware::new().before_retry(move |mut next| {
        next.uri = elsewhere.clone();
        ready(Ok(next))
    }));
    let error = quickly(client.get(first.url("/")).send()).await.unwrap_err();
    assert!(error.to_string().contains("another server"), "{error}");
    assert_eq!((first.seen.count(), other.seen.count()), (1, 0));
}

#[tokio::test]
async fn check_status_keeps_the_hooks_word_that_a_failure_is_permanent() {
    use semantic_retry::reqwest::CheckStatus;
    for (body, is_permanent) in [("no quota", true), ("busy", false)] {
        let server = Server::start([reply(429).saying(body)]).await;
        let client = client(hooked().with_policy(retry_policy!(never())));
        let error = client.get(server.url("/")).send().await.unwrap().check_status().unwrap_err();
        assert_eq!(anyhow::Error::from(error).is_permanent(), is_permanent);
    }
}

#[tokio::test]
async fn a_grpc_channel_has_the_same_options() {
    let script = [grpc::Answer::Fail(tonic::Code::Unauthenticated), grpc::Answer::Serving];
    let server = grpc::Server::start(script).await;
    let channel = RetryChannel::new(server.endpoint.connect_lazy(), server.endpoint.uri())
        .with_policy(retry_policy!(immediate().max_retries(1)))
        .assume_idempotent()
        .classify(|it| (it.headers.get("grpc-status")? == "16").then_some(Meaning::Broken))
        .before_retry(|mut next| async {
            next.headers.insert("token", "new".parse()?);
            Ok(next)
        });
    let response = HealthClient::new(channel).check(about("")).await.unwrap();
    assert_eq!(response.extensions().get(), Some(&Attempts(2)));
    assert_eq!(server.seen.all()[1].0.get("token").unwrap(), "new");
}

#[tokio::test]
async fn a_409_is_retried_only_after_an_earlier_attempt_with_the_same_key() {
    let status = async |header, script: &[Reply]| {
        let server = Server::start(script).await;
        let request = client(RetryMiddleware::new()).put(server.url("/")).header(header, "1");
        quickly(request.send()).await.unwrap().status()
    };
    let script = [reply(504), reply(409), reply(200)];
    assert_eq!(status("idempotency-key", &script).await, 200);
    assert_eq!(status("idempotency-key", &script[1..]).await, 409);
    assert_eq!(status("idempotency-key", &[reply(429), reply(409), reply(200)]).await, 409);
    assert_eq!(status("x-other", &script).await, 409);
}

#[tokio::test]
async fn a_421_or_a_425_shows_that_a_post_had_no_effect() {
    for (status, attempts) in [(421, 2), (425, 2), (422, 1)] {
        let (policy, script) =
            ("immediate().only_when(status_code >= 400).max_retries(1)", [reply(status)]);
        assert_eq!(under(policy, call(RetryMiddleware::new(), "POST", &script)).await.1, attempts);
    }
}

#[tokio::test]
async fn the_mark_of_an_http_request_survives_its_conversion_for_reqwest() {
    let server = Server::start([reply(503), reply(200)]).await;
    let request = Request::post(server.url("/")).extension(Idempotent).body("").unwrap();
    let response =
        quickly(client(RetryMiddleware::new()).execute(request.try_into().unwrap())).await;
    assert_eq!(response.unwrap().status(), 200);
}

/// Follows a redirect without the wake-up by which tower-http shows one.
struct QuietRedirect;

#[async_trait::async_trait]
impl reqwest_middleware::Middleware for QuietRedirect {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut http::Extensions,
        next: reqwest_middleware::Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        let first = next.clone().run(request, extensions).await?;
        let second = reqwest::Request::new(http::Method::GET, first.url().join("/result").unwrap());
        next.run(second, extensions).await
    }
}

#[tokio::test]
async fn a_response_from_another_url_shows_a_redirect_by_itself() {
    let server = Server::start([reply(202), reply(429)]).await;
    let client = reqwest_middleware::ClientBuilder::new(plain_client());
    let client = client.with(RetryMiddleware::new()).with(QuietRedirect).build();
    assert_eq!(quickly(client.post(server.url("/")).send()).await.unwrap().status(), 429);
    assert_eq!(server.seen.count(), 2);
}

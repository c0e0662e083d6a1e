//! The tonic channel.

use crate::support::*;
use futures_util::{StreamExt, stream};
use semantic_retry::{Classify, Idempotent, Reason, tonic::RetryChannel};
use semantic_retry_adapter_tests::{
    grpc::{Answer::*, Server},
    http::{self as plain, reply},
    listen, refusing,
};
use std::time::Duration;
use tonic::{Code, Request, client::Grpc, transport::Endpoint};
use tonic_health::pb::{HealthCheckResponse, health_client::HealthClient};

fn channel(endpoint: &Endpoint) -> (RetryChannel, Events) {
    let events = Events::default();
    (RetryChannel::new(endpoint.connect_lazy(), endpoint.uri()).on_event(events.observer()), events)
}

fn idempotent(endpoint: &Endpoint) -> (HealthClient<RetryChannel>, Events) {
    let (channel, events) = channel(endpoint);
    (HealthClient::new(channel.idempotent("grpc.health.v1.Health")), events)
}

fn header(server: &Server, name: &str) -> Vec<Option<String>> {
    let seen = server.seen.all();
    seen.iter().map(|(it, _)| Some(it.get(name)?.to_str().unwrap().to_owned())).collect()
}

#[tokio::test]
async fn unavailable_then_ok_succeeds_and_counts_its_attempts() {
    let server = Server::start([Fail(Code::Unavailable), Fail(Code::Unavailable), Serving]).await;
    let (mut client, events) = idempotent(&server.endpoint);
    quickly(client.check(about("db"))).await.unwrap();
    assert!(server.seen.all().iter().all(|(_, service)| service == "db"));
    let counts = header(&server, "grpc-previous-rpc-attempts");
    assert_eq!(counts, [None, Some("1".into()), Some("2".into())]);
    let event = events.last();
    assert_eq!((event.function(), event.grpc_code()), (Some(CHECK), Some("UNAVAILABLE")));
    assert_eq!(event.host(), Some("127.0.0.1"));
}

#[tokio::test]
async fn giving_up_returns_the_last_status() {
    let server = Server::start([Fail(Code::Unavailable)]).await;
    let status = quickly(idempotent(&server.endpoint).0.check(about(""))).await.unwrap_err();
    assert_eq!((status.code(), status.message()), (Code::Unavailable, "answer 3"));
}

#[tokio::test]
async fn only_a_declared_method_is_retried() {
    type Declare = fn(RetryChannel) -> RetryChannel;
    let cases: [(Declare, bool, usize); 6] = [
        (|it| it, false, 1),
        (|it| it.idempotent("grpc.health.v1.Health/Watch"), false, 1),
        (|it| it.idempotent("grpc.health"), false, 1),
        (|it| it.idempotent("/grpc.health.v1.Health/Check"), false, 2),
        (|it| it.read_only(CHECK), false, 2),
        (|it| it, true, 2),
    ];
    for (case, (declare, is_marked, calls)) in cases.into_iter().enumerate() {
        let server = Server::start([PushBack("1"), Serving]).await;
        let mut request = Request::new(about(""));
        if is_marked {
            request.extensions_mut().insert(Idempotent);
        }
        let mut client = HealthClient::new(declare(channel(&server.endpoint).0));
        assert_eq!(quickly(client.check(request)).await.is_ok(), calls == 2, "case {case}");
        assert_eq!(server.seen.count(), calls, "case {case}");
    }
}

#[tokio::test]
async fn a_call_that_never_connected_is_retried_undeclared() {
    let (_socket, address) = refusing();
    let (channel, events) = channel(&Endpoint::from_shared(format!("http://{address}")).unwrap());
    let status = quickly(HealthClient::new(channel).check(about(""))).await.unwrap_err();
    assert_eq!(status.code(), Code::Unavailable);
    assert_eq!((events.last().attempt(), events.last().grpc_code()), (4, Some("UNAVAILABLE")));
}

#[tokio::test]
async fn a_connection_that_dies_under_a_call_is_retried_only_if_declared() {
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            h2::server::handshake(socket).await.unwrap().accept().await;
        }
    });
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    let (mut client, events) = idempotent(&endpoint);
    quickly(client.check(about(""))).await.unwrap_err();
    assert_eq!(events.reason(), Reason::Exhausted);
    let (channel, events) = channel(&endpoint);
    quickly(HealthClient::new(channel).check(about(""))).await.unwrap_err();
    assert_eq!((events.0.count(), events.reason()), (1, Reason::NotReplaySafe));
}

#[tokio::test]
async fn other_codes_go_only_to_rules_that_ask() {
    let server = Server::start([Fail(Code::Aborted)]).await;
    let (mut client, _) = idempotent(&server.endpoint);
    under("immediate().max_retries(2)", client.check(about(""))).await.unwrap_err();
    assert_eq!(server.seen.count(), 1);
    let asks = format!(
        "immediate().only_when(grpc_code == ABORTED && function == '{CHECK}').max_retries(2)"
    );
    under(&asks, client.check(about(""))).await.unwrap_err();
    assert_eq!(server.seen.count(), 4);
}

#[tokio::test]
async fn pushback_is_waited_for() {
    let server = Server::start([PushBack("2500"), Serving]).await;
    let (outcome, waits) = with_waits(idempotent(&server.endpoint).0.check(about(""))).await;
    outcome.unwrap();
    assert!((2500..=3000).contains(&waits[0].as_millis()), "{waits:?}");
}

#[tokio::test]
async fn retry_info_is_waited_for_unless_there_is_a_pushback() {
    for (pushback, millis) in [(None, 2000), (Some("700"), 700), (Some("9000"), 9000)] {
        let answer = RetryInfo(Duration::from_secs(2), pushback);
        let server = Server::start([answer, answer, Serving]).await;
        let mut bare = HealthClient::new(server.endpoint.connect_lazy());
        let status = bare.check(about("")).await.unwrap_err();
        assert_eq!(status.retry_hint(), Some(Duration::from_millis(millis)));

        let (outcome, waits) = with_waits(idempotent(&server.endpoint).0.check(about(""))).await;
        outcome.unwrap();
        assert!((millis..=millis * 6 / 5).contains(&(waits[0].as_millis() as u64)), "{waits:?}");
    }
}

#[test]
fn unreadable_details_are_no_hint() {
    let status = tonic::Status::with_details(Code::Unavailable, "", vec![0xff; 9].into());
    assert_eq!(status.retry_hint(), None);
}

#[test]
fn a_negative_retry_info_is_no_hint() {
    let field = |tag: u8, bytes: &[u8]| [&[tag << 3 | 2, bytes.len() as u8], bytes].concat();
    let hint = |seconds: &[u8]| {
        let name = field(1, b"type.googleapis.com/google.rpc.RetryInfo");
        let details = field(3, &[name, field(2, &field(1, &[&[8], seconds].concat()))].concat());
        tonic::Status::with_details(Code::Unavailable, "", details.into()).retry_hint()
    };
    assert_eq!(hint(&[7]), Some(Duration::from_secs(7)));
    let most_negative = [&[0x80; 9][..], &[1]].concat();
    assert_eq!(hint(&most_negative), None);
}

#[tokio::test]
async fn a_negative_or_unreadable_pushback_stops() {
    for pushback in ["-1", "soon", "0.5", ""] {
        let server = Server::start([PushBack(pushback), Serving]).await;
        let (channel, events) = channel(&server.endpoint);
        let mut client = HealthClient::new(channel.idempotent(CHECK).max_hint(Duration::MAX));
        let status = quickly(client.check(about(""))).await.unwrap_err();
        assert_eq!((status.message(), events.reason()), ("answer 0", Reason::Hint));
    }
}

#[tokio::test]
async fn the_timeout_covers_all_attempts() {
    let server = Server::start([Fail(Code::Unavailable)]).await;
    let (mut client, events) = idempotent(&server.endpoint);
    let mut request = Request::new(about(""));
    request.set_timeout(Duration::from_secs(150));
    let status = quickly(under("periodic(60s).max_retries(9)", client.check(request))).await;
    assert_eq!(
        (status.unwrap_err().code(), events.reason()),
        (Code::Unavailable, Reason::Deadline)
    );
    let timeouts: Vec<_> = header(&server, "grpc-timeout").into_iter().flatten().collect();
    assert_eq!(timeouts, ["150000m", "90000000u", "30000000u"]);
}

#[tokio::test]
async fn a_retry_that_waits_for_the_channel_ends_with_the_timeout() {
    use tower::ServiceExt;
    let mut attempts = 0;
    let stuck_after_one = tower::service_fn(move |request: http::Request<tonic::body::Body>| {
        attempts += u32::from(request.headers().contains_key("grpc-previous-rpc-attempts"));
        let unavailable = tonic::Status::unavailable("").into_http::<tonic::body::Body>();
        let is_retry = attempts > 0;
        async move {
            if is_retry {
                std::future::pending().await
            } else {
                Ok::<_, tower::BoxError>(unavailable)
            }
        }
    });
    let uri = "http://127.0.0.1".parse().unwrap();
    let channel = RetryChannel::new(stuck_after_one, &uri).idempotent("a.B");
    let request = http::Request::post("/a.B/C").header("grpc-timeout", "300m");
    let call = channel.oneshot(request.body(tonic::body::Body::empty()).unwrap());
    let error = under("immediate().max_retries(1)", call).await.unwrap_err();
    assert!(error.source().unwrap().is::<tonic::TimeoutExpired>(), "{error:?}");
}

#[tokio::test]
async fn a_call_that_times_out_is_not_made_again() {
    let server = Server::start([Silence]).await;
    let (mut client, events) = idempotent(&server.endpoint);
    let mut request = Request::new(about(""));
    request.set_timeout(Duration::from_millis(50));
    under("immediate().max_retries(9)", client.check(request)).await.unwrap_err();
    assert!(events.0.all().iter().all(|event| event.wait().is_none()));
    assert_eq!(events.0.count(), 1);
}

#[tokio::test]
async fn nothing_is_retried_after_response_headers() {
    let server = Server::start([Fail(Code::Unavailable), Serving]).await;
    let (mut client, events) = idempotent(&server.endpoint);
    let mut stream = quickly(client.watch(about(""))).await.unwrap().into_inner();
    assert_eq!(stream.message().await.unwrap_err().code(), Code::Unavailable);
    assert_eq!((server.seen.count(), events.0.count()), (1, 0));
}

#[tokio::test]
async fn a_single_message_is_replayed_whatever_its_size() {
    let server = Server::start([Fail(Code::Unavailable), Serving]).await;
    let (mut client, _) = idempotent(&server.endpoint);
    quickly(client.check(about(&"x".repeat(2 << 20)))).await.unwrap();
    assert_eq!(Vec::from_iter(server.seen.all().iter().map(|seen| seen.1.len())), [2 << 20; 2]);
}

#[tokio::test]
async fn a_client_stream_is_replayed_after_a_proxys_503() {
    let server = plain::Server::start([reply(503), reply(404)]).await;
    let (channel, _) = channel(&Endpoint::from_shared(server.url("")).unwrap());
    let mut client = Grpc::new(channel.idempotent("log.Log/Append"));
    let messages = stream::iter(["one", "two"]).then(|text| async {
        tokio::task::yield_now().await;
        about(text)
    });
    client.ready().await.unwrap();
    let codec = tonic_prost::ProstCodec::<_, HealthCheckResponse>::default();
    let path = "/log.Log/Append".parse().unwrap();
    quickly(client.client_streaming(Request::new(messages), path, codec)).await.unwrap_err();
    let bodies: Vec<_> = server.seen.all().into_iter().map(|seen| seen.body).collect();
    assert_eq!(bodies, [&b"\0\0\0\0\x05\n\x03one\0\0\0\0\x05\n\x03two"[..]; 2]);
}

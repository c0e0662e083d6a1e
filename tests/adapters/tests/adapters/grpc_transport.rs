//! gRPC calls whose connection closes, hangs or resets them.

use crate::support::*;
use bytes::Bytes;
use futures_util::future::join_all;
use h2::server::SendResponse;
use semantic_retry::{Classify, Reason, tonic::RetryChannel};
use semantic_retry_adapter_tests::{
    Log,
    grpc::{Answer, Server},
    listen,
};
use std::{collections::BTreeSet, future::pending, io, time::Duration};
use tokio::{net::TcpStream, time::timeout};
use tonic::{
    Code, Request, Status,
    transport::{self, Channel, Endpoint},
};
use tonic_health::pb::health_client::HealthClient;

/// Far longer than any call here should take.
const HUNG: Duration = Duration::from_secs(20);

fn client(channel: Channel, is_idempotent: bool) -> (HealthClient<RetryChannel>, Events) {
    let events = Events::default();
    let channel = RetryChannel::new(channel, &"http://127.0.0.1".parse().unwrap());
    let channel = channel.on_event(events.observer());
    (HealthClient::new(if is_idempotent { channel.idempotent(CHECK) } else { channel }), events)
}

/// An HTTP/2 server that does this to each call. Gives a log of the calls too.
async fn serve(
    answer: impl Fn(&mut SendResponse<Bytes>) + Copy + Send + 'static,
) -> (Endpoint, Log<()>) {
    let ((listener, address), calls) = (listen().await, Log::default());
    let log = calls.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let log = log.clone();
            tokio::spawn(async move {
                let mut connection = h2::server::handshake(socket).await.unwrap();
                let mut open = Vec::new();
                while let Some(Ok((request, mut response))) = connection.accept().await {
                    log.push(());
                    answer(&mut response);
                    open.push((request, response));
                }
            });
        }
    });
    (Endpoint::from_shared(format!("http://{address}")).unwrap(), calls)
}

/// Makes about `count` undeclared calls from 16 tasks. Checks that none ran twice, and gives the
/// failures.
async fn call_an_ageing_server(count: usize) -> Vec<Status> {
    let ageing = transport::Server::builder().max_connection_age(Duration::from_millis(30));
    let server = Server::start_with(ageing, [Answer::Serving]).await;
    let (calls, failures) = (Log::default(), Log::default());
    let channel = RetryChannel::new(server.endpoint.connect_lazy(), server.endpoint.uri());
    let channel = channel.without_budget();
    let callers = (0..16).map(|_| {
        let mut client = HealthClient::new(channel.clone());
        let (calls, failures) = (calls.clone(), failures.clone());
        tokio::spawn(under("immediate().max_retries(100)", async move {
            while calls.count() < count {
                if let Err(status) = client.check(about(&calls.push(()).to_string())).await {
                    failures.push(status);
                }
            }
        }))
    });
    join_all(callers).await.into_iter().for_each(Result::unwrap);
    let ran: BTreeSet<_> = server.seen.all().into_iter().map(|(_, call)| call).collect();
    assert_eq!(ran.len(), server.seen.count(), "a call ran twice");
    assert!(ran.len() + failures.count() >= calls.count());
    failures.all()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn no_call_runs_twice_or_is_lost_in_the_queue_while_the_server_retires_connections() {
    for failure in call_an_ageing_server(2000).await {
        assert!(!format!("{failure:?}").contains("Canceled"), "{failure:?}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
#[ignore = "a stress test, which keeps the cores busy"]
async fn no_call_of_many_runs_twice_while_the_server_retires_connections() {
    let failures = call_an_ageing_server(30_000).await;
    let messages: BTreeSet<_> = failures.iter().map(Status::message).collect();
    println!("{} of 30000 calls failed: {messages:?}", failures.len());
}

/// The first call is sent. The second waits for a stream: its body is unread, but its headers are
/// with h2, which could have sent them. The third is in hyper's queue.
#[tokio::test]
async fn of_the_calls_on_a_lost_connection_only_the_queued_one_is_repeated() {
    let (listener, address) = listen().await;
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    let (client, events) = client(endpoint.connect_lazy(), false);
    let call = || {
        let mut client = client.clone();
        tokio::spawn(under(
            "immediate().max_retries(1)",
            async move { client.check(about("")).await },
        ))
    };
    let first = call();
    let socket = listener.accept().await.unwrap().0;
    let mut one_at_a_time = h2::server::Builder::new();
    let handshake = one_at_a_time.max_concurrent_streams(1).handshake::<_, Bytes>(socket);
    let mut connection = handshake.await.unwrap();
    let open = connection.accept().await;
    // The answer to a ping shows that the client has the settings.
    let mut pings = connection.ping_pong().unwrap();
    let mut round_trip = async || {
        tokio::select! {
            pong = pings.ping(h2::Ping::opaque()) => assert!(pong.is_ok()),
            _ = connection.accept() => panic!("the one stream is taken"),
        }
    };
    round_trip().await;
    let (second, third) = (call(), call());
    for _ in 0..5 {
        round_trip().await;
    }
    drop((listener, connection, open));
    for call in [first, second, third] {
        timeout(HUNG, call).await.unwrap().unwrap().unwrap_err();
    }
    let events = events.0.all();
    let count = |reason| events.iter().filter(|event| event.reason() == Some(&reason)).count();
    assert_eq!((count(Reason::NotReplaySafe), count(Reason::Exhausted)), (2, 1), "{events:?}");
}

async fn assert_times_out(mut client: HealthClient<RetryChannel>) {
    let (mut request, limit) = (Request::new(about("")), Duration::from_millis(200));
    request.set_timeout(limit);
    let start = tokio::time::Instant::now();
    let status = timeout(HUNG, client.check(request)).await.expect("the call hangs").unwrap_err();
    assert_eq!((status.code(), status.message()), (Code::Cancelled, "Timeout expired"));
    assert!(start.elapsed() >= limit);
}

#[tokio::test(start_paused = true)]
async fn the_timeout_ends_calls_that_wait_for_a_connection_or_for_room_in_the_queue() {
    let never = |_| pending::<io::Result<hyper_util::rt::TokioIo<TcpStream>>>();
    let endpoint = Endpoint::from_static("http://127.0.0.1").buffer_size(1);
    let (client, _) = client(endpoint.connect_with_connector_lazy(tower::service_fn(never)), true);
    let start = tokio::time::Instant::now();
    join_all((0..4).map(|_| assert_times_out(client.clone()))).await;
    assert_eq!(start.elapsed(), Duration::from_millis(200));
}

#[tokio::test]
async fn the_timeout_ends_a_call_whose_server_never_speaks() {
    let (_listener, address) = listen().await;
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    assert_times_out(client(endpoint.connect_lazy(), true).0).await;
}

#[tokio::test]
async fn the_timeout_ends_a_call_that_hangs_after_its_response_headers() {
    let (endpoint, _) = serve(|it| _ = it.send_response(http::Response::new(()), false)).await;
    assert_times_out(client(endpoint.connect_lazy(), true).0).await;
}

#[tokio::test]
async fn rules_and_the_caller_see_the_same_code_for_each_reset() {
    for reason in (0..=14).map(h2::Reason::from) {
        let (code, name) = match u32::from(reason) {
            0..=4 | 6 | 9 | 10 => (Code::Internal, "INTERNAL"),
            7 => (Code::Unavailable, "UNAVAILABLE"),
            8 => (Code::Cancelled, "CANCELLED"),
            11 => (Code::ResourceExhausted, "RESOURCE_EXHAUSTED"),
            12 => (Code::PermissionDenied, "PERMISSION_DENIED"),
            _ => (Code::Unknown, "UNKNOWN"),
        };
        let (sends, kind) =
            if name == "UNAVAILABLE" { (4, "transient") } else { (1, "grpc-status") };
        let (endpoint, calls) = serve(move |response| response.send_reset(reason)).await;
        let (mut client, events) = client(endpoint.connect_lazy(), true);
        let status = quickly(client.check(about(""))).await.unwrap_err();
        let seen = (status.code(), events.last(), calls.count());
        assert_eq!((seen.0, seen.1.grpc_code(), seen.2), (code, Some(name), sends), "{reason:?}");

        let bare = HealthClient::new(endpoint.connect_lazy()).check(about("")).await.unwrap_err();
        assert_eq!((bare.code(), bare.property("error-type")), (code, Some(kind.into())));
    }
}

#[tokio::test]
async fn an_attempts_timeout_is_cancelled_and_transient() {
    let (endpoint, _) = serve(|_| ()).await;
    let endpoint = endpoint.timeout(Duration::from_millis(10));
    let (mut client, events) = client(endpoint.connect_lazy(), true);
    let status = quickly(client.check(about(""))).await.unwrap_err();
    assert_eq!((status.code(), events.last().grpc_code()), (Code::Cancelled, Some("CANCELLED")));
    assert_eq!(events.reason(), Reason::Exhausted);
}

#[tokio::test]
async fn a_broken_connection_is_unavailable_to_rules_and_the_caller() {
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            h2::server::handshake(socket).await.unwrap().accept().await;
        }
    });
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    let (mut client, events) = client(endpoint.connect_lazy(), false);
    let status = quickly(client.check(about(""))).await.unwrap_err();
    assert_eq!(
        (status.code(), events.last().grpc_code()),
        (Code::Unavailable, Some("UNAVAILABLE"))
    );
}

#[tokio::test]
async fn a_call_that_ran_before_a_goaway_is_not_repeated() {
    for reason in [h2::Reason::NO_ERROR, h2::Reason::INTERNAL_ERROR] {
        let (listener, address) = listen().await;
        tokio::spawn(async move {
            let socket = listener.accept().await.unwrap().0;
            let mut connection = h2::server::handshake(socket).await.unwrap();
            let _open = connection.accept().await;
            connection.abrupt_shutdown(reason);
            while let Some(Ok(_)) = connection.accept().await {}
        });
        let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
        let (mut client, events) = client(endpoint.connect_lazy(), false);
        quickly(client.check(about(""))).await.unwrap_err();
        assert_eq!((events.0.count(), events.reason()), (1, Reason::NotReplaySafe));
    }
}

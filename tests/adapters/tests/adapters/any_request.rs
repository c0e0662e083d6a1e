//! `OperationLayer`, around a service that knows nothing of HTTP.

use crate::support::{Events, quickly, under};
use semantic_retry::{Operation, Reason, tower::OperationLayer};
use semantic_retry_adapter_tests::Log;
use std::io::{self, ErrorKind};
use tower::{BoxError, Layer, ServiceBuilder, ServiceExt, service_fn, util::BoxCloneService};

#[derive(Clone, Debug, PartialEq)]
enum Command {
    Get(&'static str),
    Increment(&'static str),
}

fn layer() -> OperationLayer<Command> {
    OperationLayer::new(|command: &Command| match command {
        Command::Get(key) => Operation::new("GET", format!("kv://cache/{key}")).idempotent(),
        Command::Increment(key) => Operation::new("INCR", format!("kv://cache/{key}")),
    })
}

/// A service that fails with each of `errors` and then answers 7, and the commands that it got.
fn store(errors: &[ErrorKind]) -> (BoxCloneService<Command, u32, io::Error>, Log<Command>) {
    let (errors, seen) = (errors.to_vec(), Log::default());
    let log = seen.clone();
    let service = service_fn(move |command| {
        std::future::ready(errors.get(log.push(command)).map_or(Ok(7), |kind| Err((*kind).into())))
    });
    (BoxCloneService::new(service), seen)
}

#[tokio::test]
async fn an_idempotent_request_is_sent_again_unchanged() {
    let (store, seen) = store(&[ErrorKind::TimedOut, ErrorKind::ConnectionReset]);
    assert_eq!(quickly(layer().layer(store).oneshot(Command::Get("a"))).await.unwrap(), 7);
    assert_eq!(seen.all(), vec![Command::Get("a"); 3]);
}

#[tokio::test]
async fn any_other_is_sent_again_only_while_it_has_had_no_effect() {
    let (store, seen) = store(&[ErrorKind::ConnectionRefused, ErrorKind::TimedOut]);
    let events = Events::default();
    let service = layer().on_event(events.observer()).layer(store);
    let error = quickly(service.oneshot(Command::Increment("a"))).await.unwrap_err();
    assert_eq!((error.kind(), seen.count()), (ErrorKind::TimedOut, 2));
    assert_eq!(events.reason(), Reason::NotReplaySafe);
}

#[tokio::test]
async fn the_callers_rule_sees_the_description() {
    for (key, attempts) in [("hot", 6), ("cold", 1)] {
        let (store, seen) = store(&[ErrorKind::TimedOut; 9]);
        let policy = r#"periodic(1s).only_when(uri_path == "/hot").max_retries(5)"#;
        quickly(under(policy, layer().layer(store).oneshot(Command::Get(key)))).await.unwrap_err();
        assert_eq!(seen.count(), attempts);
    }
}

#[tokio::test]
async fn the_services_of_one_layer_share_its_budget() {
    let layer = layer().budget_per_destination(0.0, 2);
    for attempts in [3, 1] {
        let (store, seen) = store(&[ErrorKind::TimedOut; 9]);
        quickly(layer.layer(store).oneshot(Command::Get("a"))).await.unwrap_err();
        assert_eq!(seen.count(), attempts);
    }
}

/// Both of these services panic if they are called before they are ready.
#[tokio::test]
async fn each_retry_waits_for_the_service_to_be_ready() {
    let (store, seen) = store(&[ErrorKind::TimedOut; 2]);
    let service =
        ServiceBuilder::new().layer(layer()).buffer(1).concurrency_limit(1).service(store);
    let answer: Result<u32, BoxError> =
        under("immediate().max_retries(2)", service.oneshot(Command::Get("a"))).await;
    assert_eq!((answer.unwrap(), seen.count()), (7, 3));
}

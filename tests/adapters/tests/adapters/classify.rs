//! What other crates' errors say of themselves, bare and in source chains.

use crate::support::*;
use semantic_retry::{
    Classify, Permanent, StatusError, reqwest::CheckStatus, sqlx::TransactionError,
};
use semantic_retry_adapter_tests::{
    http::{Server, reply},
    refusing,
};
use std::{error::Error, io, sync::Arc, time::Duration};
use tonic::{Status, transport::Endpoint};

/// `error-type`, the protocol's code, the hint in seconds, and whether it had no effect.
type Facts = (String, Option<String>, Option<u64>, bool);

fn facts(error: &dyn Classify) -> Facts {
    let text = |name| Some(error.property(name)?.to_string().trim_matches('"').to_owned());
    let code = ["status-code", "grpc-code", "sql-state"].into_iter().find_map(text);
    let hint = error.retry_hint().map(|hint| hint.as_secs());
    (text("error-type").unwrap(), code, hint, error.had_no_effect())
}

#[track_caller]
pub fn assert_says<E: Classify + Error + Send + Sync + 'static>(
    error: E,
    (kind, code, hint, had_no_effect): (&str, Option<&str>, Option<u64>, bool),
) {
    let expected = (kind.to_owned(), code.map(str::to_owned), hint, had_no_effect);
    assert_eq!(facts(&error), expected, "bare");
    assert!(!error.is_permanent());
    let error = anyhow::Error::new(error).context("while testing");
    assert_eq!(facts(&error), expected, "in anyhow");
    let error: Box<dyn Error + Send + Sync> = error.into();
    assert_eq!(facts(&error), expected, "in a box");
}

#[tokio::test]
async fn reqwests_errors() {
    let server = Server::start([reply(503).with("retry-after", "3")]).await;
    let send = || plain_client().get(server.url("/")).send();
    let status = send().await.unwrap().error_for_status().unwrap_err();
    assert_says(status, ("http-status", Some("503"), None, false));
    let status: StatusError = send().await.unwrap().check_status().unwrap_err();
    assert_says(status, ("http-status", Some("503"), Some(3), false));

    // A refusal may have followed a redirect, which only the middleware can rule out.
    let (_socket, address) = refusing();
    let refuse = || plain_client().get(format!("http://{address}")).send();
    assert_says(refuse().await.unwrap_err(), ("transient", None, None, false));
    let wrapped = reqwest_middleware::Error::from(refuse().await.unwrap_err());
    assert_says(wrapped, ("transient", None, None, false));
    assert_says(
        plain_client().get("no url").build().unwrap_err(),
        ("validation", None, None, false),
    );

    let inner = io::Error::from(io::ErrorKind::ConnectionRefused);
    assert_says(reqwest_middleware::Error::middleware(inner), ("transient", None, None, false));
}

#[tokio::test]
async fn tonics_errors() {
    assert_says(Status::unavailable(""), ("transient", Some("UNAVAILABLE"), None, false));
    assert_says(Status::unauthenticated(""), ("grpc-status", Some("UNAUTHENTICATED"), None, false));
    let mut status = Status::resource_exhausted("unavailable, connection refused");
    status.metadata_mut().insert("grpc-retry-pushback-ms", 2000.into());
    assert_says(status, ("grpc-status", Some("RESOURCE_EXHAUSTED"), Some(2), false));

    let (_socket, address) = refusing();
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    let refused = Status::from_error(endpoint.connect().await.unwrap_err().into());
    assert_says(refused, ("transient", Some("UNAVAILABLE"), None, true));
}

#[test]
fn sqlxs_errors() {
    assert_says(sqlx::Error::PoolTimedOut, ("transient", None, None, true));
    assert_says(sqlx::Error::PoolClosed, ("other", None, None, false));
    assert_says(sqlx::Error::RowNotFound, ("not-found", None, None, false));
    let reset = || sqlx::Error::Io(io::ErrorKind::ConnectionReset.into());
    assert_says(reset(), ("transient", None, None, false));
    assert_says(TransactionError::RolledBack(reset()), ("transient", None, None, false));
    let unknown = || TransactionError::OutcomeUnknown(semantic_retry::sqlx::LostCommit(reset()));
    // What `#[error(transparent)]` leaves of it.
    assert!(std::error::Error::source(&unknown()).unwrap().is_permanent());
    let (schedule, mut attempts) =
        (semantic_retry::Policy::immediate().max_retries(1).schedule(), 0);
    let counted = || Err::<(), _>((attempts += 1, unknown()).1);
    assert!(schedule.any_error().retry(counted).is_err() && attempts == 1);
    let unknown = anyhow::Error::new(unknown()).context("paying");
    assert!(unknown.is_permanent() && !unknown.had_no_effect());
}

#[test]
fn other_crates_errors_pass_on_what_their_sources_say() {
    #[track_caller]
    fn assert_passes_on<E: Classify + Error + Send + Sync + 'static>(error: E) {
        let says = |error: &dyn Classify| {
            (error.is_permanent(), error.retry_hint(), error.property("status-code").is_some())
        };
        let (error, expected) = (Arc::new(error), (true, Some(Duration::from_secs(3)), true));
        assert_eq!(says(&error), expected, "bare");
        assert_eq!(says(&anyhow::Error::new(error)), expected, "in anyhow");
    }
    let response = http::Response::builder().status(429).header("retry-after", 3).body(()).unwrap();
    let marked = || Permanent::new(StatusError::of(response.status(), response.headers()).unwrap());
    assert_passes_on(Status::from_error(marked().into()));
    assert_passes_on(sqlx::Error::Io(marked().into()));
    assert_passes_on(TransactionError::RolledBack(sqlx::Error::Decode(marked().into())));
    assert_passes_on(reqwest_middleware::Error::middleware(marked()));
}

#[tokio::test(start_paused = true)]
async fn tokios_timeout_is_transient_in_a_chain() {
    let elapsed = tokio::time::timeout(Duration::ZERO, std::future::pending::<()>()).await;
    assert_eq!(facts(&anyhow::Error::new(elapsed.unwrap_err())).0, "transient");
}

#[tokio::test]
async fn a_slow_failure_of_reqwest_to_connect_is_no_healthy_session() {
    let (_socket, address) = refusing();
    let refused = plain_client().get(format!("http://{address}")).send().await.unwrap_err();
    let (clock, mut attempts) = (semantic_retry::testing::VirtualClock::new(), 0);
    let schedule = semantic_retry::Policy::immediate().max_retries(3).schedule();
    let connect = || {
        clock.advance(Duration::from_secs(127));
        attempts += 1;
        if attempts < 50 { Err(&refused) } else { Ok(()) }
    };
    clock.run(|| schedule.reset_after(Duration::from_secs(60)).retry(connect)).unwrap_err();
    assert_eq!(attempts, 4);
}

//! What reqwest-retry's users count on holds for a client that follows the migration guide.

use crate::support::*;
use reqwest_middleware::ClientWithMiddleware;
use semantic_retry::{reqwest::RetryMiddleware, retry_policy};
use semantic_retry_adapter_tests::{
    http::{Server, reply, silence},
    raw::{self, Act},
};
use std::time::Duration;

/// Defines `migrated`, and checks that the guide has the same policy.
macro_rules! from_the_guide {
    ($($policy:tt)*) => {
        fn migrated() -> ClientWithMiddleware {
            let squeezed = |text: &str| text.replace(char::is_whitespace, "");
            let guide = include_str!("../../../../docs/migrating.md");
            assert!(squeezed(guide).contains(&squeezed(stringify!($($policy)*))));
            client(RetryMiddleware::new().with_policy(retry_policy!($($policy)*)))
        }
    };
}
from_the_guide!(
    exponential(1s)
        .max_delay(30m)
        .with_full_jitter()
        .only_when(transient || status_code >= 500)
        .max_retries(3)
);

#[tokio::test]
async fn server_errors_408_and_429_are_retried_and_no_other_status_is() {
    let client = migrated();
    for status in 200..=511 {
        let server = Server::start([reply(status), reply(status), reply(200)]).await;
        let response = quickly(client.get(server.url("/")).send()).await.unwrap();
        let expected = if matches!(status, 408 | 429 | 500..) { (200, 3) } else { (status, 1) };
        assert_eq!((response.status().as_u16(), server.seen.count()), expected);
    }
}

#[tokio::test]
async fn a_timeout_is_retried() {
    let server = Server::start([silence(), reply(200)]).await;
    let request = migrated().get(server.url("/")).timeout(Duration::from_secs(1));
    assert_eq!(quickly(request.send()).await.unwrap().status(), 200);
}

#[tokio::test]
async fn half_a_head_a_silent_close_and_a_reset_are_retried() {
    let script = &[Act::SendAndClose("HTTP/1.1 200"), Act::SendAndClose(""), Act::Reset, raw::OK];
    let server = raw::Server::start(script).await;
    assert_eq!(quickly(migrated().get(&server.url).send()).await.unwrap().status(), 200);
    assert_eq!(server.heads.count(), 4);
}

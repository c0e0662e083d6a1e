//! Waits, a timeout and a scope on smol, with no macros and no Tokio.

use semantic_retry::{by_name, with_async, NamedPolicy, Policy};
use std::{
    future::pending,
    io,
    time::{Duration, Instant},
};

fn main() {
    let policy = Policy::periodic(Duration::from_millis(20)).max_retries(2);
    let rule = NamedPolicy::named("scoped", policy.clone());
    let start = Instant::now();
    let task = smol::spawn(with_async(&rule, async move {
        let schedule = policy.schedule().timeout(Duration::from_millis(10));
        let outcome = schedule.retry_async(pending::<io::Result<()>>).await;
        (outcome.unwrap_err().kind(), by_name("scoped"))
    }));
    assert_eq!(smol::block_on(task), (io::ErrorKind::TimedOut, Some(rule)));
    assert!(start.elapsed() >= Duration::from_millis(3 * 10 + 2 * 20));
}

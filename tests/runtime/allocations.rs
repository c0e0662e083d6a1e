//! A first attempt that succeeds allocates nothing, and a call frees what its failures took.

use semantic_retry::{Operation, Policy, Properties, retry, retry_policy};
use std::{
    pin::pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

fn ready<F: Future>(future: F) -> F::Output {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("not ready"),
    }
}

#[retry(policy = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)", rerun)]
fn blocking() -> Result<(), ()> {
    Ok(())
}

#[retry(
    policy = "periodic(1s).within(9s)",
    rerun,
    deadline = "10s",
    timeout = "2s",
    reset_after = "1m"
)]
async fn timed() -> Result<(), String> {
    blocking().map_err(|()| String::new())
}

#[retry(policy = "periodic(1s).max_retries(5)")]
async fn overriding() -> Result<(), ()> {
    Operation::new("GET", "https://example.com/").run_async(|| async { Ok(()) }).await
}

#[test]
fn a_first_attempt_that_succeeds_allocates_nothing() {
    let counted = allocation_counter::measure(|| {
        let policy: Policy =
            retry_policy!(exponential(200ms).only_when(status_code in [429, 503]).max_retries(5));
        assert_eq!(
            policy.sequence().next_delay(Default::default(), &Properties::new(), || 0.0),
            None
        );
        assert_eq!(blocking(), Ok(()));
        assert_eq!(ready(timed()), Ok(()));
        assert_eq!(ready(overriding()), Ok(()));
        assert_eq!(policy.retry(blocking), Ok(()));
        assert_eq!(ready(policy.schedule().any_error().retry_async(overriding)), Ok(()));
    });
    assert_eq!(counted.count_total, 0);

    let (policy, minute) = (retry_policy!(never()), Duration::from_secs(60));
    let build = || drop(policy.schedule().max_hint(minute).reset_after(minute).independent());
    assert_eq!(allocation_counter::measure(build).count_total, 1);
}

#[test]
fn a_call_that_fails_frees_its_state() {
    let fail = || {
        let outcome = retry_policy!(immediate().max_retries(2)).retry(|| Err::<(), _>("down"));
        assert_eq!(outcome, Err("down"));
    };
    // The first call also sets up what the thread keeps.
    fail();
    let counted = allocation_counter::measure(fail);
    assert!(counted.count_total > 0);
    assert_eq!(counted.bytes_current, 0);
}

#[test]
fn keys_that_are_not_given_add_nothing_to_a_future() {
    async fn work() -> Result<(), ()> {
        std::future::ready(Ok(())).await
    }
    #[retry(policy = "periodic(1s).max_retries(5)", rerun)]
    async fn function() -> Result<(), ()> {
        work().await
    }
    let expression =
        async { semantic_retry::rerun!(policy = "periodic(1s).max_retries(5)", work().await) };
    for size in [size_of_val(&function()), size_of_val(&expression)] {
        assert!(size <= size_of_val(&work()) + 56, "{size}");
    }
}

#[test]
fn a_future_owns_its_policy_and_options_by_reference() {
    let parsed: Policy = "exponential(1s).only_when(transient).max_retries(5)".parse().unwrap();
    let schedule = parsed.schedule().max_hint(Duration::from_secs(5));
    let work = || std::future::ready(Ok::<_, ()>(()));
    let counted = allocation_counter::measure(|| {
        let (plain, scheduled) = (parsed.retry_async(work), schedule.retry_async(work));
        let added = [size_of_val(&plain), size_of_val(&scheduled)];
        assert!(added[0] <= 64 && added[1] <= 80, "{added:?}");
        assert_eq!([ready(plain), ready(scheduled)], [Ok(()); 2]);
        assert_eq!(semantic_retry::rerun!(policy = parsed, blocking()), Ok(()));
    });
    assert_eq!(counted.count_total, 0);
}

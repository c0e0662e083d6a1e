//! The situations that tokio-retry 0.3 tests.

use crate::support::*;
use semantic_retry::{Policy, retry_policy, testing::VirtualClock};
use std::{future::ready, iter, time::Duration};
use tokio::time::Instant;
use tokio_retry::{
    Retry, RetryIf,
    strategy::{ExponentialBackoff, FibonacciBackoff, FixedInterval},
};

const HUGE: u64 = u64::MAX - 9;

same_waits! {
    the_base_is_also_the_factor:
        ExponentialBackoff::from_millis(10).take(3)
        => from_the_guide!(exponential(10ms, 10).max_retries(3)), 3;
    a_base_of_two_doubles:
        ExponentialBackoff::from_millis(2).take(9) => retry_policy!(exponential(2ms, 2).max_retries(9)), 9;
    exponential_scaled_by_a_factor:
        ExponentialBackoff::from_millis(3).factor(50).take(4)
        => retry_policy!(exponential(150ms, 3).max_retries(4)), 4;
    exponential_stays_at_its_cap:
        ExponentialBackoff::from_millis(3).max_delay(ms(100))
        => retry_policy!(exponential(3ms, 3).max_delay(100ms).forever()), MANY;
    exponential_started_above_its_cap:
        ExponentialBackoff::from_millis(70).max_delay(ms(30)).take(3)
        => retry_policy!(exponential(70ms, 70).max_delay(30ms).max_retries(3)), 3;
    exponential_saturates:
        ExponentialBackoff::from_millis(HUGE).take(4)
        => Policy::exponential(ms(HUGE), HUGE as f64).max_retries(4), 4;

    fibonacci_adds_the_last_two:
        FibonacciBackoff::from_millis(7).take(9) => retry_policy!(fibonacci(7ms, 7ms).max_retries(9)), 9;
    fibonacci_scaled_by_a_factor:
        FibonacciBackoff::from_millis(3).factor(50).take(5)
        => retry_policy!(fibonacci(150ms, 150ms).max_retries(5)), 5;
    fibonacci_stays_at_its_cap:
        FibonacciBackoff::from_millis(7).max_delay(ms(60))
        => retry_policy!(fibonacci(7ms, 7ms).max_delay(60ms).forever()), MANY;
    fibonacci_started_above_its_cap:
        FibonacciBackoff::from_millis(70).max_delay(ms(30)).take(3)
        => retry_policy!(fibonacci(70ms, 70ms).max_delay(30ms).max_retries(3)), 3;
    fibonacci_saturates:
        FibonacciBackoff::from_millis(HUGE).take(4)
        => Policy::fibonacci(ms(HUGE), ms(HUGE)).max_retries(4), 4;

    a_fixed_interval_never_changes:
        FixedInterval::from_millis(45) => retry_policy!(periodic(45ms).forever()), MANY;
}

/// An action that fails until attempt `number`.
fn up_at(number: u32) -> impl FnMut() -> std::future::Ready<Result<u32, Down>> {
    let calls = Calls::new();
    move || {
        let attempt = calls.next();
        ready(if attempt < number { Err(Down(attempt)) } else { Ok(attempt) })
    }
}

/// Both calls end in `outcome` after `time`: theirs on Tokio's paused clock, and ours on a virtual one.
async fn assert_both(
    before: impl Future<Output = Result<u32, Down>>,
    after: impl Future<Output = Result<u32, Down>>,
    outcome: Result<u32, Down>,
    time: Duration,
) {
    let (start, clock) = (Instant::now(), VirtualClock::new());
    assert_eq!((&before.await, start.elapsed()), (&outcome, time));
    assert_eq!((clock.run_async(after).await, clock.elapsed()), (outcome, time));
}

#[tokio::test(start_paused = true)]
async fn no_waits_mean_one_attempt() {
    let after = retry_policy!(never()).schedule().any_error().retry_async(up_at(9));
    assert_both(Retry::start(iter::empty(), up_at(9)), after, Err(Down(1)), ms(0)).await;
}

#[tokio::test(start_paused = true)]
async fn the_last_error_comes_when_the_retries_run_out() {
    let before = Retry::start(FixedInterval::from_millis(30).take(4), up_at(9));
    let policy = retry_policy!(periodic(30ms).max_retries(4));
    let after = policy.schedule().any_error().retry_async(up_at(9));
    assert_both(before, after, Err(Down(5)), ms(120)).await;
}

#[tokio::test(start_paused = true)]
async fn a_success_ends_an_endless_strategy() {
    let before = Retry::start(FixedInterval::from_millis(30), up_at(7));
    let after =
        retry_policy!(periodic(30ms).forever()).schedule().any_error().retry_async(up_at(7));
    assert_both(before, after, Ok(7), ms(180)).await;
}

#[tokio::test(start_paused = true)]
async fn a_call_runs_as_a_task_of_tokio() {
    let before = tokio::spawn(Retry::start(FixedInterval::from_millis(30), up_at(3)));
    let call = retry_policy!(periodic(30ms).forever()).schedule().any_error().retry_async(up_at(3));
    let after = tokio::spawn(async { VirtualClock::new().run_async(call).await });
    assert_eq!((before.await.unwrap(), after.await.unwrap()), (Ok(3), Ok(3)));
}

#[tokio::test(start_paused = true)]
async fn a_false_condition_ends_the_call() {
    let is_early = |error: &Down| error.0 < 5;
    let before = RetryIf::start(FixedInterval::from_millis(30).take(7), up_at(9), is_early);
    let policy = retry_policy!(periodic(30ms).max_retries(7));
    let after = policy.schedule().when(is_early).retry_async(up_at(9));
    assert_both(before, after, Err(Down(5)), ms(120)).await;
}

//! Waits of centuries. The count of retries is backon's, but a wait stops at [`LONGEST`].
//!
//! These use the builder, since a literal refuses such waits as a mistake.

use super::{CONSTANT, EXPONENTIAL, FIBONACCI};
use crate::support::*;
use backon::{BackoffBuilder, ExponentialBuilder, FibonacciBuilder};
use semantic_retry::{Policy, rerun};
use std::{future::ready, time::Duration};

const MAX: Duration = Duration::MAX;
/// Two of these overflow a `Duration`.
const OVER_HALF: Duration = secs(u64::MAX / 3 * 2);
const CENTURY: Duration = secs(100 * 365 * 86_400);
const STEEP: ExponentialBuilder = EXPONENTIAL.without_max_delay().with_factor(1e12);

fn exponential(start: Duration) -> ExponentialBuilder {
    EXPONENTIAL.without_max_delay().with_min_delay(start)
}

fn fibonacci(start: Duration) -> FibonacciBuilder {
    FIBONACCI.without_max_delay().with_min_delay(start)
}

same_waits! {
    constant_with_jitter:
        CONSTANT.with_delay(MAX).with_jitter().build()
        => Policy::periodic(MAX).with_jitter(1.0).max_retries(3), 3;

    exponential_without_a_cap:
        STEEP.with_max_times(5).build() => Policy::exponential(secs(1), 1e12).max_retries(5), 5;
    exponential_without_a_cap_or_an_end:
        STEEP.without_max_times().build() => Policy::exponential(secs(1), 1e12).forever(), MANY;
    exponential_with_a_cap_of_millennia:
        STEEP.with_min_delay(CENTURY).with_max_delay(CENTURY * 30).build()
        => Policy::exponential(CENTURY, 1e12).max_delay(CENTURY * 30).max_retries(3), 3;
    exponential_with_jitter_from_the_longest_wait:
        exponential(MAX).with_jitter().build()
        => Policy::exponential(MAX, 2.0).with_jitter(1.0).max_retries(3), 3;
    exponential_whose_sum_would_overflow:
        exponential(OVER_HALF).with_total_delay(Some(MAX)).build()
        => Policy::exponential(OVER_HALF, 2.0).max_retries(3).max_total_delay(MAX), 1;
    exponential_that_just_fits_the_longest_total:
        exponential(MAX).with_total_delay(Some(MAX)).build()
        => Policy::exponential(MAX, 2.0).max_retries(3).max_total_delay(MAX), 1;

    fibonacci_without_a_cap:
        fibonacci(OVER_HALF).with_max_times(5).build()
        => Policy::fibonacci(OVER_HALF, OVER_HALF).max_retries(5), 5;
    fibonacci_with_jitter:
        fibonacci(OVER_HALF).with_jitter().build()
        => Policy::fibonacci(OVER_HALF, OVER_HALF).with_jitter(1.0).max_retries(3), 3;
    fibonacci_whose_sum_would_overflow:
        fibonacci(OVER_HALF).with_total_delay(Some(MAX)).build()
        => Policy::fibonacci(OVER_HALF, OVER_HALF).max_retries(3).max_total_delay(MAX), 1;
    fibonacci_that_just_fits_the_longest_total:
        fibonacci(MAX).with_total_delay(Some(MAX)).build()
        => Policy::fibonacci(MAX, MAX).max_retries(3).max_total_delay(MAX), 1;
    fibonacci_with_jitter_that_just_fits_the_longest_total:
        fibonacci(MAX).with_jitter().with_total_delay(Some(MAX)).build()
        => Policy::fibonacci(MAX, MAX).with_jitter(1.0).max_retries(3).max_total_delay(MAX), 1;
    fibonacci_with_jitter_does_not_wrap_into_a_small_total:
        fibonacci(MAX).with_jitter().with_total_delay(Some(secs(9))).build()
        => Policy::fibonacci(MAX, MAX).with_jitter(1.0).max_retries(3).max_total_delay(secs(9)), 0;
}

#[test]
fn exponential_with_jitter_grows_into_the_longest_wait() {
    let theirs = STEEP.with_min_delay(CENTURY).with_jitter().build().collect();
    let ours = waits(&Policy::exponential(CENTURY, 1e12).with_jitter(1.0).max_retries(3), 0);
    for waits in [theirs, ours] {
        assert!((CENTURY..=CENTURY * 2).contains(&waits[0]), "{waits:?}");
        assert_same(&[LONGEST; 2], waits[1..].to_vec());
    }
}

#[test]
fn an_async_call_whose_sum_would_overflow_returns_its_error() {
    let policy = Policy::exponential(OVER_HALF, 2.0).max_retries(3).max_total_delay(MAX);
    let calls = Calls::new();
    let call = async { rerun!(policy = policy, any_error, ready(fail(&calls)).await) };
    assert_eq!(awaited(call), (Err(Down(2)), vec![LONGEST]));
}

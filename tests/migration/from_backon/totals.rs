//! `with_total_delay`.

use super::{EXPONENTIAL, FIBONACCI};
use crate::support::*;
use backon::{BackoffBuilder, Retryable};
use semantic_retry::{Policy, rerun, retry_policy};
use std::{future::ready, time::Duration};

same_waits! {
    exponential_uses_up_its_total:
        EXPONENTIAL.with_max_times(9).with_total_delay(Some(secs(15))).build()
        => retry_policy!(exponential(1s).max_delay(60s).max_retries(9).max_total_delay(15s)), 4;
    fibonacci_stops_short_of_its_total:
        FIBONACCI.with_max_times(9).with_total_delay(Some(secs(11))).build()
        => retry_policy!(fibonacci(1s, 1s).max_delay(60s).max_retries(9).max_total_delay(11s)), 4;
    fibonacci_uses_up_its_total:
        FIBONACCI.without_max_times().with_total_delay(Some(secs(12))).build()
        => retry_policy!(fibonacci(1s, 1s).max_delay(60s).max_total_delay(12s)), 5;
    // As a literal this is a compile error, since it allows no retry.
    fibonacci_with_a_total_of_zero:
        FIBONACCI.without_max_times().with_total_delay(Some(ms(0))).build()
        => Policy::fibonacci(secs(1), secs(1)).max_delay(secs(60)).max_total_delay(ms(0)), 0;
    fibonacci_of_zero_with_a_total_of_zero:
        FIBONACCI.with_min_delay(ms(0)).without_max_times().with_total_delay(Some(ms(0))).build()
        => retry_policy!(waits([0s])), 1;
    fibonacci_makes_no_zero_wait_once_its_total_is_spent:
        FIBONACCI.with_min_delay(secs(6)).with_max_delay(ms(0)).with_total_delay(Some(secs(6))).build()
        => retry_policy!(waits([6s])), 1;
}

static CAPPED: Policy =
    retry_policy!(exponential(1s).max_delay(1s).with_jitter(100%).max_retries(3));
static GROWING: Policy =
    retry_policy!(fibonacci(1s, 1s).max_delay(60s).with_jitter(100%).max_retries(3));

/// Gives `run(seed, total)` a total that its second wait would fit, but not its first.
fn assert_refusal_is_final(run: impl Fn(u64, Duration) -> Vec<Duration>) {
    let free = (0..40).map(|seed| (seed, run(seed, secs(99))));
    let shrinking: Vec<_> = free.filter(|(_, waits)| waits[1] < waits[0]).collect();
    assert!(!shrinking.is_empty());
    for (seed, waits) in shrinking {
        assert_eq!(run(seed, waits[1]), []);
    }
}

fn ours(policy: &Policy) -> impl Fn(u64, Duration) -> Vec<Duration> {
    |seed, total| waits(&policy.clone().max_total_delay(total), seed)
}

fn their_fibonacci(seed: u64, total: Duration) -> Vec<Duration> {
    FIBONACCI.with_jitter().with_jitter_seed(seed).with_total_delay(Some(total)).build().collect()
}

#[test]
fn exponential_does_not_draw_again_for_a_wait_that_fits() {
    let theirs = EXPONENTIAL.with_max_delay(secs(1)).with_jitter();
    assert_refusal_is_final(|seed, total| {
        theirs.with_jitter_seed(seed).with_total_delay(Some(total)).build().collect()
    });
    assert_refusal_is_final(ours(&CAPPED));
}

#[test]
fn fibonacci_does_not_draw_again_for_a_wait_that_fits() {
    assert_refusal_is_final(their_fibonacci);
    assert_refusal_is_final(ours(&GROWING));
}

#[test]
fn jitter_counts_towards_the_total() {
    for run in [&their_fibonacci as &dyn Fn(_, _) -> _, &ours(&GROWING)] {
        let all = run(5, secs(99));
        let sum: Duration = all.iter().sum();
        assert_eq!(run(5, sum), all);
        assert_eq!(run(5, sum - Duration::from_nanos(1)), all[..2]);
    }
}

/// Each policy's first wait is past its total, and one extra retry is forced.
fn assert_an_extra_retry_revives_nothing(theirs: impl BackoffBuilder, ours: &Policy) {
    let (calls, mut extra) = (Calls::new(), Some(ms(0)));
    let before = (|| ready(fail(&calls)))
        .retry(theirs)
        .sleep(|_| ready(()))
        .adjust(|_, planned| planned.or(extra.take()));
    assert_eq!((awaited(before).0, calls.take()), (Err(Down(2)), 2));

    let policy = ours.clone().max_total_delay(ms(900)).and_then(retry_policy!(waits([0s])));
    let after = async { rerun!(policy = policy, any_error, ready(fail(&calls)).await) };
    assert_eq!(awaited(after), (Err(Down(2)), vec![ms(0)]));
}

#[test]
fn an_extra_retry_does_not_revive_an_exponential() {
    let theirs = EXPONENTIAL.with_max_delay(secs(1)).with_jitter().with_total_delay(Some(ms(900)));
    assert_an_extra_retry_revives_nothing(theirs, &CAPPED);
}

#[test]
fn an_extra_retry_does_not_revive_a_fibonacci() {
    let theirs = FIBONACCI.with_jitter().with_total_delay(Some(ms(900)));
    assert_an_extra_retry_revives_nothing(theirs, &GROWING);
}

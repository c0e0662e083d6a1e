//! What the guide says of backon and tokio-retry that their own tests do not reach.

use crate::support::*;
use backon::{ConstantBuilder, ExponentialBuilder, Retryable};
use semantic_retry::{Policy, rerun, retry_policy, testing::VirtualClock};
use std::{future::ready, time::Duration};
use test_support::failures::Failure;
use tokio_retry::{
    Retry,
    strategy::{FixedInterval, jitter},
};

static THRICE: Policy = retry_policy!(periodic(1s).max_retries(3));

/// The waits of a backon call that always fails.
fn adjusted(
    builder: impl backon::BackoffBuilder,
    adjust: impl FnMut(&Down, Option<Duration>) -> Option<Duration>,
) -> Vec<Duration> {
    let (calls, mut waits) = (Calls::new(), vec![]);
    let call = (|| ready(fail(&calls))).retry(builder).sleep(|_| ready(())).adjust(adjust);
    let _ = awaited(call.notify(|_, wait| waits.push(wait)));
    waits
}

#[test]
fn wait_from_shortens_and_lengthens_a_wait_as_adjust_does() {
    let choose = |error: &Down| [ms(5), secs(500), ms(0)].get(error.0 as usize - 1).copied();
    let (before, calls) =
        (adjusted(ConstantBuilder::new(), |error, _| choose(error)), Calls::new());
    let after = timed(|| {
        rerun!(policy = THRICE, any_error, wait_from = |error, _| choose(error), fail(&calls))
    });
    assert_eq!((before.len(), after.1), (3, before));
}

#[test]
fn none_gives_up_in_adjust_but_not_in_wait_from() {
    assert_eq!(adjusted(ConstantBuilder::new(), |_, _| None), []);
    let down = || Err::<(), _>(Down(0));
    let kept = timed(|| rerun!(policy = THRICE, any_error, wait_from = |_, _| None, down()));
    assert_eq!(kept.1, [secs(1); 3]);
    assert_eq!(timed(|| rerun!(policy = THRICE, when = |_| false, down())).1, []);
}

#[test]
fn a_replaced_wait_counts_towards_our_total_but_not_backons() {
    let builder = ExponentialBuilder::new().with_total_delay(Some(secs(7)));
    assert_eq!(adjusted(builder, |_, planned| planned.map(|_| secs(5))), [secs(5); 3]);
    let (_, waits) = timed(|| {
        rerun!(
            policy = "exponential(1s).max_retries(3).max_total_delay(7s)",
            any_error,
            wait_from = |_, _| Some(secs(5)),
            Err::<(), _>(Down(0))
        )
    });
    assert_eq!(waits, [secs(5)]);
}

#[test]
fn slow_attempts_do_not_count_towards_the_total() {
    let (clock, calls) = (VirtualClock::new(), Calls::new());
    let slow = || {
        clock.advance(secs(60));
        fail(&calls)
    };
    let outcome =
        clock.run(|| rerun!(policy = "periodic(1s).max_total_delay(3s)", any_error, slow()));
    assert_eq!(outcome, Err(Down(4)));
}

#[test]
fn an_errors_own_hint_or_permanence_counts_under_any_error() {
    let waits = |error: Failure| {
        timed(|| rerun!(policy = THRICE, any_error, Err::<(), _>(error.clone()))).1
    };
    assert_eq!(waits(Failure::Fatal), []);
    assert!(waits(Failure::Throttled(secs(20)))[0] >= secs(20));
}

#[test]
fn tokio_retrys_jitter_is_full_jitter() {
    let policy = retry_policy!(periodic(1s).with_full_jitter().max_retries(2));
    let theirs = |_| FixedInterval::new(secs(1)).map(jitter).take(2).collect();
    assert_spread(theirs, &[secs(1); 2], (0.0, 1.0));
    assert_spread(|seed| waits(&policy, seed), &[secs(1); 2], (0.0, 1.0));
}

#[tokio::test(start_paused = true)]
async fn both_libraries_take_our_delays_as_their_strategy() {
    assert_eq!(adjusted(THRICE.delays(), |_, planned| planned), [secs(1); 3]);
    let (calls, start) = (Calls::new(), tokio::time::Instant::now());
    let outcome = Retry::start(THRICE.delays(), || ready(fail(&calls))).await;
    assert_eq!((outcome, start.elapsed()), (Err(Down(4)), secs(3)));
}

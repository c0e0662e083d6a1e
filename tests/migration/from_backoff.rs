//! The guide's rows for backoff 0.4. That crate is unmaintained, so it is not run beside ours.

use crate::support::*;
use semantic_retry::{Permanent, Policy, rerun, retry_policy, testing::VirtualClock};
use std::{error::Error, time::Duration};

fn default() -> Policy {
    from_the_guide!(exponential(500ms, 1.5).max_delay(60s).with_jitter_between(50%, 150%).within(15m))
}

#[test]
fn the_default_spreads_by_half_each_way_even_at_its_cap() {
    let bases: Vec<_> = (0..15).map(|n| ms(500).mul_f64(1.5_f64.powi(n)).min(secs(60))).collect();
    assert_spread(|seed| waits(&default(), seed)[..15].into(), &bases, (0.5, 1.5));
}

#[test]
fn the_default_starts_no_wait_that_would_end_after_a_quarter_of_an_hour() {
    for seed in 0..50 {
        let total: Duration = waits(&default(), seed).iter().sum();
        assert!((secs(810)..=secs(900)).contains(&total), "{total:?}");
    }
}

#[test]
fn another_randomization_factor_spreads_as_far_down_as_up() {
    let policy = retry_policy!(periodic(5s).with_jitter_between(80%, 120%).max_retries(1));
    assert_spread(|seed| waits(&policy, seed), &[secs(5)], (0.8, 1.2));
}

#[test]
fn the_elapsed_time_includes_the_attempts() {
    let (clock, calls) = (VirtualClock::new(), Calls::new());
    let slow = || {
        clock.advance(secs(3));
        fail(&calls)
    };
    let outcome = clock.run(|| rerun!(policy = "periodic(1s).within(10s)", any_error, slow()));
    assert_eq!(outcome, Err(Down(3)));
}

#[test]
fn a_permanent_error_ends_the_call() {
    let attempt = |n| -> Result<(), Box<dyn Error>> {
        Err(if n < 3 { "busy".into() } else { Permanent::new("gone").into() })
    };
    let (outcome, waits) = timed(|| rerun!(policy = default(), any_error, attempt = n, attempt(n)));
    assert_eq!((outcome.unwrap_err().to_string(), waits.len()), ("gone".into(), 2));
}

#[test]
fn retry_after_is_exact_but_advances_the_policy_and_obeys_its_limits() {
    let mut asked = [Some(ms(300)), None, Some(secs(70)), Some(secs(70))].into_iter();
    let (_, waits) = timed(|| {
        rerun!(
            policy = "exponential(1s).within(2m)",
            any_error,
            wait_from = |retry_after, _| *retry_after,
            Err::<(), _>(asked.next().flatten())
        )
    });
    assert_eq!(waits, [ms(300), secs(2), secs(70)]);
}

#[test]
fn a_loop_by_hand_is_timed_from_its_first_failure_and_can_be_reset() {
    let clock = VirtualClock::new();
    clock.run(|| {
        let mut backoff = retry_policy!(exponential(1s).within(4s)).backoff();
        for _ in 0..2 {
            clock.advance(secs(100));
            while backoff.sleep(&()) {}
            backoff.reset();
        }
    });
    assert_eq!(clock.sleeps(), [1, 2, 1, 2].map(secs));
}

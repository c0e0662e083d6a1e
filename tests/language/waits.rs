//! The waits that policies give.

use crate::failures::{Failure, ms, secs};
use semantic_retry::{Policy, Properties, retry_policy};
use std::time::Duration;

fn millis(policy: &Policy) -> Vec<u128> {
    policy.delays().take(200).map(|wait| wait.as_millis()).collect()
}

fn with_random(policy: &Policy, random: f64) -> Vec<Duration> {
    let mut sequence = policy.sequence();
    std::iter::from_fn(|| sequence.next_delay(Duration::ZERO, &(), || random)).collect()
}

#[test]
fn a_clamped_exponential_does_not_overflow() {
    assert_eq!(millis(&retry_policy!(exponential(1s).clamp(0s, 10ms).max_retries(100))), [10; 100]);
}

#[test]
fn an_exponential_starts_at_its_base_and_doubles() {
    assert_eq!(millis(&retry_policy!(exponential(50ms).max_retries(3))), [50, 100, 200]);
}

#[test]
fn a_scaled_wait_is_rounded_to_the_nearest_nanosecond() {
    // As floats, the product is just under 115 ms.
    assert_eq!(millis(&retry_policy!(exponential(100ms, 1.15).max_retries(2))), [100, 115]);
}

#[test]
fn fibonacci_adds_the_last_two() {
    assert_eq!(millis(&retry_policy!(fibonacci(1ms, 3ms).max_retries(5))), [1, 3, 4, 7, 11]);
}

#[test]
fn a_clamp_outside_jitter_bounds_it() {
    let policy = retry_policy!(exponential(400ms).with_jitter(50%).clamp(0s, 500ms).max_retries(4));
    assert_eq!(with_random(&policy, 0.999), [ms(500); 4]);
    assert_eq!(with_random(&policy, 0.25)[0], ms(450));
}

#[test]
fn jitter_scales_with_a_capped_wait() {
    let policy = retry_policy!(exponential(1s).max_delay(60s).with_jitter(50%).max_retries(20));
    assert_eq!(with_random(&policy, 0.0)[19], secs(60));
    assert_eq!(with_random(&policy, 0.5)[19], secs(75));
}

#[test]
fn full_jitter_multiplies_by_the_random_number() {
    let policy = retry_policy!(periodic(1s).with_full_jitter().max_retries(1));
    assert_eq!([0.0, 0.25].map(|random| with_random(&policy, random)[0]), [ms(0), ms(250)]);
    let drawn: std::collections::HashSet<_> = (0..20).flat_map(|_| policy.delays()).collect();
    assert!(drawn.len() > 10 && drawn.iter().all(|wait| *wait < secs(1)));
}

#[test]
fn growth_saturates_and_never_drops() {
    for policy in [
        Policy::exponential(secs(1), 3.0),
        Policy::fibonacci(Duration::ZERO, Duration::from_nanos(1)),
    ] {
        let waits: Vec<_> = policy.add_delay(ms(1)).delays().take(2000).collect();
        assert!(waits.is_sorted());
        assert_eq!(waits[1999], Duration::from_nanos(u64::MAX));
    }
}

#[test]
fn within_refuses_a_wait_that_would_end_after_it() {
    assert_eq!(millis(&retry_policy!(exponential(1s).within(5s))), [1000, 2000]);
    assert_eq!(millis(&retry_policy!(exponential(1s).within(3s))), [1000, 2000]);
    assert_eq!(
        retry_policy!(immediate().within(1s)).sequence().next_delay(secs(1), &(), || 0.0),
        None
    );
}

#[test]
fn within_ends_although_the_waits_are_zero() {
    assert_eq!(retry_policy!(immediate().within(1s)).delays().count(), 1999);
    let exact = retry_policy!(immediate().max_retries(3).and_then(periodic(1s)).within(2s));
    assert_eq!(millis(&exact), [0, 0, 0, 1000, 1000]);
}

#[test]
fn and_then_switches_for_good_at_a_false_filter() {
    let policy =
        retry_policy!(periodic(1s).only_when(transient).and_then(periodic(9s)).max_retries(5));
    let mut sequence = policy.sequence();
    let waits = [Failure::Flaky, Failure::Denied, Failure::Flaky]
        .map(|it| sequence.next_delay(ms(0), &it, || 0.0));
    assert_eq!(waits, [1, 9, 9].map(|wait| Some(secs(wait))));
}

#[test]
fn an_unknown_filter_ends_the_whole_sequence_for_good() {
    let policy =
        retry_policy!(periodic(1s).only_when(status_code == 503).union(periodic(2s)).forever());
    let mut sequence = policy.sequence();
    assert_eq!(sequence.next_delay(ms(0), &Properties::new(), || 0.0), None);
    assert_eq!(sequence.next_delay(ms(0), &Failure::Status(503), || 0.0), None);
}

#[test]
fn union_and_intersect_ask_both_sides() {
    let (short, long) =
        (retry_policy!(periodic(1s).max_retries(1)), retry_policy!(exponential(2s).max_retries(3)));
    assert_eq!(millis(&short.clone().union(long.clone())), [1000, 4000, 8000]);
    assert_eq!(millis(&short.intersect(long)), [2000]);
}

#[test]
fn an_invalid_policy_gives_up_at_once() {
    assert_eq!(Policy::immediate().clamp(secs(2), secs(1)).delays().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn backon_and_tokio_retry_accept_the_delays() {
    use backon::Retryable;
    let policy = retry_policy!(exponential(1s).only_when(transient).max_retries(3));
    let fail = || async { Err::<(), ()>(()) };
    let start = tokio::time::Instant::now();
    fail.retry(policy.delays()).await.unwrap_err();
    assert_eq!(start.elapsed(), secs(7));
    tokio_retry::Retry::start(policy.delays(), fail).await.unwrap_err();
    assert_eq!(start.elapsed(), secs(14));
}

#[test]
fn linear_adds_its_step_and_saturates() {
    assert_eq!(millis(&retry_policy!(linear(1s, 500ms).max_retries(3))), [1000, 1500, 2000]);
    let longest = Duration::from_nanos(u64::MAX);
    assert_eq!(Policy::linear(secs(1), Duration::MAX).delays().nth(3), Some(longest));
}

#[test]
fn listed_waits_come_in_turn_and_end() {
    assert_eq!(millis(&retry_policy!(waits([5ms, 1ms]).and_then(waits([9ms])))), [5, 1, 9]);
    let endless = Policy::waits(std::iter::repeat(secs(1)));
    assert_eq!(endless.validate(), Err(semantic_retry::Fault::TooManyNodes));
}

#[test]
fn decorrelated_draws_between_its_base_and_three_times_the_last() {
    let policy = retry_policy!(decorrelated(2s, 1m).max_retries(4));
    assert_eq!(with_random(&policy, 0.0), [secs(2); 4]);
    assert_eq!(with_random(&policy, 0.5), [secs(4), secs(7), ms(11_500), ms(18_250)]);
    assert_eq!(with_random(&policy, 1.0), [6, 18, 54, 60].map(secs));
    let gentler = retry_policy!(decorrelated_by(2s, 20s, 2).max_retries(4));
    assert_eq!(with_random(&gentler, 1.0), [4, 8, 16, 20].map(secs));
    // Its last wait is kept apart from its neighbour's count.
    let pair = retry_policy!(decorrelated(2s, 1m).intersect(linear(5s, 1s)).max_retries(3));
    assert_eq!(with_random(&pair, 0.5), [secs(5), secs(7), ms(11_500)]);
}

#[test]
fn exponential_between_carries_each_draw_into_the_later_waits() {
    let mut sequence = retry_policy!(exponential_between(1s, 2, 4).max_retries(4)).sequence();
    let waits = [0.9, 1.0, 0.0, 0.5].map(|random| sequence.next_delay(secs(0), &(), || random));
    assert_eq!(waits, [1, 4, 8, 24].map(|wait| Some(secs(wait))));

    let shrinking = retry_policy!(exponential_between(1s, 0.1, 0.2).max_retries(40));
    assert!(shrinking.delays().skip(1).all(|wait| wait <= ms(200)), "it never starts again");
}

#[test]
fn jitter_can_go_either_way_or_be_a_fixed_length() {
    let drawn = |policy: Policy| [0.0, 0.25, 1.0].map(|random| with_random(&policy, random)[0]);
    assert_eq!(
        drawn(retry_policy!(waits([1s]).with_jitter_between(80%, 120%))),
        [800, 900, 1200].map(ms)
    );
    assert_eq!(drawn(retry_policy!(waits([1s]).add_jitter(200ms))), [1000, 1050, 1200].map(ms));
    for text in [
        "decorrelated(1s, 9s)",
        "waits([1s]).add_jitter(1s)",
        "waits([1s]).with_jitter_between(0, 1)",
    ] {
        let policy: Policy = text.parse().unwrap();
        assert_ne!(policy.delays().next(), policy.delays().next(), "{text}");
    }
}

#[test]
fn max_total_delay_counts_every_wait_that_was_made_and_no_attempt() {
    assert_eq!(millis(&retry_policy!(exponential(1s).max_total_delay(7s))), [1000, 2000, 4000]);
    assert_eq!(millis(&retry_policy!(exponential(1s).max_total_delay(6999ms))), [1000, 2000]);
    let second = retry_policy!(waits([3s]).and_then(periodic(1s).max_total_delay(5s)));
    assert_eq!(millis(&second), [3000, 1000, 1000]);
    let shortened = retry_policy!(periodic(2s).max_total_delay(4s).union(waits([1s, 1s])));
    assert_eq!(millis(&shortened), [1000, 1000, 2000]);
    let lengthened = retry_policy!(periodic(1s).max_total_delay(4s).with_jitter(200%));
    assert_eq!(with_random(&lengthened, 0.5), [secs(2); 2]);
    let mut sequence = retry_policy!(periodic(1s).max_total_delay(1s)).sequence();
    assert_eq!(sequence.next_delay(secs(3600), &(), || 0.0), Some(secs(1)));
}

#[test]
fn except_when_stops_only_what_it_names() {
    let policy = retry_policy!(waits([1s]).except_when(status_code == 429).and_then(waits([9s])));
    let first = |failure: Properties| policy.sequence().next_delay(ms(0), &failure, || 0.0);
    assert_eq!(first(Properties::new().with("status-code", 429)), Some(secs(9)));
    assert_eq!(first(Properties::new().with("status-code", 503)), Some(secs(1)));
    assert_eq!(first(Properties::new()), Some(secs(1)));
    assert_eq!(first(Properties::new().with("status-code", "busy")), None);
    assert_eq!(millis(&retry_policy!(waits([1s]).except_when(true))), [1000]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_policy_takes_64_bytes() {
    assert_eq!(size_of::<Policy>(), 64);
}

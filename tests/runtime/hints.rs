//! Hints: how long the other side asked us to wait.

use crate::{
    failures::{Calls, Failure, ms, secs},
    isolated,
    schedules::events_of,
};
use semantic_retry::{Policy, Reason, retry_policy, testing::VirtualClock};
use std::time::Duration;

static ONCE: Policy = retry_policy!(periodic(1s).max_retries(1));

fn first_verdict(policy: &str, hint: Duration) -> Result<Duration, Reason> {
    let event = events_of(&policy.parse().unwrap(), Failure::Throttled(hint)).remove(0);
    event.wait().ok_or_else(|| event.reason().cloned().unwrap())
}

#[test]
fn a_hint_is_spread_upward_by_up_to_a_fifth_and_adds_no_retry() {
    let policy = retry_policy!(periodic(1s).max_retries(200));
    let waits = isolated(|| policy.retry(|| Err::<(), _>(Failure::Throttled(secs(10)))));
    assert_eq!(waits.len(), 200);
    assert!((secs(10)..ms(10_100)).contains(waits.iter().min().unwrap()));
    assert!((ms(11_900)..secs(12)).contains(waits.iter().max().unwrap()));
}

#[test]
fn a_hint_that_the_policy_waits_out_anyway_changes_nothing() {
    assert_eq!(first_verdict("periodic(1s).max_retries(1)", secs(1)), Ok(secs(1)));
    assert_eq!(first_verdict("periodic(5m).max_retries(1)", secs(120)), Ok(secs(300)));
}

#[test]
fn a_hint_past_a_minute_gives_up_unless_within_allows_it() {
    assert!(first_verdict("periodic(1s).max_retries(1)", secs(60)).is_ok());
    assert_eq!(first_verdict("periodic(1s).max_retries(1)", secs(61)), Err(Reason::Hint));
    assert_eq!(first_verdict("periodic(1s).max_retries(1)", Duration::MAX), Err(Reason::Hint));
    assert_eq!(first_verdict("periodic(1s).within(90s)", secs(90)), Ok(secs(90)));
    assert_eq!(first_verdict("periodic(1s).within(5s)", secs(6)), Err(Reason::Hint));
}

#[test]
fn the_spread_takes_up_to_half_of_the_time_that_is_left() {
    let waited = |seed| {
        let clock = VirtualClock::with_seed(seed);
        let policy = retry_policy!(periodic(1s).within(102s));
        clock.run(|| policy.retry(|| Err::<(), _>(Failure::Throttled(secs(100))))).unwrap_err();
        clock.elapsed()
    };
    let waits: Vec<_> = (0..50).map(waited).collect();
    assert!((secs(100)..ms(100_200)).contains(waits.iter().min().unwrap()));
    assert!((ms(100_800)..=secs(101)).contains(waits.iter().max().unwrap()));
}

#[test]
fn the_limit_is_that_of_the_branch_that_allows_the_retry() {
    let (short, long) = ("periodic(1s).within(5s)", "periodic(1s).within(50s)");
    assert!(first_verdict(&format!("{short}.union({long})"), secs(9)).is_ok());
    assert!(first_verdict(&format!("{short}.union(periodic(1s).max_retries(1))"), secs(9)).is_ok());
    assert_eq!(first_verdict(&format!("{long}.intersect({short})"), secs(9)), Err(Reason::Hint));
    assert_eq!(first_verdict(&format!("{short}.within(50s)"), secs(9)), Err(Reason::Hint));
    assert_eq!(first_verdict(&format!("never().and_then({short})"), secs(9)), Err(Reason::Hint));
}

#[test]
fn the_time_already_spent_counts_against_a_hint() {
    let events = events_of(&retry_policy!(periodic(1s).within(10s)), Failure::Throttled(secs(6)));
    assert_eq!((events.len(), events[1].reason()), (2, Some(&Reason::Hint)));
}

#[test]
fn options_bound_ignore_and_supply_hints() {
    let hinted = |seconds| move || Err::<(), _>(Failure::Throttled(secs(seconds)));
    assert_eq!(isolated(|| ONCE.schedule().max_hint(secs(5)).retry(hinted(6))), []);
    assert!(isolated(|| ONCE.schedule().max_hint(secs(600)).retry(hinted(600)))[0] >= secs(600));
    assert_eq!(isolated(|| ONCE.schedule().ignore_hints().retry(hinted(600))), [secs(1)]);
    assert_eq!(isolated(|| ONCE.schedule().max_hint(Duration::MAX).retry(hinted(u64::MAX))), []);
    let from_text = ONCE.schedule().hint_from(|text: &&str| text.parse().ok().map(secs));
    assert!(isolated(|| from_text.retry(|| Err::<(), _>("30")))[0] >= secs(30));
    assert_eq!(isolated(|| from_text.retry(|| Err::<(), _>("soon"))), [secs(1)]);
}

#[tokio::test]
async fn a_deadline_bounds_a_hint() {
    let (clock, calls) = (VirtualClock::new(), Calls::default());
    for (hint, attempts) in [(119, 2), (120, 1)] {
        let schedule = ONCE.schedule().deadline(secs(120));
        let call = schedule.retry_async(|| async { calls.fail(Failure::Throttled(secs(hint))) });
        assert_eq!(clock.run_async(call).await, Err(Failure::Throttled(secs(hint))));
        assert_eq!(calls.take(), attempts);
    }
}

#[test]
fn an_endless_policy_waits_for_any_hint_up_to_its_max_hint() {
    let forever = retry_policy!(periodic(1s).forever()).schedule();
    let first_wait = |schedule: &semantic_retry::Schedule, hint| {
        let mut answers = [Err(Failure::Throttled(hint)), Ok(())].into_iter();
        isolated(|| schedule.retry(|| answers.next().unwrap()).unwrap())[0]
    };
    assert!((secs(61)..secs(74)).contains(&first_wait(&forever, secs(61))));
    assert_eq!(first_wait(&forever, Duration::MAX), secs(3600));
    assert_eq!(first_wait(&forever.max_hint(secs(5)), secs(61)), secs(5));
}

#[test]
fn a_hint_counts_toward_max_total_delay_and_cannot_pass_it() {
    for policy in ["periodic(1s).max_total_delay(25s)", "immediate().max_total_delay(25s)"] {
        let events = events_of(&policy.parse().unwrap(), Failure::Throttled(secs(10)));
        let waits: Vec<_> = events.iter().filter_map(|event| event.wait()).collect();
        assert_eq!((waits.len(), events[2].reason()), (2, Some(&Reason::Hint)), "{policy}");
        assert!((secs(20)..=secs(25)).contains(&waits.iter().sum()), "{policy}");
    }
    assert_eq!(first_verdict("periodic(1s).max_total_delay(90s)", secs(90)), Ok(secs(90)));
    let both = "periodic(1s).max_total_delay(5s).within(1m)";
    assert_eq!(first_verdict(both, secs(6)), Err(Reason::Hint));
}

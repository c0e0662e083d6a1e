//! `Schedule::hedged`.

use crate::script::{DOWN, Fault, Script, counts, ms};
use semantic_retry::{Budget, Hedge, Policy, Reason, Schedule};
use std::sync::{Arc, Mutex};

fn schedule(policy: &str) -> Schedule {
    policy.parse::<Policy>().unwrap().schedule()
}

#[tokio::test(start_paused = true)]
async fn hedges_and_retries_draw_on_one_count() {
    for retries in 0..6 {
        for cap in 0..4 {
            for latency in [1, 15, 100] {
                let hedge = Hedge::after(ms(10)).max_hedges(cap);
                let schedule = schedule(&format!("periodic(5ms).max_retries({retries})"));
                let script = Script::new([(latency, DOWN)]);
                assert_eq!(schedule.hedged(&hedge).retry_async(|| script.attempt()).await, DOWN);
                assert_eq!(script.starts().len(), retries + 1, "cap {cap}, {latency} ms");
                assert_eq!(hedge.stats().issued, u64::from(cap).min(retries as u64));
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_follows_once_the_whole_group_has_failed() {
    let (hedge, events) = (Hedge::after(ms(10)), Mutex::new(Vec::new()));
    let schedule = schedule("periodic(100ms).max_retries(2)")
        .hedged(&hedge)
        .on_event(|event| events.lock().unwrap().push((event.attempt(), event.wait())));
    let script = Script::new([(30, DOWN)]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, DOWN);
    assert_eq!(script.starts(), [0, 10, 140]);
    assert_eq!(*events.lock().unwrap(), [(2, Some(ms(100))), (3, None)]);
}

#[tokio::test(start_paused = true)]
async fn a_hedge_after_a_failure_is_reported_as_a_retry_without_a_wait() {
    let (hedge, waits) = (Hedge::after(ms(10)), Mutex::new(Vec::new()));
    let schedule = schedule("periodic(100ms).max_retries(2)")
        .on_retry(|_: &Fault, wait| waits.lock().unwrap().push(wait))
        .hedged(&hedge);
    let script = Script::new([(1, DOWN), (1, DOWN), (1, Ok(3))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(3));
    assert_eq!(*waits.lock().unwrap(), [ms(0), ms(100)]);
    assert_eq!(counts(hedge.stats()), [1, 0, 0, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_hedge_that_is_not_made_costs_no_retry() {
    let hedge = Hedge::after(ms(10)).budget(0.0, 0);
    let schedule = schedule("exponential(100ms).max_retries(2)").hedged(&hedge);
    let script = Script::new([(20, DOWN)]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, DOWN);
    assert_eq!(script.starts(), [0, 120, 340]);
}

#[tokio::test(start_paused = true)]
async fn filters_judge_a_failure_and_let_a_slow_attempt_pass() {
    let hedge = Hedge::after(ms(10));
    let schedule = schedule("immediate().only_when(status_code == 502).max_retries(3)");
    let schedule = schedule.hedged(&hedge);
    let script = Script::new([(1, DOWN), (1, Ok(2))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, DOWN);
    let script = Script::new([(100, Ok(1)), (1, Ok(2))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(2));
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_ends_the_group_may_still_be_retried() {
    let hedge = Hedge::after(ms(10));
    let schedule = schedule("periodic(100ms).max_retries(2)").hedged(&hedge);
    let script = Script::new([(50, Ok(1)), (1, Err(Fault::Status(404))), (1, Ok(3))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(3));
    assert_eq!(script.starts(), [0, 10, 111]);
}

#[tokio::test(start_paused = true)]
async fn a_hint_to_one_attempt_binds_the_retry_after_another() {
    let hedge = Hedge::after(ms(10));
    let schedule = schedule("immediate().max_retries(5)").hedged(&hedge);
    let script = Script::new([(50, DOWN), (1, Err(Fault::Busy(1000))), (1, Ok(3))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(3));
    assert!(matches!(script.starts()[..], [0, 10, 1011..=1212]), "{:?}", script.starts());

    let script = Script::new([(50, DOWN), (1, Err(Fault::Busy(u64::MAX))), (1, Ok(3))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, DOWN);

    let script = Script::new([(50, DOWN), (1, Err(Fault::Busy(1000))), (1, Ok(3))]);
    assert_eq!(schedule.ignore_hints().retry_async(|| script.attempt()).await, Ok(3));
    assert_eq!(script.starts(), [0, 10, 50]);
}

#[tokio::test(start_paused = true)]
async fn a_hint_too_long_for_a_hedge_may_fit_the_policys_wait() {
    let hedge = Hedge::after(ms(10));
    let schedule = schedule("periodic(2m).max_retries(1)").hedged(&hedge);
    let script = Script::new([(1, Err(Fault::Busy(70_000))), (1, Ok(2))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(2));
    assert_eq!(script.starts(), [0, 120_001]);
}

#[tokio::test(start_paused = true)]
async fn the_group_has_one_deadline() {
    let (hedge, reason) = (Hedge::after(ms(20)).max_hedges(9), Mutex::new(None));
    let schedule = schedule("immediate().max_retries(9)")
        .deadline(ms(50))
        .hedged(&hedge)
        .on_event(|event| *reason.lock().unwrap() = event.reason().cloned());
    let script = Script::new([(900, Ok(1))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Err(Fault::TimedOut));
    assert_eq!((script.starts(), script.now(), script.running()), (vec![0, 20, 40], 50, 0));
    assert_eq!(*reason.lock().unwrap(), Some(Reason::Deadline));
}

#[tokio::test(start_paused = true)]
async fn each_attempt_has_its_own_timeout() {
    let hedge = Hedge::after(ms(20));
    let schedule = schedule("immediate().max_retries(1)").hedged(&hedge).timeout(ms(50));
    let script = Script::new([(55, Ok(1)), (45, Ok(2))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(2));
    let script = Script::new([(900, Ok(1))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Err(Fault::TimedOut));
    assert_eq!(script.now(), 70);
}

#[tokio::test(start_paused = true)]
async fn no_hedge_starts_past_within() {
    let hedge = Hedge::after(ms(20)).max_hedges(9);
    let schedule = schedule("immediate().within(50ms)").hedged(&hedge);
    let script = Script::new([(900, Ok(1))]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(1));
    assert_eq!(script.starts(), [0, 20, 40]);
}

#[tokio::test(start_paused = true)]
async fn the_schedules_budget_pays_for_hedges_too() {
    let (hedge, budget) = (Hedge::after(ms(10)).max_hedges(9), Budget::new(0.0, 2));
    let schedule = schedule("immediate().max_retries(99)").hedged(&hedge).with_budget(&budget);
    let script = Script::new([(100, DOWN)]);
    assert_eq!(schedule.retry_async(|| script.attempt()).await, DOWN);
    assert_eq!(script.starts(), [0, 10, 20]);
}

#[tokio::test(start_paused = true)]
async fn a_layer_that_is_spent_makes_no_more_hedges() {
    let hedge = Hedge::after(ms(10));
    let inner = schedule("immediate().max_retries(2)").hedged(&hedge);
    let script = Script::new([(30, DOWN)]);
    let outer = schedule("periodic(1ms).max_retries(3)");
    assert_eq!(outer.retry_async(|| inner.retry_async(|| script.attempt())).await, DOWN);
    assert_eq!((script.starts().len(), hedge.stats().issued), (6, 1));
}

#[tokio::test(start_paused = true)]
async fn until_says_which_values_win_and_the_call_can_be_spawned() {
    let schedule = schedule("immediate().max_retries(1)")
        .until(|version: &u32| *version >= 7)
        .hedged(Arc::new(Hedge::after(ms(10))))
        .any_error();
    let task = tokio::spawn(async move {
        let script = Script::new([(50, Ok(7)), (1, Ok(6))]);
        schedule.retry_async(|| script.attempt()).await
    });
    assert_eq!(task.await.unwrap(), Ok(7));
}

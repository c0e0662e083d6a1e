//! `Hedge::run`.

use crate::script::{DOWN, Fault, Script, counts, ms};
use semantic_retry::{Hedge, Policy, testing::VirtualClock};
use std::{cell::Cell, pin::pin, rc::Rc};
use tokio::time::timeout;

#[tokio::test(start_paused = true)]
async fn a_quick_call_is_not_hedged() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(10, Ok(1))]));
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
    assert_eq!(script.starts(), [0]);
    assert_eq!((hedge.stats().calls, counts(hedge.stats())), (1, [0; 5]));
}

#[tokio::test(start_paused = true)]
async fn the_loser_is_dropped_before_the_call_returns() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(100, Ok(1)), (10, Ok(2))]));
    let mut call = pin!(hedge.run(|| script.attempt()));
    assert_eq!(call.as_mut().await, Ok(2));
    assert_eq!((script.now(), script.running()), (20, 0));
    assert_eq!(counts(hedge.stats()), [1, 0, 1, 1, 0]);
    assert_eq!(hedge.stats().added_load(), 1.0);
}

#[tokio::test(start_paused = true)]
async fn the_first_attempt_can_still_win() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(15, Ok(1)), (100, Ok(2))]));
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
    assert_eq!(counts(hedge.stats()), [1, 0, 0, 1, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_second_success_is_counted_as_late() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, Ok(1)), (20, Ok(2))]));
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
    assert_eq!(counts(hedge.stats()), [1, 0, 0, 0, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_hedge_that_fails_fast_does_not_win() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(100, Ok(1)), (1, DOWN)]));
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
    assert_eq!(script.starts(), [0, 10]);
}

#[tokio::test(start_paused = true)]
async fn the_last_attempt_to_fail_gives_the_error() {
    let hedge = Hedge::after(ms(10)).max_hedges(5).budget(0.0, 1);
    let script = Script::new([(50, Err(Fault::Status(502))), (1, DOWN)]);
    assert_eq!(hedge.run(|| script.attempt()).await, Err(Fault::Status(502)));
    assert_eq!((script.starts(), script.now()), (vec![0, 10], 50));
    assert_eq!(counts(hedge.stats()), [1, 1, 0, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn hedges_come_one_delay_apart_up_to_the_cap() {
    for (cap, starts) in [(0, &[0][..]), (1, &[0, 10]), (3, &[0, 10, 20, 30])] {
        let (hedge, script) = (Hedge::after(ms(10)).max_hedges(cap), Script::new([(99, Ok(1))]));
        assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
        assert_eq!(script.starts(), starts);
    }
}

#[tokio::test(start_paused = true)]
async fn a_transient_failure_starts_the_next_hedge_at_once() {
    let hedge = Hedge::after(ms(50)).max_hedges(3);
    let script = Script::new([(2, DOWN), (500, Ok(2)), (3, DOWN), (4, Ok(4))]);
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(4));
    assert_eq!(script.starts(), [0, 2, 52, 55]);
    assert_eq!(counts(hedge.stats()), [3, 0, 1, 1, 0]);
}

#[tokio::test(start_paused = true)]
async fn any_other_failure_ends_the_group() {
    for fault in [Fault::Status(404), Fault::Fatal] {
        let hedge = Hedge::after(ms(10)).max_hedges(3);
        let script = Script::new([(100, Ok(1)), (1, Err(fault))]);
        assert_eq!(hedge.run(|| script.attempt()).await, Err(fault));
        assert_eq!((script.now(), script.running()), (11, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_hint_puts_the_next_hedge_off() {
    let hedge = Hedge::after(ms(10)).max_hedges(2);
    let script = Script::new([(1, Err(Fault::Busy(100))), (1, Ok(2))]);
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(2));
    assert!(matches!(script.starts()[..], [0, 101..=122]), "{:?}", script.starts());

    let script = Script::new([(900, Ok(1)), (1, Err(Fault::Busy(100))), (1, Ok(3))]);
    assert_eq!(hedge.run(|| script.attempt()).await, Ok(3));
    assert!(matches!(script.starts()[..], [0, 10, 111..=132]), "{:?}", script.starts());
}

#[tokio::test(start_paused = true)]
async fn a_hint_that_is_too_long_stops_hedges() {
    let hedge = Hedge::after(ms(10)).max_hedges(2);
    let script = Script::new([(1, Err(Fault::Busy(61_000))), (1, Ok(2))]);
    assert_eq!(hedge.run(|| script.attempt()).await, Err(Fault::Busy(61_000)));
    assert_eq!((script.now(), counts(hedge.stats())), (1, [0, 1, 0, 0, 0]));
}

#[tokio::test(start_paused = true)]
async fn a_hint_to_a_layer_inside_puts_the_hedge_off() {
    let inner = Policy::immediate().max_retries(1);
    let script = Script::new([(1, Err(Fault::Busy(100))), (500, Ok(2)), (1, Ok(3))]);
    let outcome = Hedge::after(ms(10)).run(|| inner.retry_async(|| script.attempt())).await;
    assert!(outcome.is_ok());
    assert!(script.starts()[1..].iter().all(|start| *start > 100), "{:?}", script.starts());
}

#[tokio::test(start_paused = true)]
async fn a_value_that_is_not_accepted_never_wins() {
    let hedge = Hedge::after(ms(10));
    let fresh = hedge.accept(|version: &u32| *version >= 7);
    let script = Script::new([(50, Ok(7)), (1, Ok(6))]);
    assert_eq!(fresh.run(|| script.attempt()).await, Ok(7));

    let script = Script::new([(1, Ok(6))]);
    assert_eq!(fresh.run(|| script.attempt()).await, Err(Fault::NotReady));
    assert_eq!(script.starts(), [0, 1]);
}

#[tokio::test(start_paused = true)]
async fn when_judges_errors_without_classify() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(1, DOWN), (1, Ok(2))]));
    let attempt = || async { script.attempt().await.map_err(|_| 503_u16) };
    assert_eq!(hedge.when(|status: &u16| *status == 503).run(attempt).await, Ok(2));
}

#[tokio::test(start_paused = true)]
async fn the_budget_bounds_the_added_load() {
    let hedge = Hedge::after(ms(10));
    for _ in 0..1000 {
        let script = Script::new([(50, Ok(1))]);
        assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
    }
    let stats = hedge.stats();
    assert_eq!((stats.issued, stats.suppressed), (109, 891));
}

async fn calls(hedge: &Hedge, latencies: impl IntoIterator<Item = u64>) {
    for millis in latencies {
        let script = Script::new([(millis, Ok(1))]);
        hedge.run(|| script.attempt()).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn the_percentile_needs_samples_and_follows_a_change() {
    let hedge = Hedge::at_percentile(95.0);
    calls(&hedge, 1..100).await;
    assert_eq!((hedge.delay(), hedge.stats().issued), (None, 0));
    calls(&hedge, [100]).await;
    assert_eq!(hedge.delay(), Some(ms(95)));
    calls(&hedge, [400; 100]).await;
    assert_eq!(hedge.delay(), Some(ms(400)));
    calls(&hedge, [5; 1000]).await;
    assert_eq!(hedge.delay(), Some(ms(5)));
    calls(&hedge, [0; 1000]).await;
    assert_eq!(hedge.delay(), Some(ms(1)));
}

#[tokio::test(start_paused = true)]
async fn a_hedged_call_is_measured_from_its_first_attempt() {
    let hedge = Hedge::at_percentile(50.0).budget(1.0, 10);
    calls(&hedge, [10; 100]).await;
    for _ in 0..200 {
        let script = Script::new([(900, Ok(1)), (1, Ok(2))]);
        assert_eq!(hedge.run(|| script.attempt()).await, Ok(2));
    }
    assert_eq!(hedge.delay(), Some(ms(11)));
}

#[tokio::test(start_paused = true)]
async fn a_fresh_hedge_keeps_the_settings_alone() {
    let used = Hedge::at_percentile(50.0).max_hedges(3).budget(0.0, 2);
    calls(&used, [10; 100].into_iter().chain([99])).await;
    let fresh = used.fresh();
    assert_eq!((fresh.delay(), fresh.stats().calls), (None, 0));
    calls(&fresh, [10; 100].into_iter().chain([99])).await;
    assert_eq!((fresh.stats(), fresh.stats().issued), (used.stats(), 2));
}

#[test]
fn a_percentile_is_from_1_to_100() {
    for bad in [0.95, -1.0, 100.1, f64::NAN] {
        assert!(Hedge::try_at_percentile(bad).is_none());
    }
    assert!(Hedge::try_at_percentile(100.0).is_some());
}

#[tokio::test(start_paused = true)]
async fn dropping_the_call_drops_every_attempt() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(100, Ok(1))]));
    assert!(timeout(ms(50), hedge.run(|| script.attempt())).await.is_err());
    assert_eq!((script.starts().len(), script.running()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn a_static_hedge_serves_spawned_tasks() {
    static HEDGE: Hedge = Hedge::after(ms(10));
    let task = tokio::spawn(async {
        let script = Script::new([(100, Ok(1)), (1, Ok(2))]);
        HEDGE.accept(|value: &u32| *value > 0).run(|| script.attempt()).await
    });
    assert_eq!(task.await.unwrap(), Ok(2));
}

#[tokio::test]
async fn attempts_need_not_be_send_and_run_on_a_virtual_clock() {
    let (clock, latency) = (VirtualClock::new(), Rc::new(Cell::new(90_000)));
    let hedge = Hedge::after(ms(30_000));
    let call = hedge.run(|| async {
        clock.sleep(ms(latency.replace(1000))).await;
        Ok::<_, ()>(())
    });
    assert_eq!(clock.run_async(call).await, Ok(()));
    assert_eq!(clock.elapsed(), ms(31_000));
}

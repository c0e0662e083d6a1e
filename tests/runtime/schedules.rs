//! `Schedule` and its options.

use crate::{
    failures::{Calls, Failure, ms, secs},
    isolated,
};
use semantic_retry::{
    Budget, Event, Policy, Properties, Reason, retry_policy, testing::VirtualClock,
};
use std::{cell::RefCell, future::pending, panic, sync::Arc};
use tokio::time::{Instant, sleep};

static THRICE: Policy = retry_policy!(periodic(1s).max_retries(3));

/// The events of a call that always fails with `failure`.
pub fn events_of(policy: &Policy, failure: impl semantic_retry::Classify + Clone) -> Vec<Event> {
    let events = RefCell::new(Vec::new());
    let schedule = policy.schedule().on_event(|event| events.borrow_mut().push(event.clone()));
    isolated(|| assert!(schedule.retry(|| Err::<(), _>(failure.clone())).is_err()));
    events.take()
}

#[test]
fn the_last_error_comes_back_without_a_final_sleep() {
    let (clock, calls) = (VirtualClock::new(), Calls::default());
    let outcome = clock.run(|| {
        retry_policy!(periodic(2s).max_retries(1)).retry(|| Err::<(), _>(calls.next().to_string()))
    });
    assert_eq!((outcome, clock.elapsed()), (Err("2".into()), secs(2)));
}

#[test]
fn success_ends_the_call() {
    let calls = Calls::default();
    assert_eq!(isolated(|| assert_eq!(THRICE.retry(|| calls.succeed_at(3)), Ok(3))), [secs(1); 2]);
}

#[test]
fn within_gives_up_at_three_seconds_and_not_at_seven() {
    let clock = VirtualClock::new();
    clock.run(|| retry_policy!(exponential(1s).within(5s)).retry(|| Err::<(), _>(()))).unwrap_err();
    assert_eq!(clock.elapsed(), secs(3));
}

#[test]
fn within_counts_the_first_attempt_and_never_cancels() {
    let clock = VirtualClock::new();
    let slow = || {
        clock.advance(secs(4));
        Err::<(), _>(())
    };
    clock.run(|| retry_policy!(periodic(1s).within(6s)).retry(slow)).unwrap_err();
    assert_eq!((clock.sleeps(), clock.elapsed()), (vec![secs(1)], secs(9)));
}

#[test]
fn a_schedule_used_an_hour_later_starts_afresh() {
    let schedule = retry_policy!(exponential(1s).max_retries(2).within(10s)).schedule();
    let clock = VirtualClock::new();
    for _ in 0..2 {
        clock.run(|| schedule.retry(|| Err::<(), _>(()))).unwrap_err();
        clock.advance(secs(3600));
    }
    assert_eq!(clock.sleeps(), [1, 2, 1, 2].map(secs));
}

#[test]
fn a_panic_is_not_retried() {
    static CALLS: Calls = Calls::new();
    let attempt = || -> Result<(), ()> { panic!("attempt {}", CALLS.next()) };
    assert!(panic::catch_unwind(|| THRICE.retry(attempt)).is_err());
    assert_eq!(CALLS.take(), 1);
}

#[test]
#[should_panic(expected = "invalid retry policy: jitter must be finite")]
fn an_invalid_policy_has_no_schedule() {
    let _ = Policy::never().with_jitter(-1.0).schedule();
}

#[test]
fn each_give_up_says_why() {
    let last = |policy: &str, failure| {
        let events = events_of(&policy.parse().unwrap(), failure);
        (events.len(), events.last().unwrap().reason().cloned().unwrap())
    };
    let filtered = "immediate().only_when(status_code == 503)";
    assert_eq!(last("immediate().max_retries(2)", Failure::Flaky), (3, Reason::Exhausted));
    assert_eq!(last("immediate()", Failure::Fatal), (1, Reason::Permanent));
    assert_eq!(last(filtered, Failure::Status(404)), (1, Reason::Filtered));
    assert_eq!(last(filtered, Failure::Flaky), (1, Reason::MissingProperty("status-code".into())));
    assert_eq!(
        last("immediate().only_when(error_type == true)", Failure::Flaky),
        (1, Reason::Mismatch("error-type".into()))
    );
    for pair in [format!("{filtered}.union(never())"), format!("never().union({filtered})")] {
        assert_eq!(last(&pair, Failure::Status(404)), (1, Reason::Exhausted));
    }
    let trap = Properties::new().with("trap-type", "explicit");
    assert_eq!(events_of(&THRICE, trap)[0].reason(), Some(&Reason::Permanent));
}

#[test]
fn events_count_attempts_and_hold_no_message() {
    let events = events_of(&THRICE, Failure::Status(503));
    let seen: Vec<_> = events.iter().map(|event| (event.attempt(), event.wait())).collect();
    assert_eq!(seen, [(1, Some(secs(1))), (2, Some(secs(1))), (3, Some(secs(1))), (4, None)]);
    assert_eq!(
        (events[0].error_type(), events[0].status_code(), events[0].rule()),
        (Some("http-status"), Some(503), None)
    );
    let (site, name) = (events[3].site().unwrap(), std::any::type_name::<Failure>());
    assert!(site.starts_with(file!()));
    let expected =
        format!("{site}: attempt 4 failed with {name}; giving up: the retries are used up");
    assert_eq!(events[3].to_string(), expected);
    assert!(!format!("{:?}", events_of(&THRICE, "hunter2")).contains("hunter2"));
}

#[test]
fn when_and_any_error_stand_in_for_classify() {
    struct Opaque(u32);
    let (policy, calls) =
        (retry_policy!(immediate().only_when(transient).max_retries(5)), Calls::default());
    let attempt = || Err::<(), _>(Opaque(calls.next()));
    assert!(policy.schedule().when(|error: &Opaque| error.0 < 3).retry(attempt).is_err());
    assert_eq!(calls.take(), 3);
    assert!(policy.schedule().any_error().retry(attempt).is_err());
    assert_eq!(calls.take(), 6);
    assert!(policy.schedule().when(|_: &Opaque| false).any_error().retry(attempt).is_err());
    assert_eq!(calls.take(), 1);
}

#[test]
fn each_failure_is_projected_once() {
    let policy =
        retry_policy!(immediate().only_when(prop("n") > 0 && prop("n") < 3).max_retries(9));
    let (calls, projections) = (Calls::default(), Calls::default());
    let schedule = policy.schedule().with_properties(|n: &u32| {
        projections.next();
        Properties::new().with("n", n)
    });
    assert_eq!(schedule.retry(|| Err::<(), _>(calls.next())), Err(3));
    assert_eq!(projections.take(), 3);
}

#[test]
fn on_retry_sees_each_error_and_wait_but_not_the_last() {
    let (seen, calls) = (RefCell::new(Vec::new()), Calls::default());
    let schedule =
        THRICE.schedule().any_error().on_retry(|n: &u32, wait| seen.borrow_mut().push((*n, wait)));
    isolated(|| assert_eq!(schedule.retry(|| Err::<(), _>(calls.next())), Err(4)));
    assert_eq!(seen.take(), [1, 2, 3].map(|n| (n, secs(1))));
}

#[test]
fn until_polls_past_filters_and_when() {
    let policy = retry_policy!(immediate().only_when(status_code == 503).max_retries(3));
    let calls = Calls::default();
    let ready_at = |wanted| {
        let schedule =
            policy.schedule().when(|_: &Failure| false).until(move |n: &u32| *n == wanted);
        (schedule.retry(|| Ok(calls.next())), calls.take())
    };
    assert_eq!(ready_at(4), (Ok(4), 4));
    assert_eq!(ready_at(5), (Err(Failure::Pending), 4));
}

#[test]
fn reset_after_starts_the_policy_afresh_after_a_long_attempt() {
    let schedule =
        retry_policy!(exponential(10s).max_retries(2).within(1m)).schedule().reset_after(secs(10));
    let (clock, calls) = (VirtualClock::new(), Calls::default());
    let connect = || {
        clock.advance(
            [secs(9), secs(3600), secs(10)]
                .get(calls.next() as usize - 1)
                .copied()
                .unwrap_or(secs(1)),
        );
        Err::<(), _>(())
    };
    clock.run(|| schedule.retry(connect)).unwrap_err();
    assert_eq!(clock.sleeps(), [10, 10, 10, 20].map(secs));
}

#[tokio::test(start_paused = true)]
async fn reset_after_does_not_count_an_async_wait_as_the_attempt() {
    let schedule = retry_policy!(periodic(1m).max_retries(2)).schedule().reset_after(secs(10));
    let calls = Calls::default();
    schedule.retry_async(|| async { calls.succeed_at(9) }).await.unwrap_err();
    assert_eq!(calls.take(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_cancels_one_attempt_and_is_transient() {
    let schedule =
        retry_policy!(periodic(1s).only_when(transient).max_retries(2)).schedule().timeout(secs(5));
    let start = Instant::now();
    assert_eq!(schedule.retry_async(pending::<Result<(), _>>).await, Err(Failure::Slow));
    assert_eq!(start.elapsed(), secs(17));

    // Only the attempt that timed out is transient.
    let calls = Calls::default();
    let slow_then_denied = || async {
        sleep(secs(if calls.next() == 1 { 9 } else { 4 })).await;
        Err::<(), _>(Failure::Denied)
    };
    assert_eq!(
        (schedule.retry_async(slow_then_denied).await, calls.take()),
        (Err(Failure::Denied), 2)
    );
}

#[tokio::test(start_paused = true)]
async fn a_deadline_cancels_the_call_and_starts_no_hopeless_wait() {
    let schedule = retry_policy!(periodic(2s).forever()).schedule().deadline(secs(6));
    let start = Instant::now();
    assert_eq!(schedule.retry_async(pending::<Result<(), _>>).await, Err(Failure::Slow));
    assert_eq!(start.elapsed(), secs(6));
    assert_eq!(
        schedule.retry_async(|| async { Err::<(), _>(Failure::Flaky) }).await,
        Err(Failure::Flaky)
    );
    assert_eq!(start.elapsed(), secs(6 + 4));
}

#[tokio::test(start_paused = true)]
async fn nothing_runs_after_the_future_is_dropped() {
    let (policy, calls) = (retry_policy!(periodic(60s).forever()), Calls::default());
    let call = policy.retry_async(|| async { calls.fail(()) });
    tokio::time::timeout(secs(1), call).await.unwrap_err();
    sleep(secs(600)).await;
    assert_eq!(calls.take(), 1);
}

#[test]
fn a_budget_is_earned_by_calls_and_spent_by_retries() {
    let (budget, calls) = (Arc::new(Budget::new(0.5, 2)), Calls::default());
    let schedule =
        retry_policy!(periodic(5ms).max_retries(100)).schedule().with_budget(Arc::clone(&budget));
    assert_eq!(isolated(|| schedule.retry(|| calls.fail(())).unwrap_err()), [ms(5); 2]);
    assert_eq!((calls.take(), budget.available()), (3, 0));
    for expected in [0, 1, 1, 2, 2, 2] {
        schedule.retry(|| Ok::<_, ()>(())).unwrap();
        assert_eq!(budget.available(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn an_attempt_that_hung_until_its_timeout_was_not_healthy() {
    let (schedule, calls) =
        (THRICE.schedule().reset_after(secs(30)).timeout(secs(60)), Calls::default());
    let hang = || async {
        assert!(calls.next() <= 4);
        pending::<Result<(), Failure>>().await
    };
    assert_eq!((schedule.retry_async(hang).await, calls.take()), (Err(Failure::Slow), 4));
}

#[test]
fn a_long_attempt_that_made_no_connection_does_not_start_the_policy_afresh() {
    for (failure, expected) in
        [(Failure::Refused, 4), (Failure::Flaky, 50), (Failure::Throttled(secs(1)), 50)]
    {
        let (clock, calls) = (VirtualClock::new(), Calls::default());
        let schedule = retry_policy!(periodic(1s).max_retries(3)).schedule().reset_after(secs(60));
        let connect = || {
            clock.advance(secs(127));
            if calls.next() < 50 { Err(failure.clone()) } else { Ok(()) }
        };
        let _ = clock.run(|| schedule.retry(connect));
        assert_eq!(calls.take(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_closure_does_not_hide_what_an_error_says_of_itself() {
    /// Its impl is written by hand, and not registered.
    struct Lost<'a>(&'a bool);
    impl semantic_retry::Classify for Lost<'_> {
        fn is_permanent(&self) -> bool {
            *self.0
        }
        fn retry_hint(&self) -> Option<std::time::Duration> {
            Some(secs(30))
        }
    }
    /// It has no `Classify`, and its source has.
    #[derive(Debug)]
    struct Outer(Failure);
    impl std::fmt::Display for Outer {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("outer")
        }
    }
    impl std::error::Error for Outer {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }

    let (policy, calls) = (retry_policy!(immediate().max_retries(3)), Calls::default());
    let (is_permanent, hedge) = (true, semantic_retry::Hedge::after(secs(1)));
    let lost = || calls.fail(Lost(&is_permanent));
    let outer = || calls.fail(Outer(Failure::Fatal));
    let _ = policy.schedule().when(|_: &Lost<'_>| true).retry(lost);
    let _ = policy.schedule().with_properties(|_: &Lost<'_>| Default::default()).retry(lost);
    let _ = policy.schedule().when(|_: &Lost<'_>| true).retry_async(|| async { lost() }).await;
    let _ = hedge.when(|_: &Lost<'_>| true).run(|| async { lost() }).await;
    let _ = policy.schedule().when(|_: &Outer| true).retry(outer);
    let _ = hedge.when(|_: &Outer| true).run(|| async { outer() }).await;
    let _ = policy.schedule().any_error().retry(|| calls.fail(Failure::Fatal));
    assert_eq!(calls.take(), 7);

    let hinted = policy.schedule().when(|_: &Lost<'_>| true);
    assert!(isolated(|| hinted.retry(|| calls.fail(Lost(&false))))[0] >= secs(30));
}

#[tokio::test(start_paused = true)]
async fn a_schedule_with_closures_is_kept_in_a_struct() {
    use semantic_retry::{BoxedSchedule, Budget, Hedge};
    use std::sync::Arc;
    struct Client {
        plain: BoxedSchedule<u16>,
        poll: BoxedSchedule<Failure, u32>,
        hedged: BoxedSchedule<Failure>,
    }
    let (policy, retries) = (retry_policy!(immediate().max_retries(3)), Arc::new(Calls::default()));
    let (counter, hedge) = (Arc::clone(&retries), Arc::new(Hedge::after(secs(1))));
    let client = Client {
        plain: (policy.schedule().when(|status: &u16| *status >= 500))
            .on_retry(move |_: &u16, _| _ = counter.next())
            .with_budget(Arc::new(Budget::new(0.0, 4)))
            .boxed(),
        poll: policy.schedule().until(|n: &u32| *n == 3).boxed(),
        hedged: policy.schedule().hedged(Arc::clone(&hedge)).deadline(secs(5)).boxed(),
    };
    assert_eq!((client.plain.retry(|| Err::<(), _>(404)), retries.take()), (Err(404), 0));
    assert_eq!((client.plain.retry(|| Err::<&str, _>(503)), retries.take()), (Err(503), 3));
    let spawned =
        tokio::spawn(async move { client.plain.retry_async(async || Err::<(), _>(503)).await });
    assert_eq!((spawned.await.unwrap(), retries.take()), (Err(503), 1), "the budget's last token");

    let polls = Calls::default();
    assert_eq!(client.poll.retry(|| Ok(polls.next())), Ok(3));
    let hung = client.hedged.retry_async(std::future::pending::<Result<(), _>>).await;
    assert_eq!((hung, hedge.stats().issued), (Err(Failure::Slow), 1));
    let blocking = std::panic::AssertUnwindSafe(|| client.hedged.retry(|| Ok(())));
    assert!(std::panic::catch_unwind(blocking).is_err());
}

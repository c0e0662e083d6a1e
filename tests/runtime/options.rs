//! The keys of the macros as a schedule's methods, and futures that own their schedule.

use crate::{
    failures::{Calls, Failure, ms, secs},
    isolated,
};
use semantic_retry::{
    BoxedSchedule, Budget, Classify, Hedge, Policy, Reason, StopToken, retry_policy,
    schedule::{AnyValue, Reported},
};
use std::{
    future::{pending, ready},
    sync::{Arc, Mutex},
};

#[test]
fn the_hooks_work_alike_on_a_schedule_and_in_its_box() {
    let seen = Arc::new(Mutex::new(vec![]));
    let log = Arc::clone(&seen);
    let schedule = retry_policy!(exponential(1s).max_retries(2))
        .schedule()
        .report()
        .log_error()
        .reset_when(|error: &Failure| *error == Failure::Refused)
        .wait_from(|error: &Failure, _| (*error == Failure::Denied).then_some(ms(7)))
        .observe(move |_: &Failure, event| {
            log.lock().unwrap().extend(event.error_message().map(String::from))
        });
    let boxed: BoxedSchedule<Failure, AnyValue, Reported> = schedule.boxed();
    for is_boxed in [false, true] {
        let mut script = [Failure::Flaky, Failure::Denied, Failure::Refused].into_iter();
        let attempt = || Err::<(), _>(script.next().unwrap_or(Failure::Flaky));
        let waits = isolated(|| {
            let outcome = if is_boxed { boxed.retry(attempt) } else { schedule.retry(attempt) };
            assert_eq!(outcome.map_err(|it| (it.attempts(), it.elapsed())), Err((5, ms(4007))));
        });
        assert_eq!(waits, [secs(1), ms(7), secs(1), secs(2)]);
        assert_eq!(seen.lock().unwrap().split_off(0).join(" "), "Flaky Denied Refused Flaky Flaky");
    }
}

#[test]
fn a_schedules_report_keeps_its_failure_as_its_source() {
    let schedule = retry_policy!(never()).schedule().report();
    let derived = schedule.retry(|| Err::<(), _>(Failure::Fatal)).unwrap_err();
    let erased = schedule.retry(|| Err::<(), _>(anyhow::anyhow!(Failure::Fatal))).unwrap_err();
    assert!(derived.is_permanent());
    assert!(
        anyhow::Error::from(derived).is_permanent() && anyhow::Error::from(erased).is_permanent()
    );
}

#[tokio::test(start_paused = true)]
async fn one_token_stops_every_call_of_a_schedule() {
    let token = StopToken::new();
    let plain = retry_policy!(periodic(1h).forever()).schedule().stop_on(&token).report();
    let hedged = plain.clone().hedged(Arc::new(Hedge::after(secs(1))));
    let fail = || ready(Err::<(), _>(Failure::Flaky));
    let calls = [
        tokio::spawn(plain.retry_async(fail)),
        tokio::spawn(hedged.retry_async(fail)),
        tokio::spawn(plain.boxed::<_, AnyValue>().retry_async(fail)),
    ];
    tokio::time::sleep(secs(5)).await;
    token.stop();
    for call in calls {
        let gave_up = call.await.unwrap().unwrap_err();
        assert_eq!((gave_up.reason(), gave_up.elapsed()), (&Reason::Stopped, secs(5)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_closure_can_make_the_future_that_stops_a_poll() {
    let calls = Calls::new();
    let schedule = retry_policy!(periodic(2s).forever())
        .schedule()
        .or_last()
        .until(|_: &u32| false)
        .stop_on(|| tokio::time::sleep(secs(5)));
    assert_eq!(schedule.retry_async(|| ready(Ok::<_, Failure>(calls.next()))).await, Ok(3));
}

#[tokio::test(start_paused = true)]
async fn a_future_outlives_whatever_it_came_from() {
    type Task = tokio::task::JoinHandle<Result<(), Failure>>;
    fn spawn_all(policy: &Policy, name: String) -> [Task; 4] {
        let fail = || ready(Err(Failure::Flaky));
        let schedule = policy.schedule().when(move |_: &Failure| name.is_empty());
        [
            tokio::spawn(policy.retry_async(fail)),
            tokio::spawn(schedule.retry_async(fail)),
            tokio::spawn(schedule.boxed::<_, AnyValue>().retry_async(fail)),
            tokio::spawn(
                schedule
                    .with_budget(Arc::new(Budget::adaptive()))
                    .timeout(secs(1))
                    .retry_async(pending),
            ),
        ]
    }
    let mut errors = vec![];
    for task in spawn_all(&"periodic(1s).max_retries(2)".parse().unwrap(), String::new()) {
        errors.push(task.await.unwrap().unwrap_err());
    }
    assert_eq!(errors, [Failure::Flaky, Failure::Flaky, Failure::Flaky, Failure::Slow]);
}

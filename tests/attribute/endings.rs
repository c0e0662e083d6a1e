//! The keys that change how a call ends: `report`, `or_last`, `stop_on` and `before_retry`.

use crate::{
    awaited,
    failures::{Calls, Failure, ms, secs},
    timed,
};
use semantic_retry::{
    Budget, Classify, GaveUp, Hedge, Reason, StopToken, rerun, retry, testing::VirtualClock,
};
use std::{
    error::Error,
    future::{pending, ready},
    io, thread,
};

fn summary<E: Clone>(gave_up: &GaveUp<E>) -> (E, u32, u128, Reason) {
    let (error, reason) = (gave_up.error().clone(), gave_up.reason().clone());
    (error, gave_up.attempts(), gave_up.elapsed().as_millis(), reason)
}

#[test]
fn a_report_has_the_error_the_attempts_the_time_and_the_reason() {
    #[retry(policy = "periodic(1s).only_when(transient).max_retries(2)", rerun, report)]
    fn fail(error: &Failure) -> Result<impl Copy + use<>, GaveUp<Failure>> {
        Err(error.clone())?;
        Ok(())
    }
    let report = |error| summary(&timed(|| fail(&error)).0.err().unwrap());
    assert_eq!(report(Failure::Flaky), (Failure::Flaky, 3, 2000, Reason::Exhausted));
    assert_eq!(report(Failure::Denied), (Failure::Denied, 1, 0, Reason::Filtered));
    assert_eq!(report(Failure::Fatal), (Failure::Fatal, 1, 0, Reason::Permanent));
    assert_eq!(
        timed(|| fail(&Failure::Flaky)).0.err().unwrap().to_string(),
        "gave up after 3 attempts in 2.0s (the retries are used up): Flaky"
    );
    assert_eq!(
        timed(|| fail(&Failure::Fatal)).0.err().unwrap().to_string(),
        "gave up after 1 attempt in 0ns (the failure is permanent): Fatal"
    );
}

#[test]
fn after_a_deadline_a_report_still_has_the_last_real_failure() {
    #[retry(policy = "periodic(1s).max_retries(1)", rerun, report, attempt = n, deadline = "5s")]
    async fn hang_after(failures: u32) -> Result<(), GaveUp<Failure>> {
        if n > failures { pending().await } else { Err(Failure::Status(503)) }
    }
    let report = |failures| summary(&awaited(hang_after(failures)).0.unwrap_err());
    assert_eq!(report(1), (Failure::Status(503), 2, 5000, Reason::Deadline));
    assert_eq!(report(0), (Failure::Slow, 1, 5000, Reason::Deadline));

    let hedge = Hedge::after(secs(1));
    let (outcome, _) = awaited(async {
        rerun!(
            policy = "never().and_then(immediate())",
            hedged = hedge,
            report,
            attempt = n,
            deadline = "5s",
            { if n == 2 { Err::<(), _>(Failure::Flaky) } else { pending().await } }
        )
    });
    let (error, _, _, reason) = summary(&outcome.unwrap_err());
    assert_eq!((error, reason), (Failure::Flaky, Reason::Deadline));
}

#[test]
fn a_report_goes_into_anyhow_with_all_that_its_failure_says() {
    #[derive(Debug, thiserror::Error)]
    #[error("plain")]
    struct Plain(#[source] Failure);

    fn check<E: std::fmt::Debug + std::fmt::Display + Send + Sync + 'static>(
        outcome: Result<(), GaveUp<E>>,
    ) {
        let error = anyhow::Error::from(outcome.unwrap_err());
        assert!(error.is_permanent(), "{error:?}");
        assert_eq!(error.root_cause().downcast_ref(), Some(&Failure::Fatal));
    }
    check(rerun!(report, Err(Failure::Fatal)));
    check(rerun!(report, any_error, Err(Plain(Failure::Fatal))));
    check(rerun!(report, Err(anyhow::Error::from(Failure::Fatal).context("paying"))));
    check(rerun!(report, Err(Box::<dyn Error + Send + Sync>::from(Failure::Fatal))));
    assert!(
        rerun!(policy = "never()", report, Err::<(), _>("text")).unwrap_err().source().is_none()
    );
}

#[test]
fn or_last_gives_the_last_value_and_asks_nothing_of_the_error() {
    #[derive(Debug, PartialEq)]
    struct Foreign;

    let poll = |script: &[Result<u32, ()>]| {
        let mut script = script.iter().map(|it| it.map_err(|()| Foreign));
        rerun!(
            policy = "immediate().max_retries(2)",
            until = |n| *n >= 100,
            or_last,
            script.next().unwrap()
        )
    };
    assert_eq!(poll(&[Ok(1), Err(()), Ok(3)]), Ok(3));
    assert_eq!(poll(&[Ok(1), Ok(100)]), Ok(100));
    assert_eq!(poll(&[Ok(1), Ok(2), Err(())]), Err(Foreign));
}

#[test]
fn or_last_survives_a_deadline_and_shows_observers_each_poll() {
    let mut seen = vec![];
    let (outcome, _) = awaited(async {
        rerun!(
            policy = "periodic(1s)",
            deadline = "10s",
            attempt = n,
            until = |_| false,
            or_last,
            observe = |error, _| seen.push(Failure::clone(error)),
            if n < 3 { Ok::<_, Failure>(n) } else { pending().await }
        )
    });
    assert_eq!((outcome, seen), (Ok(2), vec![Failure::Pending, Failure::Pending, Failure::Slow]));
}

#[test]
fn a_future_ends_a_wait_and_each_closure_sees_the_failure_once() {
    let (clock, mut judged, mut events) = (VirtualClock::new(), 0, vec![]);
    let outcome = futures_lite::future::block_on(clock.run_async(async {
        rerun!(
            policy = "periodic(1m).forever()",
            stop_on = clock.sleep(secs(90)),
            report,
            attempt = n,
            when = |_| {
                judged += 1;
                true
            },
            on_event = |event| events.push((event.attempt(), event.reason().cloned())),
            ready(Err::<(), _>(n)).await
        )
    }));
    assert_eq!((summary(&outcome.unwrap_err()), judged), ((2, 2, 90_000, Reason::Stopped), 2));
    assert_eq!(events, [(1, None), (2, None), (2, Some(Reason::Stopped))]);
}

#[test]
fn a_stop_leaves_the_running_attempt_to_finish_and_keeps_the_last_value() {
    #[retry(policy = "periodic(1s).forever()", rerun, stop_on = &token, attempt = n, until = |_| false, or_last)]
    async fn poll(token: StopToken) -> Result<u32, Failure> {
        if n == 3 {
            token.stop();
        }
        Ok(n)
    }
    assert_eq!(awaited(poll(StopToken::new())), (Ok(3), vec![1000, 1000]));
}

#[test]
fn a_token_wakes_a_blocking_wait_on_the_real_clock() {
    let (token, (failed, has_failed)) = (StopToken::new(), std::sync::mpsc::channel());
    thread::scope(|threads| {
        let call = threads.spawn(|| {
            rerun!(
                policy = "periodic(1h).forever()",
                stop_on = &token,
                on_retry = |(), _| failed.send(()).unwrap(),
                Err::<(), ()>(())
            )
        });
        has_failed.recv().unwrap();
        token.stop();
        assert_eq!(call.join().unwrap(), Err(()));
    });
}

#[test]
fn a_blocking_wait_that_is_not_stopped_lasts_as_long_as_it_should() {
    let (clock, token, calls) = (VirtualClock::new(), StopToken::new(), Calls::new());
    let outcome = clock.run(|| {
        rerun!(policy = "exponential(1d).max_retries(2)", stop_on = token, calls.succeed_at(3))
    });
    assert_eq!((outcome, clock.elapsed(), clock.sleeps().len()), (Ok(3), secs(3 * 86_400), 2));
}

#[test]
fn if_stopped_is_the_result_after_a_stop_and_spares_the_first_attempt() {
    #[retry(policy = "periodic(1s).only_when(transient).max_retries(1)", rerun, stop_on = token, if_stopped = Ok(0))]
    async fn stop_with(
        outcome: &Result<u32, Failure>,
        token: &StopToken,
        calls: &Calls,
    ) -> Result<u32, Failure> {
        calls.next();
        token.stop();
        outcome.clone()
    }
    let calls = Calls::new();
    let run =
        |outcome, token: &StopToken| (awaited(stop_with(&outcome, token, &calls)).0, calls.take());
    let token = StopToken::new();
    assert_eq!(run(Err(Failure::Flaky), &token), (Ok(0), 1));
    assert_eq!(run(Ok(7), &token), (Ok(0), 0));
    // These calls were at their end without the stop.
    assert_eq!(run(Ok(7), &StopToken::new()), (Ok(7), 1));
    assert_eq!(run(Err(Failure::Denied), &StopToken::new()), (Err(Failure::Denied), 1));
}

#[test]
fn if_stopped_may_leave_the_callers_loop() {
    let (token, mut reasons, mut done) = (StopToken::new(), vec![], vec![]);
    for job in 1..9 {
        let outcome = rerun!(
            policy = "immediate().max_retries(1)",
            stop_on = &token,
            if_stopped = break,
            report,
            on_event = |event| reasons.extend(event.reason().cloned()),
            {
                if job == 2 {
                    token.stop();
                }
                Err::<(), _>(job)
            }
        );
        done.push(outcome.unwrap_err().into_error());
    }
    assert_eq!((done, reasons), (vec![1], vec![Reason::Exhausted, Reason::Stopped]));
}

#[tokio::test(start_paused = true)]
async fn if_stopped_may_await_and_use_what_the_signal_borrowed() {
    let (sender, mut receiver) = tokio::sync::watch::channel(0);
    let call = tokio::spawn(async move {
        rerun!(
            policy = "periodic(1h).max_retries(1)",
            stop_on = receiver.changed(),
            if_stopped = {
                tokio::task::yield_now().await;
                Ok(*receiver.borrow())
            },
            Err(Failure::Flaky)
        )
    });
    tokio::time::sleep(secs(1)).await;
    sender.send(7).unwrap();
    assert_eq!(call.await.unwrap(), Ok(7));
}

#[test]
fn if_stopped_yields_to_a_hedge_that_succeeds_after_the_stop() {
    let (clock, hedge) = (VirtualClock::new(), Hedge::after(secs(1)));
    let run = |last: Result<u32, Failure>| {
        futures_lite::future::block_on(clock.run_async(async {
            rerun!(
                policy = "periodic(1s).forever()",
                hedged = hedge,
                stop_on = clock.sleep(ms(500)),
                if_stopped = Ok(0),
                {
                    clock.sleep(secs(5)).await;
                    last.clone()
                }
            )
        }))
    };
    assert_eq!([run(Ok(7)), run(Err(Failure::Flaky))], [Ok(7), Ok(0)]);
}

struct Session {
    token: u32,
    refreshes_left: u32,
}

impl Session {
    async fn refresh(&mut self) -> io::Result<()> {
        self.refreshes_left = self.refreshes_left.checked_sub(1).ok_or(io::ErrorKind::TimedOut)?;
        self.token += 1;
        Ok(())
    }

    #[retry(policy = "periodic(1s).max_retries(5)", rerun, report, before_retry = self.refresh().await)]
    async fn call(&mut self) -> Result<u32, GaveUp<anyhow::Error>> {
        anyhow::ensure!(self.token == 2, "stale token");
        Ok(self.token)
    }
}

#[test]
fn before_retry_borrows_self_after_each_wait_and_its_error_ends_the_call() {
    let (outcome, waits) = awaited(Session { token: 0, refreshes_left: 2 }.call());
    assert_eq!((outcome.unwrap(), waits), (2, vec![1000, 1000]));

    let gave_up = awaited(Session { token: 0, refreshes_left: 1 }.call()).0.unwrap_err();
    assert_eq!((gave_up.attempts(), gave_up.reason()), (2, &Reason::BeforeRetry));
    assert!(gave_up.error().is::<io::Error>());
}

#[test]
fn before_retry_may_read_the_error_and_take_any_shape() {
    let (mut script, mut log) = ([Failure::Denied, Failure::Flaky].into_iter(), vec![]);
    let outcome = rerun!(
        policy = "immediate().max_retries(2)",
        before_retry = |error| if *error == Failure::Denied {
            log.push("refresh");
        },
        script.next().map_or(Ok(()), Err)
    );
    assert_eq!((outcome, log), (Ok(()), vec!["refresh"]));

    let calls = Calls::new();
    let (outcome, _) = awaited(async {
        rerun!(
            policy = "immediate().max_retries(9)",
            before_retry = || async {
                ready(Some(()).filter(|()| calls.next() < 3).ok_or(Failure::Refused)).await?;
                Ok(())
            },
            Err::<(), _>(Failure::Flaky)
        )
    });
    assert_eq!((outcome, calls.take()), (Err(Failure::Refused), 3));
}

#[test]
fn the_deadline_cancels_before_retry_too() {
    let (outcome, _) = awaited(async {
        rerun!(
            policy = "periodic(1s)",
            deadline = "3s",
            report,
            before_retry = pending::<()>().await,
            Err::<(), _>(Failure::Flaky)
        )
    });
    assert_eq!(summary(&outcome.unwrap_err()), (Failure::Flaky, 1, 3000, Reason::Deadline));
}

#[test]
fn before_retry_runs_only_for_the_retries_that_a_budget_lets_go() {
    let (budget, calls, mut steps, mut skips) = (Budget::adaptive(), Calls::new(), 0, 0);
    timed(|| {
        for _ in 0..500 {
            let outcome = rerun!(
                policy = "periodic(1ms).max_retries(2)",
                budget = budget,
                max_hint = ms(1),
                before_retry = steps += 1,
                on_event = |event| skips += u32::from(event.follows_skip()),
                calls.fail(Failure::Flaky)
            );
            assert_eq!(outcome, Err(Failure::Flaky));
        }
    });
    assert!(skips > 0);
    assert_eq!(steps, calls.take() - 500);
}

#[test]
fn a_timeout_does_not_hide_the_last_real_failure_from_a_deadline() {
    let (outcome, _) = awaited(async {
        rerun!(policy = "periodic(1s)", timeout = "2s", deadline = "9s", report, attempt = n, {
            if n == 1 { Err::<(), _>(Failure::Status(503)) } else { pending().await }
        })
    });
    assert_eq!(summary(&outcome.unwrap_err()), (Failure::Status(503), 4, 9000, Reason::Deadline));
}

#[test]
fn a_slow_before_retry_is_no_healthy_session() {
    let (clock, calls) = (VirtualClock::new(), Calls::new());
    let outcome = clock.run(|| {
        rerun!(
            policy = "immediate().max_retries(2)",
            reset_after = "1s",
            before_retry = clock.advance(secs(2)),
            calls.succeed_at(9)
        )
    });
    assert_eq!((outcome, calls.take()), (Err(Failure::Flaky), 3));
}

#[test]
fn no_attempt_starts_after_a_stop() {
    let (token, calls) = (StopToken::new(), Calls::new());
    let _ = rerun!(
        policy = "immediate().forever()",
        stop_on = &token,
        before_retry = token.stop(),
        calls.fail(())
    );
    assert_eq!(calls.take(), 1);

    let (clock, hedge) = (VirtualClock::new(), Hedge::after(secs(1)));
    let outcome = futures_lite::future::block_on(clock.run_async(async {
        rerun!(policy = "immediate().forever()", stop_on = &token, hedged = hedge, {
            calls.next();
            clock.sleep(secs(5)).await;
            Err::<(), _>(Failure::Flaky)
        })
    }));
    assert_eq!((outcome, calls.take()), (Err(Failure::Flaky), 1));
}

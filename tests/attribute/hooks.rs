//! The keys that watch a call or steer it: `attempt`, `observe`, `log_error`, `reset_when` and
//! `wait_from`, and closures with state.

use crate::{
    awaited,
    failures::{Calls, Failure, ms, secs},
    timed,
};
use semantic_retry::{Event, Hedge, Reason, rerun, retry, testing::VirtualClock};
use std::{future::pending, mem};

#[test]
fn observe_sees_each_error_with_its_attempt_wait_and_time() {
    let (clock, mut seen) = (VirtualClock::new(), vec![]);
    let _ = clock.run(|| {
        rerun!(
            policy = "exponential(1s).max_retries(2)",
            attempt = n,
            observe =
                |error, event| seen.push((*error, event.attempt(), event.wait(), event.elapsed())),
            {
                clock.advance(ms(100));
                Err::<(), _>(n * 10)
            }
        )
    });
    let expected = [
        (10, 1, Some(secs(1)), ms(100)),
        (20, 2, Some(secs(2)), ms(1200)),
        (30, 3, None, ms(3300)),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn an_event_has_the_message_only_under_log_error() {
    #[retry(policy = "never()", rerun, on_event = |event| events.push(event.clone()))]
    fn quiet(events: &mut Vec<Event>) -> Result<(), String> {
        Err("a secret".into())
    }
    #[retry(policy = "never()", rerun, log_error, on_event = |event| events.push(event.clone()))]
    fn logged(events: &mut Vec<Event>) -> Result<(), String> {
        Err("two\nlines".into())
    }
    let mut events = vec![];
    let _ = (quiet(&mut events), logged(&mut events));
    let [quiet, logged] = &events[..] else { panic!("{events:?}") };
    assert!(!format!("{quiet} {quiet:?}").contains("secret"));
    assert!(quiet.to_string().starts_with("quiet (attribute::hooks:"), "{quiet}");
    assert!(quiet.to_string().contains("failed with alloc::string::String; giving up"), "{quiet}");
    assert_eq!(logged.error_message(), Some("two\nlines"));
    assert!(logged.to_string().contains(r#"failed with "two\nlines";"#), "{logged}");
}

#[test]
fn progress_starts_the_count_the_waits_and_the_time_limit_afresh() {
    let (mut script, mut progressed) = ([false, false, true, false, true].into_iter(), false);
    let (_, waits) = timed(|| {
        rerun!(
            policy = "exponential(1s).max_retries(2).within(4s)",
            reset_when = |()| mem::take(&mut progressed),
            {
                progressed = script.next().unwrap_or(false);
                Err::<(), ()>(())
            }
        )
    });
    assert_eq!(waits, [1000, 2000, 1000, 2000, 1000, 2000]);
}

#[test]
fn wait_from_replaces_a_wait_exactly_and_inside_the_limits() {
    let run = |mut script: std::slice::Iter<'_, Option<u64>>| {
        let (outcome, waits) = timed(|| {
            rerun!(
                policy = "periodic(1s).max_retries(3).within(10s)",
                report,
                wait_from =
                    |asked, planned| asked.map(|it| if it == 0 { planned / 2 } else { secs(it) }),
                Err::<(), _>(script.next().copied().flatten())
            )
        });
        (waits, outcome.unwrap_err().reason().clone())
    };
    assert_eq!(
        run([Some(7), None, Some(0), Some(1)].iter()),
        (vec![7000, 1000, 500], Reason::Exhausted)
    );
    assert_eq!(run([Some(7), Some(4)].iter()), (vec![7000], Reason::Hint));
}

#[test]
fn wait_from_may_shorten_a_hint_that_is_too_long_but_not_accept_it() {
    let throttled = || Err::<(), _>(Failure::Throttled(secs(90)));
    let run = |accepts: bool| {
        timed(|| {
            rerun!(
                policy = "immediate().max_retries(1)",
                wait_from = |_, planned| Some(if accepts { planned } else { planned / 2 }),
                throttled()
            )
        })
        .1
    };
    assert_eq!((run(true), run(false)), (vec![], vec![45_000]));
}

#[test]
fn wait_from_neither_escapes_a_total_nor_loses_to_a_wait_that_it_replaces() {
    let fail = || std::future::ready(Err::<(), _>(Failure::Flaky));
    let total = async {
        rerun!(
            policy = "periodic(1s).max_total_delay(3s)",
            wait_from = |_, _| Some(ms(0)),
            fail().await
        )
    };
    assert_eq!(awaited(total).1, [0, 0, 0]);
    let (policy, deadline) = (semantic_retry::retry_policy!(periodic(1m).max_retries(2)), secs(30));
    let short = async {
        rerun!(policy = policy, deadline = deadline, wait_from = |_, _| Some(ms(5)), fail().await)
    };
    assert_eq!(awaited(short).1, [5, 5]);
}

#[test]
fn a_move_closure_owns_what_it_uses_and_needs_no_types() {
    let ((sender, errors), mut count) = (std::sync::mpsc::channel(), 0);
    let _ = awaited(async {
        rerun!(
            policy = "immediate().max_retries(2)",
            on_retry = move |error, _| {
                count += error.len();
                sender.send(count).unwrap();
            },
            std::future::ready(Err::<(), _>("down")).await
        )
    });
    assert_eq!((Vec::from_iter(errors), count), (vec![4, 8], 0));
}

#[test]
fn closures_keep_their_state_however_they_are_made() {
    fn allowing(mut left: u32) -> impl FnMut(&Failure) -> bool {
        move |_| {
            left -= 1;
            left > 0
        }
    }
    #[retry(policy = "immediate().forever()", rerun, when = {
        let mut seen = String::new();
        move |error| {
            seen.push_str(&error.to_string()[..1]);
            seen.len() < 3
        }
    })]
    fn in_a_block(calls: &Calls) -> Result<(), Failure> {
        calls.fail(Failure::Flaky)
    }
    let calls = Calls::new();
    let fail = || calls.fail(Failure::Flaky);
    assert_eq!((in_a_block(&calls).is_err(), calls.take()), (true, 3));

    let _ = rerun!(policy = "immediate().max_retries(9)", when = allowing(4), fail());
    assert_eq!(calls.take(), 4);
    let named = allowing(2);
    let _ = rerun!(policy = "immediate().max_retries(9)", when = named, fail());
    assert_eq!(calls.take(), 2);
    let mut left = 5;
    let _ = rerun!(
        policy = "immediate().max_retries(9)",
        when = move |_| {
            left -= 1;
            left > 0
        },
        fail()
    );
    assert_eq!(calls.take(), 5);
}

#[test]
fn a_hook_may_change_what_the_body_borrows_too() {
    struct Pool {
        servers: Vec<&'static str>,
    }
    impl Pool {
        #[retry(policy = "immediate().max_retries(2)", rerun, on_retry = |_, _| self.servers.rotate_left(1))]
        async fn ask(&mut self) -> Result<&'static str, Failure> {
            self.servers.first().copied().filter(|it| *it == "c").ok_or(Failure::Flaky)
        }
    }
    assert_eq!(awaited(Pool { servers: vec!["a", "b", "c"] }.ask()).0, Ok("c"));
}

#[test]
fn hedged_attempts_are_numbered_and_their_hooks_may_have_state() {
    let (hedge, mut failures) = (Hedge::after(ms(10)), 0);
    let (outcome, _) = awaited(async {
        rerun!(
            policy = "immediate().max_retries(3)",
            hedged = hedge,
            attempt = n,
            on_retry = |_, _| failures += 1,
            {
                match n {
                    1 | 2 => Err(Failure::Flaky),
                    3 => Ok(n),
                    _ => pending().await,
                }
            }
        )
    });
    assert_eq!((outcome, failures), (Ok(3), 2));
}

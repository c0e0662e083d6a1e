//! Nested retries add up, and an enclosing layer changes nothing until it retries.

use crate::{
    failures::{Calls, Failure, secs},
    isolated,
};
use semantic_retry::{Hedge, Operation, Policy, Scope, retry, retry_policy, testing::VirtualClock};
use std::{io, sync::Arc};
use tokio::time::Instant;

static LAYER: Policy = retry_policy!(periodic(1s).max_retries(3));
static ONCE_MORE: Policy = retry_policy!(periodic(1s).max_retries(1));

/// One line of code, whose first `failures` attempts fail. It gives the attempts that it made.
fn fetch(failures: u32) -> u32 {
    let calls = Calls::default();
    let _ = LAYER.retry(|| calls.succeed_at(failures.saturating_add(1)));
    calls.take()
}

const DOWN: u32 = u32::MAX;

/// The same for a managed operation.
fn get(verb: &str, uri: &str, failures: u32) -> u32 {
    let calls = Calls::default();
    let _ =
        Operation::new(verb, uri).idempotent().run(|| calls.succeed_at(failures.saturating_add(1)));
    calls.take()
}

/// Runs `first` and then `second` as the two attempts of one layer, and gives what `second` gave.
fn in_a_retry<A, B>(mut first: impl FnMut() -> A, mut second: impl FnMut() -> B) -> B {
    let calls = Calls::default();
    let attempt = || {
        if calls.next() > 1 {
            return Ok(second());
        }
        first();
        Err(())
    };
    VirtualClock::new().run(|| ONCE_MORE.retry(attempt)).unwrap()
}

#[test]
fn three_layers_make_ten_attempts_in_each_call() {
    let calls = Calls::default();
    for _ in 0..2 {
        isolated(|| LAYER.retry(|| LAYER.retry(|| LAYER.retry(|| calls.fail(())))).unwrap_err());
        assert_eq!(calls.take(), 10);
    }
}

#[tokio::test(start_paused = true)]
async fn schedules_attributes_and_operations_nest_alike() {
    #[retry(policy = "periodic(1s).max_retries(3)", rerun)]
    async fn middle(calls: &Calls) -> Result<(), Failure> {
        Operation::new("GET", "kv://store")
            .idempotent()
            .run_async(|| async { calls.fail(Failure::Flaky) })
            .await
    }
    let calls = Calls::default();
    LAYER.retry_async(|| middle(&calls)).await.unwrap_err();
    assert_eq!(calls.take(), 10);
}

#[test]
fn one_bad_item_costs_the_rest_of_a_batch_nothing() {
    let item = |number| {
        let calls = Calls::default();
        LAYER.retry(|| calls.succeed_at(if number == 3 { DOWN } else { 2 }))
    };
    let lost = || Ok::<_, ()>((0..1000).filter(|&number| item(number).is_err()).count());
    isolated(|| assert_eq!(Policy::never().retry(lost), Ok(1)));
}

#[test]
fn in_a_first_attempt_every_call_has_its_retries() {
    let calls = || {
        let (primary, fallback) = (fetch(DOWN), fetch(1));
        let ports = ["kv://host:1/", "kv://host:2/"].map(|uri| get("GET", uri, DOWN));
        Ok::<_, ()>((primary, fallback, ports, fetch(DOWN), fetch(DOWN)))
    };
    isolated(|| assert_eq!(LAYER.retry(calls), Ok((4, 2, [4, 4], 4, 4))));
}

#[test]
fn as_many_calls_are_cut_short_as_gave_up() {
    let two = || [fetch(DOWN), fetch(DOWN)];
    assert_eq!(in_a_retry(two, || [DOWN; 3].map(fetch)), [1, 1, 4]);
    assert_eq!(in_a_retry(|| fetch(DOWN), || [DOWN, 1].map(fetch)), [1, 2], "a fallback");
}

#[test]
fn a_success_ends_the_cuts() {
    assert_eq!(in_a_retry(|| [DOWN, 0].map(fetch), || fetch(DOWN)), 4);
    assert_eq!(in_a_retry(|| [DOWN; 2].map(fetch), || [0, DOWN].map(fetch)), [1, 4]);
    let store = |failures| get("GET", "kv://store/a", failures);
    assert_eq!(in_a_retry(|| [DOWN; 2].map(store), || [0, DOWN].map(store)), [1, 4]);
}

#[test]
fn a_minute_of_the_new_attempt_ends_the_cuts() {
    for (later, expected) in [(59, 1), (60, 2), (86_400, 2)] {
        let (clock, sessions) = (VirtualClock::new(), Calls::default());
        let session = || {
            if sessions.next() == 1 {
                fetch(DOWN);
                return Err(());
            }
            clock.advance(secs(later));
            Ok(fetch(1))
        };
        assert_eq!(clock.run(|| LAYER.retry(session)), Ok(expected));
    }
}

#[test]
fn a_call_is_known_by_where_it_is_written() {
    #[retry(policy = "periodic(1s).max_retries(3)", rerun)]
    fn prices(calls: &Calls) -> Result<(), ()> {
        calls.fail(())
    }
    #[retry(policy = "periodic(1s).max_retries(3)", rerun)]
    fn stock(calls: &Calls) -> Result<(), ()> {
        calls.fail(())
    }
    let calls = Calls::default();
    let count = |_: Result<(), ()>| calls.take();
    let first = || (fetch(DOWN), count(prices(&calls)));
    let second = || {
        let with_the_same_policy = count(LAYER.retry(|| calls.fail(())));
        [with_the_same_policy, count(stock(&calls)), count(prices(&calls)), fetch(DOWN)]
    };
    assert_eq!(in_a_retry(first, second), [4, 4, 1, 1]);
}

#[test]
fn an_operation_is_known_by_its_verb_host_port_and_path() {
    let others = [
        ("PUT", "https://a.example/1"),
        ("GET", "https://b.example/1"),
        ("GET", "https://a.example:8443/1"),
        ("GET", "https://a.example/2"),
        ("GET", "https://user@a.example/1?page=2"),
    ];
    let second = || others.map(|(verb, uri)| get(verb, uri, DOWN));
    assert_eq!(in_a_retry(|| get("GET", "https://a.example/1", DOWN), second), [4, 4, 4, 4, 1]);
}

#[test]
fn a_route_that_works_does_not_give_a_dead_one_its_retries_back() {
    let mut orders = 0;
    let checkout = || {
        get("GET", "https://shop.example/token", 0);
        orders += get("GET", "https://shop.example/orders", DOWN);
        Err::<(), _>(())
    };
    isolated(|| LAYER.retry(checkout));
    assert_eq!(orders, 7);
}

#[test]
fn an_answer_after_a_retry_uses_nothing_up() {
    let (inner, calls) =
        (retry_policy!(immediate().only_when(transient).max_retries(3)), Calls::default());
    let call = |errors: [Failure; 2]| {
        let _ = inner.retry(|| Err::<(), _>(errors[usize::from(calls.next() > 1)].clone()));
        calls.take()
    };
    let first = || call([Failure::Flaky, Failure::Status(404)]);
    assert_eq!(in_a_retry(first, || call([Failure::Flaky, Failure::Flaky])), 4);
}

#[test]
fn an_independent_layer_is_not_cut_short_and_cuts_nothing_short() {
    #[retry(policy = "periodic(1s).max_retries(3)", rerun, independent)]
    fn annotated(calls: &Calls) -> Result<(), ()> {
        calls.fail(())
    }
    let (alone, calls) = (LAYER.schedule().independent(), Calls::default());
    isolated(|| LAYER.retry(|| alone.retry(|| calls.fail(()))));
    isolated(|| alone.retry(|| LAYER.retry(|| calls.fail(()))));
    isolated(|| LAYER.retry(|| annotated(&calls)));
    assert_eq!(calls.take(), 3 * 16);
}

#[test]
fn a_reconnect_loop_that_resets_gives_the_layers_inside_their_retries_back() {
    let (clock, sessions) = (VirtualClock::new(), Calls::default());
    let session = || {
        assert_eq!(fetch(DOWN), 4);
        clock.advance(secs(100));
        if sessions.next() < 3 { Err(()) } else { Ok(()) }
    };
    clock.run(|| LAYER.schedule().reset_after(secs(60)).retry(session)).unwrap();
}

#[test]
fn a_long_poll_that_resets_does_not_spare_the_next_failure_its_cuts() {
    let (clock, polls) = (VirtualClock::new(), Calls::default());
    let poll = || match polls.next() {
        1 => {
            clock.advance(secs(100));
            Ok(0)
        }
        2 => Err(io::Error::other(format!("down after {} attempts", fetch(DOWN)))),
        _ => Ok(fetch(DOWN)),
    };
    let schedule = LAYER.schedule().reset_after(secs(60)).until(|attempts: &u32| *attempts > 0);
    assert_eq!(clock.run(|| schedule.any_error().retry(poll)).unwrap(), 1);
}

#[tokio::test(start_paused = true)]
async fn no_layer_starts_a_wait_that_ends_after_an_enclosing_deadline() {
    let (outer, inner) =
        (Policy::never().schedule().deadline(secs(5)), retry_policy!(periodic(2s).forever()));
    let start = Instant::now();
    let outcome =
        outer.retry_async(|| inner.retry_async(|| async { Err::<(), _>(Failure::Flaky) })).await;
    assert_eq!((outcome, start.elapsed()), (Err(Failure::Flaky), secs(4)));
}

#[tokio::test(start_paused = true)]
async fn a_deadline_binds_an_attached_task_only_until_its_call_returns() {
    for (awaits_the_task, expected) in [(true, 2), (false, 4)] {
        let task = async || {
            let calls = Calls::default();
            let policy = retry_policy!(periodic(3s).max_retries(3));
            policy.retry_async(|| async { calls.fail(()) }).await.unwrap_err();
            calls.take()
        };
        let request = async || {
            let task = tokio::spawn(Scope::current().attach(task()));
            Ok::<_, Failure>(if awaits_the_task { Ok(task.await.unwrap()) } else { Err(task) })
        };
        let attempts = match LAYER.schedule().deadline(secs(5)).retry_async(request).await.unwrap()
        {
            Ok(attempts) => attempts,
            Err(task) => task.await.unwrap(),
        };
        assert_eq!(attempts, expected);
    }
}

/// An inner call gives up on a 429 with a hint of `seconds`, which the body ignores.
fn throttled(seconds: u64) {
    Policy::never().retry(|| Err::<(), _>(Failure::Throttled(secs(seconds)))).unwrap_err();
}

#[test]
fn a_layer_takes_over_an_inner_hint_only_for_a_failure_with_the_same_code() {
    let waits = |hint, failure: Failure| {
        isolated(|| ONCE_MORE.retry(|| Err::<(), _>((throttled(hint), failure.clone()).1)))
    };
    assert!(waits(30, Failure::Status(429))[0] >= secs(30));
    assert_eq!(waits(3600, Failure::Status(429)), []);
    assert_eq!(waits(3600, Failure::Status(503)), [secs(1)]);
    assert_eq!(waits(3600, Failure::Flaky), [secs(1)]);

    let lost = || Err::<(), _>((throttled(30), Failure::Status(429)).1);
    assert!(isolated(|| ONCE_MORE.retry(|| Policy::never().retry(lost)))[0] >= secs(30));
    assert_eq!(isolated(|| ONCE_MORE.schedule().ignore_hints().retry(lost)), [secs(1)]);
}

#[test]
fn an_inner_hint_lapses_with_the_next_attempt() {
    let calls = Calls::default();
    let session = || match calls.next() {
        1 => Err((throttled(u64::MAX), Failure::Status(429)).1),
        2 | 3 => Err(Failure::Status(429)),
        _ => Ok(()),
    };
    let waits = isolated(|| retry_policy!(periodic(1s).forever()).retry(session).unwrap());
    assert_eq!(waits, [3600, 1, 1].map(secs));
}

#[tokio::test(start_paused = true)]
async fn attach_carries_the_enclosing_layers_into_a_task() {
    for (attached, expected) in [(true, 7), (false, 16)] {
        let calls = Arc::new(Calls::default());
        let spawn = || {
            let calls = Arc::clone(&calls);
            let inner = async move { LAYER.retry_async(|| async { calls.fail(()) }).await };
            let task = if attached {
                tokio::spawn(Scope::current().attach(inner))
            } else {
                tokio::spawn(inner)
            };
            async { task.await.unwrap() }
        };
        LAYER.retry_async(spawn).await.unwrap_err();
        assert_eq!(calls.take(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn retries_that_a_filter_or_a_deadline_ends_add_up_too() {
    let staged = retry_policy!(
        immediate()
            .max_retries(3)
            .and_then(periodic(1s).only_when(status_code == 429).max_retries(2))
    );
    let calls = Calls::default();
    staged.retry(|| staged.retry(|| staged.retry(|| calls.fail(Failure::Flaky)))).unwrap_err();
    assert_eq!(calls.take(), 10);
    let inner = retry_policy!(periodic(1s).forever()).schedule().deadline(secs(4));
    LAYER
        .retry_async(|| inner.retry_async(|| async { calls.fail(Failure::Flaky) }))
        .await
        .unwrap_err();
    assert_eq!(calls.take(), 7);
}

#[test]
fn a_poll_uses_nothing_up_and_is_not_cut_short() {
    let poll = |outcome: fn(u32) -> Result<u32, Failure>| {
        let polls = Calls::default();
        let _ = LAYER.schedule().until(|n: &u32| *n == 3).retry(|| outcome(polls.next()));
        polls.take()
    };
    assert_eq!(in_a_retry(|| poll(|_| Ok(0)), || poll(|_| Err(Failure::Flaky))), 4);
    assert_eq!(in_a_retry(|| poll(|_| Err(Failure::Flaky)), || poll(Ok)), 3);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cut_short_is_not_hedged_either() {
    let (hedge, calls) = (Hedge::after(secs(1)), Calls::default());
    let hedged = LAYER.schedule().hedged(&hedge);
    let slow = || async {
        calls.next();
        tokio::time::sleep(secs(2)).await;
        Err::<(), _>(Failure::Flaky)
    };
    ONCE_MORE.retry_async(|| hedged.retry_async(slow)).await.unwrap_err();
    assert_eq!((hedge.stats().issued, calls.take()), (1, 4 + 1));
}

#[test]
fn an_inner_hint_gives_way_to_the_failures_own_and_is_forgotten_after_a_minute() {
    let hinted = || Err::<(), _>((throttled(3600), Failure::Throttled(secs(1))).1);
    assert_eq!(isolated(|| ONCE_MORE.retry(hinted)), [secs(1)]);

    let clock = VirtualClock::new();
    let days_later = || {
        throttled(u64::MAX);
        clock.advance(secs(3 * 86_400));
        Err::<(), _>(Failure::Status(429))
    };
    clock.run(|| ONCE_MORE.retry(days_later)).unwrap_err();
    assert_eq!(clock.sleeps(), [secs(1)]);
}

#[test]
fn a_middle_layers_retries_leave_the_outer_one_no_more_cuts() {
    let primary = || LAYER.retry(|| Err::<(), _>((fetch(DOWN), Failure::Flaky).1));
    assert_eq!(in_a_retry(primary, || (primary(), fetch(1)).1), 2);
}

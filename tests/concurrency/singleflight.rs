//! `Singleflight`, one step at a time.

use crate::script::{DOWN, Outcome, Script, ms};
use semantic_retry::{Singleflight, TimedOut};
use std::{
    future::{pending, ready},
    hash::{Hash, Hasher},
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    thread,
};
use tokio::{
    join,
    task::JoinSet,
    time::{sleep, timeout},
};

fn poll<F: Future>(future: &mut Pin<Box<F>>) -> Poll<F::Output> {
    future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

/// A caller that has joined its flight.
fn pending_caller<F: Future>(future: F) -> Pin<Box<F>> {
    let mut future = Box::pin(future);
    assert!(poll(&mut future).is_pending());
    future
}

#[tokio::test(start_paused = true)]
async fn a_thousand_callers_make_one_call() {
    static FLIGHTS: Singleflight<&str, Outcome> = Singleflight::new();
    let script = Arc::new(Script::new([(10, Ok(1)), (10, Ok(2))]));
    let callers: JoinSet<_> = std::iter::repeat_n(Arc::clone(&script), 1000)
        .map(|script| async move { FLIGHTS.run_async("key", || script.attempt()).await })
        .collect();
    assert_eq!(callers.join_all().await, [Ok(1); 1000]);
    assert_eq!((script.starts().len(), FLIGHTS.in_flight()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn an_error_is_shared_and_nothing_is_cached() {
    let (flights, script) = (Singleflight::new(), Script::new([(10, DOWN), (10, Ok(2))]));
    let call = || flights.run_async(1, || script.attempt());
    assert_eq!(join!(call(), call()), (DOWN, DOWN));
    assert_eq!(call().await, Ok(2));
}

#[tokio::test(start_paused = true)]
async fn keys_with_one_hash_have_their_own_flights() {
    #[derive(PartialEq, Eq)]
    struct Colliding(u8);
    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    let (flights, script) = (Singleflight::new(), Script::new([(10, Ok(1)), (10, Ok(2))]));
    let call = |key| flights.run_async(Colliding(key), || script.attempt());
    assert_eq!(join!(call(1), call(2), call(2), call(1)), (Ok(1), Ok(2), Ok(2), Ok(1)));
}

#[tokio::test(start_paused = true)]
async fn exactly_one_waiter_takes_over_from_a_dropped_leader() {
    let (flights, script) = (Singleflight::new(), Script::new([(900, Ok(1)), (10, Ok(2))]));
    let call = || flights.run_async(1, || script.attempt());
    let (leader, second, third) = join!(timeout(ms(5), call()), call(), call());
    assert!(leader.is_err());
    assert_eq!((second, third, script.starts()), (Ok(2), Ok(2), vec![0, 5]));
}

#[tokio::test(start_paused = true)]
async fn an_heir_that_leaves_passes_the_lead_on() {
    static FLIGHTS: Singleflight<u8, u8> = Singleflight::new();
    let leader = pending_caller(FLIGHTS.run_async(1, pending));
    let heir = pending_caller(FLIGHTS.run_async(1, pending));
    let last = tokio::spawn(FLIGHTS.run_async(1, || ready(3)));
    sleep(ms(1)).await;
    drop((leader, heir));
    assert_eq!(timeout(ms(1), last).await.unwrap().unwrap(), 3);
}

#[tokio::test(start_paused = true)]
async fn only_a_leader_that_panics_unwinds() {
    static FLIGHTS: Singleflight<u8, u8> = Singleflight::new();
    let leader = tokio::spawn(FLIGHTS.run_async(1, || async {
        sleep(ms(5)).await;
        panic!("the leader's own fault")
    }));
    sleep(ms(1)).await;
    assert_eq!(FLIGHTS.run_async(1, || ready(2)).await, 2);
    assert!(leader.await.unwrap_err().is_panic());
}

#[test]
fn a_clone_that_panics_hands_over_too() {
    #[derive(Debug, PartialEq)]
    struct Brittle(bool);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(!self.0, "cannot be cloned");
            Self(false)
        }
    }
    let flights = Singleflight::new();
    let mut waiter = None;
    let leader = catch_unwind(AssertUnwindSafe(|| {
        flights.run(1, || {
            waiter = Some(pending_caller(flights.run_async(1, || ready(Brittle(false)))));
            Brittle(true)
        })
    }));
    assert!(leader.is_err());
    assert_eq!(poll(&mut waiter.unwrap()), Poll::Ready(Brittle(false)));
}

#[test]
fn the_key_goes_with_its_last_caller() {
    let flights = Singleflight::new();
    let mut callers = [(); 3].map(|()| Some(pending_caller(flights.run_async(1, pending))));
    for caller in &mut callers {
        assert_eq!(flights.in_flight(), 1);
        *caller = None;
    }
    assert_eq!(flights.in_flight(), 0);
    assert_eq!(flights.run(1, || 2), 2);
}

#[tokio::test(start_paused = true)]
async fn an_async_waiter_keeps_its_own_deadline() {
    let (flights, script) = (Singleflight::new(), Script::new([(900, Ok(1))]));
    let call = || flights.run_async(1, || script.attempt());
    let impatient = async { (timeout(ms(5), call()).await.is_err(), script.now()) };
    assert_eq!(join!(call(), impatient, call()), (Ok(1), (true, 5), Ok(1)));
    assert_eq!(script.starts(), [0]);
}

#[test]
fn a_blocking_waiter_keeps_its_own_deadline() {
    let flights = Singleflight::new();
    let leader = pending_caller(flights.run_async(1, pending));
    assert_eq!(flights.run_within(1, ms(5), || 2), Err(TimedOut));
    drop(leader);
    assert_eq!(flights.run_within(1, ms(0), || 2), Ok(2));
}

#[test]
fn a_blocked_thread_is_woken_by_a_result_and_by_a_hand_over() {
    /// Tells when a second caller has found the flight.
    struct Key(std::sync::mpsc::Sender<()>);
    impl Hash for Key {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    impl PartialEq for Key {
        fn eq(&self, _: &Self) -> bool {
            self.0.send(()).is_ok()
        }
    }
    impl Eq for Key {}

    for (leader_panics, expected) in [(false, 1), (true, 2)] {
        let (flights, (found, has_found)) = (Singleflight::new(), std::sync::mpsc::channel());
        thread::scope(|scope| {
            let mut waiter = None;
            let leader = catch_unwind(AssertUnwindSafe(|| {
                flights.run(Key(found.clone()), || {
                    waiter = Some(scope.spawn(|| flights.run(Key(found.clone()), || 2)));
                    has_found.recv().unwrap();
                    thread::sleep(ms(5));
                    assert!(!leader_panics, "the leader's own fault");
                    1
                })
            }));
            assert_eq!(leader.is_err(), leader_panics);
            assert_eq!(waiter.unwrap().join().unwrap(), expected);
        });
    }
}

#[tokio::test(start_paused = true)]
async fn a_leaders_deadline_does_not_end_the_retries_that_a_waiter_needs() {
    let (flights, attempts) = (Singleflight::new(), std::cell::Cell::new(0));
    let policy = semantic_retry::retry_policy!(periodic(100ms).max_retries(3));
    let flaky = async || if attempts.replace(1) == 0 { Err(String::from("reset")) } else { Ok(7) };
    let call = || {
        flights.run_async(1, || {
            policy.retry_async(|| async {
                tokio::task::yield_now().await;
                flaky().await
            })
        })
    };
    let hurried =
        semantic_retry::Policy::never().schedule().deadline(std::time::Duration::from_millis(80));
    let (leader, waiter) = tokio::join!(biased; hurried.retry_async(call), call());
    assert_eq!((leader.is_err(), waiter), (true, Ok(7)));
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_nobody_polls_does_not_hold_up_the_hand_over() {
    static FLIGHTS: Singleflight<u8, u8> = Singleflight::new();
    let cx = &mut std::task::Context::from_waker(std::task::Waker::noop());
    let [mut leader, mut forgotten] =
        [(); 2].map(|()| Box::pin(FLIGHTS.run_async(1, std::future::pending)));
    assert!(leader.as_mut().poll(cx).is_pending() && forgotten.as_mut().poll(cx).is_pending());
    let waiter = tokio::spawn(FLIGHTS.run_async(1, || async { 7 }));
    tokio::task::yield_now().await;
    drop(leader);
    assert_eq!(
        tokio::time::timeout(std::time::Duration::from_secs(1), waiter).await.unwrap().unwrap(),
        7
    );
}

//! `Singleflight`, one step at a time.

use crate::script::{DOWN, Outcome, Script, ms};
use futures_lite::future::block_on;
use semantic_retry::{
    Policy, Singleflight, TimedOut, by_name, retry_policy, testing::VirtualClock, with, with_async,
};
use std::{
    future::{pending, poll_fn, ready},
    hash::{Hash, Hasher},
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
        mpsc,
    },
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

/// The script's next attempt, as a future that a flight can own.
fn attempt(script: &Arc<Script>) -> impl Future<Output = Outcome> + use<> {
    let script = Arc::clone(script);
    async move { script.attempt().await }
}

/// Milliseconds that outlast any test.
const HANG: u64 = 1_000_000_000;

/// Milliseconds between callers. It does not divide their timeout, so none comes just as one leaves.
const GAP: usize = 7;

/// Whether each of 3,000 callers succeeds. Each waits for 1 s.
async fn steady_callers(script: &Arc<Script>) -> Vec<bool> {
    let (flights, mut callers) = (Arc::new(Singleflight::new()), Vec::new());
    for _ in 0..3000 {
        assert!(script.running() <= 2);
        let (flights, script) = (Arc::clone(&flights), Arc::clone(script));
        callers.push(tokio::spawn(async move {
            timeout(ms(1000), flights.run_async(1, || attempt(&script))).await.is_ok()
        }));
        sleep(ms(GAP as u64)).await;
    }
    let mut successes = Vec::new();
    for caller in callers {
        successes.push(caller.await.unwrap());
    }
    assert_eq!((flights.in_flight(), script.running()), (0, 0));
    successes
}

fn count(successes: &[bool]) -> usize {
    successes.iter().filter(|&&succeeded| succeeded).count()
}

#[tokio::test(start_paused = true)]
async fn a_thousand_callers_make_one_call() {
    static FLIGHTS: Singleflight<&str, Outcome> = Singleflight::new();
    let script = Arc::new(Script::new([(10, Ok(1)), (10, Ok(2))]));
    let callers: JoinSet<_> = std::iter::repeat_n(Arc::clone(&script), 1000)
        .map(|script| async move { FLIGHTS.run_async("key", || attempt(&script)).await })
        .collect();
    assert_eq!(callers.join_all().await, [Ok(1); 1000]);
    assert_eq!((script.starts().len(), FLIGHTS.in_flight()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn an_error_is_shared_and_nothing_is_cached() {
    let (flights, script) = (Singleflight::new(), Arc::new(Script::new([(10, DOWN), (10, Ok(2))])));
    let call = || flights.run_async(1, || attempt(&script));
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
    let (flights, script) =
        (Singleflight::new(), Arc::new(Script::new([(10, Ok(1)), (10, Ok(2))])));
    let call = |key| flights.run_async(Colliding(key), || attempt(&script));
    assert_eq!(join!(call(1), call(2), call(2), call(1)), (Ok(1), Ok(2), Ok(2), Ok(1)));
}

#[tokio::test(start_paused = true)]
async fn the_work_goes_on_once_after_its_starter_is_dropped() {
    let (flights, script) =
        (Singleflight::new(), Arc::new(Script::new([(900, Ok(1)), (10, Ok(2))])));
    let call = || flights.run_async(1, || attempt(&script));
    let (starter, second, third) = join!(timeout(ms(5), call()), call(), call());
    assert!(starter.is_err());
    assert_eq!((second, third, script.starts()), (Ok(1), Ok(1), vec![0]));
}

#[tokio::test(start_paused = true)]
async fn an_operation_slower_than_every_timeout_serves_most_callers() {
    let script = Arc::new(Script::new([(1200, Ok(1))]));
    let (served, calls) = (count(&steady_callers(&script).await), script.starts().len());
    assert!(served >= 2250 && calls < 100, "{served} served in {calls} calls");
}

#[tokio::test(start_paused = true)]
async fn a_hung_call_is_passed_within_one_timeout() {
    let script = Arc::new(Script::new([(HANG, Ok(1)), (50, Ok(2))]));
    let successes = steady_callers(&script).await;
    // Only those fail whose second runs out before the call that starts at 1 s has answered.
    assert!(!successes[60 / GAP..].contains(&false), "{} served", count(&successes));
}

#[tokio::test(start_paused = true)]
async fn a_hung_call_is_passed_even_by_a_slow_one() {
    let script = Arc::new(Script::new([(HANG, Ok(1)), (1200, Ok(2))]));
    assert!(count(&steady_callers(&script).await) >= 2250);
}

#[tokio::test(start_paused = true)]
async fn the_key_recovers_after_both_runs_hang() {
    let script = Arc::new(Script::new([(HANG, Ok(1)), (HANG, Ok(2)), (HANG, Ok(3)), (50, Ok(4))]));
    let successes = steady_callers(&script).await;
    // Each second run lasts two timeouts: its starter's, and that of the last caller to join it.
    assert!(script.starts()[3] <= 5020, "{:?}", &script.starts()[..4]);
    assert!(!successes[4100 / GAP..].contains(&false), "{} served", count(&successes));
}

#[tokio::test(start_paused = true)]
async fn the_first_result_of_either_run_goes_to_everyone_and_ends_the_other() {
    for (first_takes, expected, at) in [(HANG, Ok(2), 110), (50, Ok(1), 50)] {
        let script = Arc::new(Script::new([(first_takes, Ok(1)), (100, Ok(2))]));
        let flights = Singleflight::new();
        let call = || flights.run_async(1, || attempt(&script));
        let late = async || {
            sleep(ms(10)).await;
            call().await
        };
        let (_, old, new, newer) = join!(timeout(ms(5), call()), call(), late(), late());
        assert_eq!([old, new, newer], [expected; 3]);
        assert_eq!((script.starts(), script.now(), script.running()), (vec![0, 10], at, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn no_third_run_starts_while_both_are_awaited() {
    let (flights, script) = (Singleflight::new(), Arc::new(Script::new([(HANG, Ok(1))])));
    let call = || pending_caller(flights.run_async(1, || attempt(&script)));
    let mut waiters = Vec::new();
    for _ in 0..5 {
        let _leaves = call();
        waiters.push(call());
    }
    assert_eq!((script.starts().len(), script.running()), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn polls_grow_linearly_as_waiters_time_out() {
    static FLIGHTS: Singleflight<u8, ()> = Singleflight::new();
    static POLLS: AtomicU32 = AtomicU32::new(0);
    let caller = async |number: u64| {
        let mut call = Box::pin(FLIGHTS.run_async(1, pending));
        let counted = poll_fn(|cx| {
            POLLS.fetch_add(1, SeqCst);
            call.as_mut().poll(cx)
        });
        timeout(ms(1000 + number), counted).await.unwrap_err();
    };
    (0..2000).map(caller).collect::<JoinSet<_>>().join_all().await;
    assert!(POLLS.load(SeqCst) <= 3 * 2000, "{POLLS:?} polls");
}

#[tokio::test(start_paused = true)]
async fn work_that_keeps_waking_itself_lets_its_caller_time_out() {
    let flights = Singleflight::<u8, ()>::new();
    let restless = poll_fn(|cx| {
        cx.waker().wake_by_ref();
        Poll::Pending
    });
    let call = timeout(ms(5), flights.run_async(1, || restless));
    assert!(join!(call, tokio::time::advance(ms(5))).0.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_panic_unwinds_only_the_starter_whoever_polls() {
    let (flights, script) = (Singleflight::new(), Arc::new(Script::new([(10, Ok(2))])));
    let mut starter = pending_caller(flights.run_async(1, panics_soon));
    let call = || flights.run_async(1, || attempt(&script));
    let waiters = timeout(ms(100), async { join!(call(), call()) }).await;
    assert_eq!((waiters, script.starts()), (Ok((Ok(2), Ok(2))), vec![5]));
    let panic = catch_unwind(AssertUnwindSafe(|| poll(&mut starter))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"the starter's own fault"));
}

async fn panics_soon() -> Outcome {
    sleep(ms(5)).await;
    panic!("the starter's own fault")
}

#[tokio::test(start_paused = true)]
async fn a_panic_after_the_starter_has_left_unwinds_nobody() {
    let flights = Singleflight::new();
    let starter = timeout(ms(1), flights.run_async(1, panics_soon));
    assert_eq!(join!(starter, flights.run_async(1, || ready(Ok(2)))).1, Ok(2));
}

#[tokio::test(start_paused = true)]
async fn a_second_run_that_panics_is_replaced_by_one_of_its_waiters() {
    static FLIGHTS: Singleflight<u8, Outcome> = Singleflight::new();
    let [starter, mut old] = [(); 2].map(|()| pending_caller(FLIGHTS.run_async(1, pending)));
    drop(starter);
    let second = tokio::spawn(FLIGHTS.run_async(1, panics_soon));
    sleep(ms(1)).await;
    assert_eq!(timeout(ms(100), FLIGHTS.run_async(1, || ready(Ok(3)))).await, Ok(Ok(3)));
    assert!(second.await.unwrap_err().is_panic());
    assert_eq!(poll(&mut old), Poll::Ready(Ok(3)));
}

#[test]
fn an_operation_that_asks_for_its_own_key_panics_and_frees_it() {
    static FLIGHTS: Singleflight<u8, u8> = Singleflight::new();
    let call = || Box::pin(FLIGHTS.run_async(1, || FLIGHTS.run_async(1, || ready(1))));
    let panic = catch_unwind(|| poll(&mut call())).unwrap_err();
    assert!(panic.downcast_ref::<&str>().unwrap().contains("its own key"));
    assert_eq!(FLIGHTS.in_flight(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_key_and_the_work_go_with_the_last_caller() {
    let (flights, script) = (Singleflight::new(), Arc::new(Script::new([(HANG, Ok(1))])));
    for caller in [(); 3].map(|()| pending_caller(flights.run_async(1, || attempt(&script)))) {
        assert_eq!((flights.in_flight(), script.running()), (1, 1));
        drop(caller);
    }
    assert_eq!((flights.in_flight(), script.running()), (0, 0));
    assert_eq!(flights.run(1, || Ok(2)), Ok(2));
}

#[tokio::test(start_paused = true)]
async fn an_async_waiter_keeps_its_own_deadline() {
    let (flights, script) = (Singleflight::new(), Arc::new(Script::new([(900, Ok(1))])));
    let call = || flights.run_async(1, || attempt(&script));
    let impatient = async { (timeout(ms(5), call()).await.is_err(), script.now()) };
    assert_eq!(join!(call(), impatient, call()), (Ok(1), (true, 5), Ok(1)));
    assert_eq!(script.starts(), [0]);
}

#[test]
fn a_blocking_waiter_keeps_its_own_deadline() {
    let flights = Singleflight::new();
    let starter = pending_caller(flights.run_async(1, pending));
    assert_eq!(flights.run_within(1, ms(5), || 2), Err(TimedOut));
    drop(starter);
    assert_eq!(flights.run_within(1, ms(0), || 2), Ok(2));
}

#[test]
fn a_blocked_thread_is_woken_by_a_result_and_by_a_panic() {
    /// Tells when a second caller has found the flight.
    struct Key(mpsc::Sender<()>);
    impl Hash for Key {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }
    impl PartialEq for Key {
        fn eq(&self, _: &Self) -> bool {
            self.0.send(()).is_ok()
        }
    }
    impl Eq for Key {}

    for (starter_panics, expected) in [(false, 1), (true, 2)] {
        let (flights, (found, has_found)) = (Singleflight::new(), mpsc::channel());
        thread::scope(|scope| {
            let mut waiter = None;
            let starter = catch_unwind(AssertUnwindSafe(|| {
                flights.run(Key(found.clone()), || {
                    waiter = Some(scope.spawn(|| flights.run(Key(found.clone()), || 2)));
                    has_found.recv().unwrap();
                    thread::sleep(ms(5));
                    assert!(!starter_panics, "the starter's own fault");
                    1
                })
            }));
            assert_eq!(starter.is_err(), starter_panics);
            assert_eq!(waiter.unwrap().join().unwrap(), expected);
        });
    }
}

#[tokio::test(start_paused = true)]
async fn a_starters_deadline_does_not_end_the_retries_that_a_waiter_needs() {
    let (flights, script) = (Singleflight::new(), Arc::new(Script::new([(1, DOWN), (1, Ok(7))])));
    let call = || {
        let (policy, script) = (retry_policy!(periodic(100ms).max_retries(3)), Arc::clone(&script));
        flights.run_async(1, || async move { policy.retry_async(|| script.attempt()).await })
    };
    let hurried = Policy::never().schedule().deadline(ms(80));
    let (starter, waiter) = join!(biased; hurried.retry_async(call), call());
    assert_eq!((starter.is_err(), waiter, script.starts()), (true, Ok(7), vec![0, 101]));
}

#[test]
fn blocking_work_keeps_the_virtual_clock_and_not_the_deadline() {
    let (flights, clock) = (Singleflight::new(), VirtualClock::new());
    let policy = retry_policy!(periodic(100ms).max_retries(3));
    let hurried = Policy::never().schedule().deadline(ms(80));
    let call = || async {
        let mut outcomes = vec![Ok(7), DOWN];
        flights.run(1, || policy.retry(|| outcomes.pop().unwrap()))
    };
    let outcome = clock.run(|| block_on(hurried.retry_async(call)));
    assert_eq!((outcome, clock.elapsed()), (Ok(7), ms(100)));
}

#[tokio::test(start_paused = true)]
async fn the_work_sees_no_callers_scoped_rules() {
    let (flights, rule) = (Singleflight::new(), retry_policy!(named("scoped", never())));
    let sees_rule = || by_name("scoped").is_some();
    assert!(!with(&rule, || flights.run(1, sees_rule)));
    let operation = || {
        let saw_at_first = sees_rule();
        async move {
            sleep(ms(5)).await;
            saw_at_first || sees_rule()
        }
    };
    let call = || with_async(&rule, flights.run_async(1, operation));
    assert_eq!(join!(call(), call()), (false, false));
}

#[tokio::test(start_paused = true)]
async fn callers_that_nobody_polls_hold_up_nobody() {
    let (flights, script) =
        (Singleflight::new(), Arc::new(Script::new([(10, Ok(1)), (10, Ok(2))])));
    let call = || flights.run_async(1, || attempt(&script));
    let [mut starter, mut forgotten] = [(); 2].map(|()| pending_caller(call()));
    assert_eq!((timeout(ms(1000), call()).await, script.now()), (Ok(Ok(1)), 10));
    assert_eq!((flights.in_flight(), call().await), (0, Ok(2)));
    assert_eq!([poll(&mut starter), poll(&mut forgotten)], [Poll::Ready(Ok(1)); 2]);
}

#[tokio::test(start_paused = true)]
async fn a_plain_thread_can_drive_work_that_needs_tokio() {
    static FLIGHTS: Singleflight<u8, u8> = Singleflight::new();
    let (release, released) = tokio::sync::oneshot::channel();
    let _never_polled_again = pending_caller(FLIGHTS.run_async(1, || async {
        released.await.unwrap();
        tokio::spawn(ready(1)).await.unwrap()
    }));
    release.send(()).unwrap();
    let (answer, answered) = tokio::sync::oneshot::channel();
    thread::spawn(|| answer.send(FLIGHTS.run_within(1, ms(10_000), || 2)));
    assert_eq!(answered.await.unwrap(), Ok(1));
}

#[test]
fn the_work_goes_on_without_tokio() {
    let (flights, (release, released)) = (Singleflight::new(), tokio::sync::oneshot::channel());
    let starter = pending_caller(flights.run_async(1, || async { released.await.unwrap() }));
    let waiter = pending_caller(flights.run_async(1, || ready(2)));
    drop(starter);
    thread::spawn(|| release.send(1));
    assert_eq!(block_on(waiter), 1);
}

#[test]
fn a_blocking_starter_past_its_limit_does_not_capture_the_key() {
    let flights = Singleflight::new();
    let overdue = flights.run_within(1, ms(0), || {
        let newcomer = || flights.run_within(1, ms(1000), || 2);
        assert_eq!(thread::scope(|scope| scope.spawn(newcomer).join().unwrap()), Ok(2));
        1
    });
    assert_eq!(overdue, Ok(2));
}

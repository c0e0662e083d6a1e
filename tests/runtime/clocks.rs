//! The system's clock, Tokio's, other executors, and the virtual one.

use crate::failures::{Calls, Failure, ms, secs};
use futures_lite::future::block_on;
use semantic_retry::{Policy, Scope, retry_policy, testing::VirtualClock};
use std::{
    future::{pending, ready},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

static SHORT: Policy = retry_policy!(periodic(10ms).max_retries(2));
static LONG: Policy = retry_policy!(periodic(1h).max_retries(2));

fn fail() -> std::future::Ready<Result<(), Failure>> {
    ready(Err(Failure::Flaky))
}

#[test]
fn blocking_calls_and_other_executors_really_wait() {
    let start = std::time::Instant::now();
    SHORT.retry(|| Err::<(), _>(())).unwrap_err();
    assert!(start.elapsed() >= ms(20));
    block_on(SHORT.retry_async(fail)).unwrap_err();
    assert!(start.elapsed() >= ms(40));
    assert_eq!(
        block_on(SHORT.schedule().timeout(ms(1)).retry_async(pending::<Result<(), _>>)),
        Err(Failure::Slow)
    );
}

#[tokio::test(start_paused = true)]
async fn within_follows_tokios_paused_time() {
    let start = tokio::time::Instant::now();
    retry_policy!(periodic(3s).within(10s)).retry_async(fail).await.unwrap_err();
    assert_eq!(start.elapsed(), secs(9));
}

#[tokio::test(start_paused = true)]
async fn time_limits_end_on_a_clock_that_only_waits_advance() {
    let limited = retry_policy!(immediate().within(1s));
    assert_eq!(limited.retry_async(fail).await, Err(Failure::Flaky));
    assert_eq!(VirtualClock::new().run(|| limited.retry(|| Err::<(), _>(()))), Err(()));
    assert_eq!(
        Policy::immediate().schedule().deadline(secs(1)).retry_async(fail).await,
        Err(Failure::Flaky)
    );
}

#[tokio::test(start_paused = true)]
async fn an_enclosing_deadline_ends_on_such_a_clock_too() {
    let (outer, calls) = (Policy::never().schedule().deadline(secs(1)), Calls::default());
    let inner = retry_policy!(immediate().forever());
    let call = outer.retry_async(|| inner.retry_async(|| ready(calls.succeed_at(10_000))));
    assert_eq!(call.await, Err(Failure::Flaky));
}

#[tokio::test]
async fn even_a_zero_wait_yields_to_the_executor() {
    static DONE: AtomicBool = AtomicBool::new(false);
    tokio::spawn(async { DONE.store(true, SeqCst) });
    let poll = || ready(if DONE.load(SeqCst) { Ok(()) } else { Err(()) });
    assert_eq!(retry_policy!(immediate().max_retries(1000)).retry_async(poll).await, Ok(()));
}

#[test]
fn virtual_jitter_is_seeded() {
    let waits = |clock: VirtualClock| {
        clock
            .run(|| {
                retry_policy!(periodic(1s).with_full_jitter().max_retries(3))
                    .retry(|| Err::<(), _>(()))
            })
            .unwrap_err();
        clock.sleeps()
    };
    assert_eq!(waits(VirtualClock::new()), waits(VirtualClock::new()));
    assert_ne!(waits(VirtualClock::new()), waits(VirtualClock::with_seed(1)));
}

#[test]
fn the_virtual_clock_works_inside_and_around_block_on() {
    let clock = VirtualClock::new();
    block_on(clock.run_async(LONG.retry_async(fail))).unwrap_err();
    clock.run(|| block_on(LONG.retry_async(fail))).unwrap_err();
    assert_eq!((clock.sleeps(), clock.elapsed()), (vec![secs(3600); 4], secs(4 * 3600)));
}

#[tokio::test]
async fn concurrent_waits_overlap_on_the_virtual_clock() {
    let clock = VirtualClock::new();
    let spawned = async { tokio::spawn(Scope::current().attach(LONG.retry_async(fail))).await };
    let _outcomes = clock
        .run_async(async { tokio::join!(LONG.retry_async(fail), SHORT.retry_async(fail)) })
        .await;
    assert_eq!(clock.elapsed(), secs(7200));
    assert_eq!(clock.run_async(spawned).await.unwrap(), Err(Failure::Flaky));
    assert_eq!(clock.elapsed(), secs(2 * 7200));
}

#[tokio::test]
async fn a_virtual_timeout_waits_for_an_attempt_that_makes_progress() {
    let (clock, calls) = (VirtualClock::new(), Calls::default());
    let attempt = || async {
        clock.sleep(secs(if calls.next() == 1 { 9 } else { 1 })).await;
        for _ in 0..5 {
            tokio::task::yield_now().await;
        }
        Ok::<_, Failure>(())
    };
    clock.run_async(SHORT.schedule().timeout(secs(5)).retry_async(attempt)).await.unwrap();
    assert_eq!((clock.sleeps(), clock.elapsed()), (vec![ms(10)], ms(6010)));
}

#[test]
fn a_tokio_runtime_without_timers_still_waits() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let (start, timed) = (std::time::Instant::now(), SHORT.schedule().timeout(ms(1)));
    assert_eq!(runtime.block_on(SHORT.retry_async(fail)), Err(Failure::Flaky));
    assert!(start.elapsed() >= ms(20));
    assert_eq!(runtime.block_on(timed.retry_async(pending::<Result<(), _>>)), Err(Failure::Slow));
}

//! A sleeper of one's own, such as Embassy's, becomes an installed clock.
//!
//! It is installed for this whole program. The other tests run on a `VirtualClock`, which outranks it.

use crate::support::*;
use futures_lite::future::block_on;
use semantic_retry::{
    Policy, rerun, retry_policy,
    time::{self, Clock, Timer},
};
use std::{cell::Cell, future::ready, sync::Once, time::Duration};

thread_local!(static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// Each test's thread has a time of its own, which only waits advance.
struct Board;

impl Clock for Board {
    fn now(&self) -> Duration {
        NOW.get()
    }

    fn sleep(&self, time: Duration) {
        NOW.set(NOW.get() + time);
    }

    fn timer(&self, time: Duration) -> Timer {
        Box::pin(async move { Board.sleep(time) })
    }

    fn random(&self) -> u64 {
        0
    }
}

/// The outcome of `call`, and how long it slept on the board.
fn on_the_board<R>(call: impl FnOnce(&Calls) -> R) -> (R, Duration) {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| time::install(Board).unwrap());
    let start = Board.now();
    (call(&Calls::new()), Board.now() - start)
}

fn awaiting(policy: Policy) -> (Result<(), Down>, Duration) {
    on_the_board(|calls| {
        block_on(async { rerun!(policy = policy, any_error, ready(fail(calls)).await) })
    })
}

fn blocking(policy: Policy) -> (Result<(), Down>, Duration) {
    on_the_board(|calls| rerun!(policy = policy, any_error, fail(calls)))
}

#[test]
fn it_takes_the_place_of_real_time() {
    assert_eq!(
        awaiting(retry_policy!(exponential(1h).max_retries(3))),
        (Err(Down(4)), secs(25_200))
    );
}

#[test]
fn it_makes_every_async_wait() {
    assert_eq!(awaiting(retry_policy!(periodic(35ms).max_retries(4))), (Err(Down(5)), ms(140)));
}

#[test]
fn it_makes_every_blocking_wait() {
    assert_eq!(blocking(retry_policy!(periodic(35ms).max_retries(4))), (Err(Down(5)), ms(140)));
}

#[test]
fn an_async_wait_under_a_millisecond_is_not_rounded() {
    assert_eq!(awaiting(retry_policy!(periodic(250us).max_retries(4))), (Err(Down(5)), ms(1)));
}

#[test]
fn a_blocking_wait_under_a_millisecond_is_not_rounded() {
    assert_eq!(blocking(retry_policy!(periodic(250us).max_retries(4))), (Err(Down(5)), ms(1)));
}

#[test]
fn the_longest_wait_saturates() {
    assert_eq!(awaiting(Policy::periodic(Duration::MAX).max_retries(1)), (Err(Down(2)), LONGEST));
}

//! A blocking wait that a future can end early.

use super::Mode;
use core::{
    task::{Context, Waker},
    time::Duration,
};

/// Polls the future that ends a wait. True means that it has finished.
pub(crate) type StopCheck<'a> = &'a mut dyn FnMut(&mut Context<'_>) -> bool;

/// How long a clock that nothing can wake sleeps between two checks. WebAssembly has one thread, so
/// there nothing can happen during a sleep.
const SLICE: Duration =
    if cfg!(target_family = "wasm") { Duration::MAX } else { Duration::from_millis(50) };

/// Blocks for `time`, or until `is_stopped`, and tells whether it was stopped. The clock is told if
/// this `is_before_retry`.
pub(crate) fn sleep_unless(
    time: Duration,
    is_before_retry: bool,
    is_stopped: StopCheck<'_>,
) -> bool {
    #[cfg(all(feature = "std", not(target_family = "wasm")))]
    if super::current::is_platforms() {
        return parked::sleep_unless(time, is_stopped);
    }
    let mut is_stopped = || is_stopped(&mut Context::from_waker(Waker::noop()));
    let (mut left, mut is_announced) = (time, !is_before_retry);
    while !is_stopped() {
        if !core::mem::replace(&mut is_announced, true) {
            Mode::Blocking.with_clock(|clock| clock.before_retry(time));
        }
        if left.is_zero() {
            return false;
        }
        // A long wait takes longer steps, or a virtual clock would need millions of them.
        let slice = left.min(SLICE.max(time / 10_000));
        super::sleep(slice, false);
        left -= slice;
    }
    true
}

#[cfg(all(feature = "std", not(target_family = "wasm")))]
mod parked {
    use super::{Context, Duration, StopCheck, Waker};
    use std::{
        sync::Arc,
        task::Wake,
        thread::{self, Thread},
        time::Instant,
    };

    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    pub fn sleep_unless(time: Duration, is_stopped: StopCheck<'_>) -> bool {
        let (waker, start) = (Waker::from(Arc::new(Unpark(thread::current()))), Instant::now());
        while !is_stopped(&mut Context::from_waker(&waker)) {
            match time.checked_sub(start.elapsed()) {
                Some(left) => thread::park_timeout(left),
                None => return false,
            }
        }
        true
    }
}

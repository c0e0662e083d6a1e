//! Clocks, sleep and randomness: virtual inside a `VirtualClock`, and the platform's otherwise.

#[cfg(all(feature = "tokio", not(target_family = "wasm")))]
mod on_tokio;
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
mod platform;
#[cfg(any(target_family = "wasm", test))]
mod polled;

use super::{context::frame, testing::VirtualClock};
use crate::model::{Nanos, nanos};
use std::{
    fmt,
    future::Future,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

/// A point on one clock, in nanoseconds. It is half the size of an `Instant`, which counts in every
/// future, and it is signed because Tokio's paused clock can be behind the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub(super) i64);

impl Moment {
    /// The clock's origin.
    pub const ZERO: Self = Self(0);
    /// Later than every other moment.
    pub const NEVER: Self = Self(i64::MAX);

    /// The moment that is `nanos` later.
    #[must_use]
    pub fn plus(self, nanos: Nanos) -> Self {
        Self(self.0.saturating_add_unsigned(nanos))
    }

    /// The time until this moment on the async clock, unless it is never.
    pub fn time_left(self) -> Option<Duration> {
        (self != Self::NEVER).then(|| Duration::from_nanos(self.since(Clock::Async.now())))
    }

    /// The time from `earlier` to this moment, or zero.
    pub fn since(self, earlier: Self) -> Nanos {
        if self > earlier { self.0.abs_diff(earlier.0) } else { 0 }
    }
}

/// Which clock a call runs on. They differ only under Tokio's paused time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The system's.
    Blocking,
    /// The executor's.
    Async,
}

impl Clock {
    /// Reads the clock.
    pub fn now(self) -> Moment {
        frame::with_virtual_clock(VirtualClock::now).unwrap_or_else(|| platform::now(self))
    }
}

/// Random bits, for one decision's jitter.
pub(super) fn seed() -> u64 {
    frame::with_virtual_clock(VirtualClock::seed).unwrap_or_else(platform::seed)
}

/// Blocks the thread.
pub(super) fn sleep(time: Duration) {
    frame::with_virtual_clock(|clock| clock.advance(time)).unwrap_or_else(|| platform::sleep(time));
}

/// Blocks for the wait before a retry.
pub(super) fn sleep_before_retry(wait: Duration) {
    frame::with_virtual_clock(|clock| clock.record_sleep(wait));
    sleep(wait);
}

type BoxedTimer = Pin<Box<dyn Future<Output = ()> + Send + Sync>>;

/// A future that ends after a time. Even a zero one yields to the executor once.
pub struct Timer(TimerState);

enum TimerState {
    Yielding,
    Yielded,
    Waiting(BoxedTimer),
}

impl Timer {
    /// Starts a timer on the current clock.
    pub fn after(duration: Duration) -> Self {
        if duration.is_zero() {
            return Self(TimerState::Yielding);
        }
        let on_virtual_clock =
            frame::with_virtual_clock(|clock| Box::pin(clock.sleep(duration)) as _);
        let capped = Duration::from_nanos(nanos(duration));
        Self(TimerState::Waiting(on_virtual_clock.unwrap_or_else(|| platform::timer(capped))))
    }

    /// Starts a timer that ends at a moment of the async clock. Tokio's needs no look at the clock.
    pub(super) fn until(moment: Moment) -> Self {
        #[cfg(all(feature = "tokio", not(target_family = "wasm")))]
        if frame::with_virtual_clock(|_| ()).is_none()
            && let Some(timer) = platform::tokio_timer_until(moment)
        {
            return Self(TimerState::Waiting(timer));
        }
        Self::after(moment.time_left().unwrap_or(Duration::MAX))
    }

    /// The wait before a retry, which a `VirtualClock` lists in its `sleeps`.
    pub(super) fn before_retry(wait: Duration) -> Self {
        frame::with_virtual_clock(|clock| clock.record_sleep(wait));
        Self::after(wait)
    }
}

impl Future for Timer {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        match &mut self.0 {
            TimerState::Waiting(timer) => timer.as_mut().poll(cx),
            TimerState::Yielded => Poll::Ready(()),
            TimerState::Yielding => {
                self.0 = TimerState::Yielded;
                cx.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timer").finish_non_exhaustive()
    }
}

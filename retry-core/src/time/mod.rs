//! Where time, waits and randomness come from: the platform, or a [`Clock`] that is installed.

// An agent must not import a browser's functions, which its host does not have.
#[cfg(all(feature = "std", not(feature = "golem"), target_family = "wasm", target_os = "unknown"))]
mod browser;
mod countdown;
mod current;
mod delays;
#[cfg(all(feature = "std", not(target_family = "wasm")))]
mod native;
mod stoppable;
#[cfg(all(feature = "std", any(test, all(target_family = "wasm", not(target_os = "unknown")))))]
mod wasi;

pub(crate) use countdown::Countdown;
#[cfg(all(feature = "golem", target_family = "wasm"))]
pub use current::HostClock;
pub use current::{AlreadyInstalled, Mode, install};
#[cfg(feature = "std")]
pub(crate) use current::{EnteredClock, enter, entered};

pub(crate) use stoppable::{StopCheck, sleep_unless};

use crate::model::{Nanos, nanos};
use alloc::boxed::Box;
use core::{pin::Pin, time::Duration};

/// A future that ends after a time. See [`Clock::timer`].
pub type Timer = Pin<Box<dyn Future<Output = ()> + Send + Sync>>;

/// Tells the time, waits, and draws the random numbers for jitter.
///
/// [`install`] one in a program without `std`, or on a WebAssembly host that has neither JavaScript
/// nor WASI.
///
/// ```
/// use semantic_retry::time::{self, Clock, Timer};
/// use std::{future, sync::atomic::{AtomicU64, Ordering::Relaxed}, time::Duration};
///
/// /// A board whose only clock is a counter of milliseconds.
/// struct Board(AtomicU64);
///
/// impl Clock for Board {
///     fn now(&self) -> Duration {
///         Duration::from_millis(self.0.load(Relaxed))
///     }
///     fn sleep(&self, time: Duration) {
///         self.0.fetch_add(time.as_millis() as u64, Relaxed); // a real one waits for an interrupt
///     }
///     fn timer(&self, time: Duration) -> Timer {
///         Box::pin(future::ready(self.sleep(time))) // such as embassy's `Timer::after`
///     }
///     fn random(&self) -> u64 {
///         4 // from the chip's generator
///     }
/// }
///
/// time::install(Board(AtomicU64::new(0)))?;
/// let patient = semantic_retry::retry_policy!(periodic(1h).within(1d));
/// assert!(patient.retry(|| Err::<(), _>("no signal")).is_err());
/// # Ok::<(), time::AlreadyInstalled>(())
/// ```
pub trait Clock: Send + Sync {
    /// The time since some fixed moment, such as the boot. It must never go back.
    fn now(&self) -> Duration;

    /// Blocks for `time`, which is not zero.
    fn sleep(&self, time: Duration);

    /// Starts a timer for async code. `time` is not zero.
    fn timer(&self, time: Duration) -> Timer;

    /// 64 random bits. They only spread waits out, and need not be secret.
    fn random(&self) -> u64;

    /// Is told of each wait before a retry, just before it starts. A test clock can record them.
    fn before_retry(&self, wait: Duration) {
        let _ = wait;
    }
}

/// A point on one clock. It is half the size of a `Duration`, which counts in every future.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(Nanos);

impl Moment {
    pub const ZERO: Self = Self(0);
    /// Later than every other moment.
    pub const NEVER: Self = Self(Nanos::MAX);

    #[must_use]
    pub fn plus(self, nanos: Nanos) -> Self {
        Self(self.0.saturating_add(nanos))
    }

    /// The time until this moment on the async clock, unless it is never.
    pub fn time_left(self) -> Option<Duration> {
        (self != Self::NEVER).then(|| Duration::from_nanos(self.since(Mode::Async.now())))
    }

    /// The time from `earlier` to this moment, or zero.
    pub fn since(self, earlier: Self) -> Nanos {
        self.0.saturating_sub(earlier.0)
    }
}

impl Mode {
    /// Reads the clock.
    pub(crate) fn now(self) -> Moment {
        Moment(nanos(self.with_clock(|clock| clock.now())))
    }
}

/// Panics if there is no clock.
#[cfg(not(feature = "std"))]
pub(crate) fn require_clock() {
    Mode::Blocking.with_clock(|_| ());
}

/// Random bits, for jitter.
pub(crate) fn seed() -> u64 {
    Mode::Blocking.with_clock(|clock| clock.random())
}

/// Blocks for `time`. The clock is told if that `is_before_retry`.
pub(crate) fn sleep(time: Duration, is_before_retry: bool) {
    Mode::Blocking.with_clock(|clock| {
        if is_before_retry {
            clock.before_retry(time);
        }
        if !time.is_zero() {
            clock.sleep(time);
        }
    });
}

//! The operating system's clock, and Tokio's where it is running.

use super::{Clock, Mode, Timer};
use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

#[inline]
pub(super) fn clock(mode: Mode) -> &'static dyn Clock {
    match mode {
        #[cfg(feature = "tokio")]
        Mode::Async => &on_tokio::Tokio,
        _ => &Threads,
    }
}

/// Tokio's paused clock can be behind the first reading, so the count does not start at zero.
fn since_origin(now: Instant) -> Duration {
    const HEAD_START: Duration = Duration::from_secs(1 << 30);
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    match now.checked_duration_since(*FIRST) {
        Some(after) => HEAD_START.saturating_add(after),
        None => HEAD_START.saturating_sub(*FIRST - now),
    }
}

/// Sleeps on the caller's thread, and keeps async timers on one shared thread.
struct Threads;

impl Clock for Threads {
    fn now(&self) -> Duration {
        since_origin(Instant::now())
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn timer(&self, time: Duration) -> Timer {
        Box::pin(futures_timer::Delay::new(time))
    }

    fn random(&self) -> u64 {
        fastrand::u64(..)
    }
}

#[cfg(feature = "tokio")]
mod on_tokio {
    use super::{Clock, Duration, Threads, Timer, since_origin};
    use std::{cell::Cell, panic::catch_unwind};
    use tokio::runtime::{Handle, Id};

    /// The runtime that the caller is in. Outside one, it is [`Threads`].
    pub struct Tokio;

    impl Clock for Tokio {
        fn now(&self) -> Duration {
            since_origin(tokio::time::Instant::now().into_std())
        }

        fn sleep(&self, time: Duration) {
            Threads.sleep(time);
        }

        fn timer(&self, time: Duration) -> Timer {
            runtimes_timer(time).unwrap_or_else(|| Threads.timer(time))
        }

        fn random(&self) -> u64 {
            Threads.random()
        }
    }

    /// A runtime that was built without `enable_time` says so only by a panic. So the panic is
    /// caught, once on each thread, and a build that cannot catch one does not take the risk.
    fn runtimes_timer(time: Duration) -> Option<Timer> {
        thread_local!(static WITHOUT_TIMERS: Cell<Option<Id>> = const { Cell::new(None) });
        let runtime = Some(Handle::try_current().ok()?.id());
        if cfg!(panic = "abort") || WITHOUT_TIMERS.get() == runtime {
            return None;
        }
        let timer = catch_unwind(|| Box::pin(tokio::time::sleep(time)) as Timer);
        timer.inspect_err(|_| WITHOUT_TIMERS.set(runtime)).ok()
    }
}

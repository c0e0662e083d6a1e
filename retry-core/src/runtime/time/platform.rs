//! Time and randomness from the operating system, and from Tokio where it is running.

use super::{BoxedTimer, Clock, Moment};
use crate::model::nanos;
use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);

pub(super) fn now(clock: Clock) -> Moment {
    let origin = *ORIGIN;
    let now = match clock {
        // Outside a runtime, this is the system's clock.
        #[cfg(feature = "tokio")]
        Clock::Async => tokio::time::Instant::now().into_std(),
        _ => Instant::now(),
    };
    match now.checked_duration_since(origin) {
        Some(after) => Moment(0).plus(nanos(after)),
        None => Moment(0_i64.saturating_sub_unsigned(nanos(origin - now))),
    }
}

pub(super) fn seed() -> u64 {
    fastrand::u64(..)
}

pub(super) fn sleep(duration: Duration) {
    std::thread::sleep(duration);
}

pub(super) fn timer(duration: Duration) -> BoxedTimer {
    #[cfg(feature = "tokio")]
    if let Some(timer) = tokio_timer_until(now(Clock::Async).plus(nanos(duration))) {
        return timer;
    }
    Box::pin(futures_timer::Delay::new(duration))
}

#[cfg(feature = "tokio")]
pub(super) fn tokio_timer_until(moment: Moment) -> Option<BoxedTimer> {
    let distance = Duration::from_nanos(moment.0.unsigned_abs());
    let end =
        if moment.0 < 0 { ORIGIN.checked_sub(distance) } else { ORIGIN.checked_add(distance) };
    super::on_tokio::timer(end?)
}

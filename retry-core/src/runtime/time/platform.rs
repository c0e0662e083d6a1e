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

pub(super) fn random() -> f64 {
    fastrand::f64()
}

pub(super) fn sleep(duration: Duration) {
    std::thread::sleep(duration);
}

pub(super) fn timer(duration: Duration) -> BoxedTimer {
    #[cfg(feature = "tokio")]
    if tokio::runtime::Handle::try_current().is_ok() {
        return Box::pin(tokio::time::sleep(duration));
    }
    Box::pin(futures_timer::Delay::new(duration))
}

#[cfg(feature = "tokio")]
pub(super) fn tokio_timer_until(moment: Moment) -> Option<BoxedTimer> {
    tokio::runtime::Handle::try_current().ok()?;
    let instant = ORIGIN.checked_add(Duration::from_nanos(moment.0.try_into().ok()?))?;
    Some(Box::pin(tokio::time::sleep_until(instant.into())))
}

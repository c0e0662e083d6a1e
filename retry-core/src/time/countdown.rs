//! An async wait on the clock that is in force.

use super::{Mode, Moment, Timer};
use core::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

/// A future that ends after a time. Even a zero one yields to the executor once.
pub(crate) enum Countdown {
    Yielding,
    Yielded,
    Waiting(Timer),
}

impl Countdown {
    /// Ends at a moment of the async clock.
    pub fn until(end: Moment) -> Self {
        Self::start(Duration::from_nanos(end.since(Mode::Async.now())), false)
    }

    /// The clock is told if this `is_before_retry`.
    pub fn start(time: Duration, is_before_retry: bool) -> Self {
        Mode::Async.with_clock(|clock| {
            if is_before_retry {
                clock.before_retry(time);
            }
            if time.is_zero() { Self::Yielding } else { Self::Waiting(clock.timer(time)) }
        })
    }
}

impl Future for Countdown {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        match &mut *self {
            Self::Waiting(timer) => timer.as_mut().poll(cx),
            Self::Yielded => Poll::Ready(()),
            Self::Yielding => {
                *self = Self::Yielded;
                cx.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }
}

impl fmt::Debug for Countdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Countdown")
    }
}

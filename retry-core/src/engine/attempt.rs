//! The futures of an async call.

use super::Call;
use crate::time::{Countdown, Moment};
use core::{
    fmt,
    future::Future,
    pin::Pin,
    task::{Context, Poll, ready},
};
use pin_project_lite::pin_project;

pin_project! {
    /// See [`Call::attempt`].
    #[derive(Debug)]
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct RunningAttempt<'a, F> {
        pub(super) call: &'a mut Call,
        #[pin]
        pub(super) future: F,
    }
}

impl<F: Future> Future for RunningAttempt<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.call.run(|| this.future.poll(cx))
    }
}

/// When one attempt is cancelled: at its timeout, or at its call's deadline.
#[derive(Debug, Default)]
pub struct Expiry {
    at: Moment,
    /// Started only once the attempt is pending.
    timer: Option<Countdown>,
}

impl Expiry {
    #[inline]
    pub(crate) fn at(moment: Moment) -> Self {
        Self { at: moment, timer: None }
    }

    /// Polls the attempt, and gives `expired()` instead once its time is up.
    #[inline]
    pub(crate) fn poll<R>(
        &mut self,
        call: &mut Call,
        cx: &mut Context<'_>,
        poll_attempt: impl FnOnce(&mut Context<'_>) -> Poll<R>,
        expired: impl FnOnce() -> Option<R>,
    ) -> Poll<R> {
        let attempt = call.run_timed(|| poll_attempt(cx));
        if attempt.is_pending() && self.at != Moment::NEVER {
            ready!(Pin::new(self.timer.get_or_insert_with(|| Countdown::until(self.at))).poll(cx));
            call.note_timed_out();
            return expired().map_or(Poll::Pending, Poll::Ready);
        }
        if attempt.is_ready() {
            self.timer = None;
        }
        attempt
    }
}

pin_project! {
    /// See [`Call::attempt_timed`].
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct TimedAttempt<'a, F: Future> {
        pub(super) expiry: Expiry,
        pub(super) call: &'a mut Call,
        pub(super) expired: fn() -> F::Output,
        #[pin]
        pub(super) future: F,
    }
}

impl<F: Future> Future for TimedAttempt<'_, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.expiry.poll(this.call, cx, |cx| this.future.poll(cx), || Some((this.expired)()))
    }
}

impl<F: Future> fmt::Debug for TimedAttempt<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimedAttempt").field("expiry", &self.expiry).finish_non_exhaustive()
    }
}

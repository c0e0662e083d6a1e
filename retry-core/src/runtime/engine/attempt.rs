//! The futures of an async call.

use super::Call;
use crate::model::nanos;
use crate::runtime::{
    context::layers::Layer,
    time::{Clock, Moment, Timer},
};
use pin_project_lite::pin_project;
use std::{
    fmt,
    future::Future,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

pin_project! {
    /// See [`Call::attempt`].
    #[derive(Debug)]
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct Attempt<'a, F> {
        pub(super) call: &'a mut Call,
        #[pin]
        pub(super) future: F,
    }
}

impl<F: Future> Future for Attempt<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let layer = Layer::enter(this.call);
        let poll = this.future.poll(cx);
        layer.leave();
        poll
    }
}

/// When one attempt is cancelled: at its timeout, or at its call's deadline.
#[derive(Debug, Default)]
pub struct Expiry {
    at: Moment,
    /// Started only once the attempt is pending.
    timer: Option<Timer>,
}

impl Expiry {
    /// For an attempt that starts now.
    #[inline]
    pub(crate) fn new(call: &Call, timeout: Option<Duration>) -> Self {
        let timeout = timeout.map_or(Moment::NEVER, |it| Clock::Async.now().plus(nanos(it)));
        Self { at: timeout.min(call.deadline), timer: None }
    }

    /// Polls the attempt, and gives `expired()` instead once its time is up.
    #[inline]
    pub(crate) fn poll<R>(
        &mut self,
        call: &mut Call,
        cx: &mut Context<'_>,
        poll_attempt: impl FnOnce(&mut Context<'_>) -> Poll<R>,
        expired: fn() -> R,
    ) -> Poll<R> {
        let attempt = call.run_timed(|| poll_attempt(cx));
        if attempt.is_pending() && self.at != Moment::NEVER {
            ready!(Pin::new(self.timer.get_or_insert_with(|| Timer::until(self.at))).poll(cx));
            call.note_timed_out();
            return Poll::Ready(expired());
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
        this.expiry.poll(this.call, cx, |cx| this.future.poll(cx), *this.expired)
    }
}

impl<F: Future> fmt::Debug for TimedAttempt<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimedAttempt").field("expiry", &self.expiry).finish_non_exhaustive()
    }
}

/// See [`Call::wait`]. The timer lives in the call's boxed state, and adds nothing to the future.
#[derive(Debug)]
#[must_use = "futures do nothing unless they are awaited"]
pub struct Wait<'a>(pub(super) &'a mut Call);

impl Future for Wait<'_> {
    type Output = ();

    #[cold]
    #[inline(never)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let progress = self.0.progress();
        let wait = progress.wait;
        ready!(Pin::new(progress.timer.get_or_insert_with(|| Timer::before_retry(wait))).poll(cx));
        progress.timer = None;
        progress.note_attempt_start();
        Poll::Ready(())
    }
}

//! The futures of an async call.

use super::Call;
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
        pub(super) call: &'a Call,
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

pin_project! {
    /// See [`Call::attempt_timed`].
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct TimedAttempt<'a, F: Future> {
        call: &'a mut Call,
        expires: Moment,
        expired: fn() -> F::Output,
        // Started only once the attempt is pending.
        timer: Option<Timer>,
        #[pin]
        future: F,
    }
}

impl<'a, F: Future> TimedAttempt<'a, F> {
    pub(super) fn new(
        expires: Moment,
        call: &'a mut Call,
        expired: fn() -> F::Output,
        future: F,
    ) -> Self {
        Self { call, expires, expired, timer: None, future }
    }
}

impl<F: Future> Future for TimedAttempt<'_, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let attempt = this.call.run_timed(|| this.future.poll(cx));
        if attempt.is_ready() || *this.expires == Moment::NEVER {
            return attempt;
        }
        let start = || Timer::after(Duration::from_nanos(this.expires.since(Clock::Async.now())));
        ready!(Pin::new(this.timer.get_or_insert_with(start)).poll(cx));
        this.call.note_timed_out();
        Poll::Ready((this.expired)())
    }
}

impl<F: Future> fmt::Debug for TimedAttempt<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimedAttempt").field("expires", &self.expires).finish_non_exhaustive()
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

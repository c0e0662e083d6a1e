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
        let layer = Layer::enter(&mut **this.call);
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

    /// Polls the attempt. If it can be cancelled, this gives `expired()` once its time is up.
    #[inline]
    pub(crate) fn poll<R>(
        &mut self,
        call: &mut Call,
        cx: &mut Context<'_>,
        poll_attempt: impl FnOnce(&mut Context<'_>) -> Poll<R>,
        expired: Option<fn() -> R>,
    ) -> Poll<R> {
        let attempt = call.run_timed(|| poll_attempt(cx));
        if let Some(expired) = expired.filter(|_| attempt.is_pending() && self.at != Moment::NEVER)
        {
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
        this.expiry.poll(this.call, cx, |cx| this.future.poll(cx), Some(*this.expired))
    }
}

impl<F: Future> fmt::Debug for TimedAttempt<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimedAttempt").field("expiry", &self.expiry).finish_non_exhaustive()
    }
}

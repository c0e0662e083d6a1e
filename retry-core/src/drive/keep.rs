//! What a call holds on to between its attempts.
//!
//! Most calls hold nothing, which is `()`. One with a budget holds its last failure in an `Option`.
//! One that can be stopped, or that reports, has a [`Recall`](super::Recall).

use super::{Hooks, Site, Terms, settle};
use crate::engine::{Budget, Call, Failure, Plan, View};
use core::{
    borrow::Borrow,
    ops::ControlFlow,
    task::{Context, Poll},
    time::Duration,
};

/// Carries a call, whose attempts each end in an `O`, from a failure to the next attempt.
pub trait Keep<O> {
    /// What the call returns.
    type Output;

    /// Drops `failed` at once, unless it may yet be needed.
    fn keep(&mut self, call: &mut Call, failed: O);

    /// What is kept.
    #[inline]
    fn get_mut(&mut self) -> Option<&mut O> {
        None
    }

    /// Whether the call has been told to start no further attempt.
    #[inline]
    fn is_stopped(&mut self) -> bool {
        false
    }

    /// Polls the wait that was last decided.
    #[inline]
    fn poll_wait(&mut self, call: &mut Call, cx: &mut Context<'_>) -> Poll<()> {
        call.poll_wait(cx)
    }

    /// Blocks for the wait that was last decided.
    #[inline]
    fn sleep(&mut self, call: &mut Call) {
        call.sleep();
    }

    /// The failure to settle, if the retry whose wait is over is not to be made.
    fn in_place_of_attempt<'b>(
        &mut self,
        call: &mut Call,
        budget: impl FnOnce() -> Option<&'b Budget>,
    ) -> Option<O>;

    /// The call's result, now that `last` has ended it.
    fn finish(&mut self, call: &Call, last: O) -> Self::Output;
}

impl<O> Keep<O> for () {
    type Output = O;

    #[inline]
    fn keep(&mut self, _: &mut Call, _: O) {}

    #[inline]
    fn in_place_of_attempt<'b>(
        &mut self,
        _: &mut Call,
        _: impl FnOnce() -> Option<&'b Budget>,
    ) -> Option<O> {
        None
    }

    #[inline]
    fn finish(&mut self, _: &Call, last: O) -> O {
        last
    }
}

impl<O> Keep<O> for Option<O> {
    type Output = O;

    fn keep(&mut self, call: &mut Call, failed: O) {
        *self = call.may_be_skipped().then_some(failed);
    }

    fn get_mut(&mut self) -> Option<&mut O> {
        self.as_mut()
    }

    #[inline]
    fn in_place_of_attempt<'b>(
        &mut self,
        call: &mut Call,
        budget: impl FnOnce() -> Option<&'b Budget>,
    ) -> Option<O> {
        self.take().filter(|_| call.is_skipped(budget()))
    }

    #[inline]
    fn finish(&mut self, _: &Call, last: O) -> O {
        last
    }
}

/// A [`Keep`] for a call that has a policy of its own.
pub trait Memory<T, E>: Keep<Result<T, E>> {
    /// Whether the call must know when it began.
    const IS_TIMED: bool = false;

    /// Breaks with the outcome that ends the call, or continues with a failure.
    #[inline]
    fn settle<'s, H: Hooks<T, E>, S: Borrow<Site<'s>>>(
        &mut self,
        call: &mut Call,
        site: impl Copy + Fn() -> S,
        terms: Terms<'_, H>,
        view: impl FnOnce(&E) -> View<'_>,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<Result<T, E>, Result<T, E>> {
        settle::result(call, site, terms, view, outcome, decide)
    }
}

impl<T, E> Memory<T, E> for () {}

impl<T, E> Memory<T, E> for Option<Result<T, E>> {}

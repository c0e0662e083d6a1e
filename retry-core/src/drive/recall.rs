//! The memory of a call that can end with an earlier outcome than its latest, or between two
//! attempts: one that has `report`, `or_last`, `stop_on` or `before_retry`.

use super::{
    Hooks, Keep, Memory, Report, Site, Terms,
    gave_up::Summary,
    settle::{self, Setback},
};
use crate::{
    Reason,
    decide::Verdict,
    engine::{Budget, Call, Description, Failure, Plan, View},
    event::Decision,
    time::Moment,
};
use alloc::boxed::Box;
use core::{
    borrow::Borrow,
    cell::Cell,
    fmt,
    future::poll_fn,
    marker::PhantomData,
    ops::ControlFlow,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

/// `S` is the future that ends a wait, and `R` says whether the error is reported.
pub struct Recall<T, E, S, R> {
    /// The latest failure, for as long as it may be needed.
    last: Option<Result<T, E>>,
    /// Made at the first failure.
    notes: Option<Box<Notes<E>>>,
    stop: Option<S>,
    /// Whether `before_retry` reads the failure.
    lends_error: bool,
    view: fn(&E) -> View<'_>,
    report: PhantomData<R>,
}

struct Notes<E> {
    /// Why the call ends before its next attempt.
    interruption: Option<Reason>,
    /// The error of `before_retry`.
    refusal: Option<E>,
    /// What the options said of `last`, so that their closures see it once.
    description: Option<Description>,
    /// The deadline cancelled the latest attempt, which so says nothing of what went wrong.
    was_cut_off: bool,
    reason: Reason,
    elapsed: Duration,
}

impl<T, E, S: Future + Unpin, R: Report> Recall<T, E, S, R> {
    /// For a call that has not begun.
    #[inline]
    pub fn new(stop: Option<S>, lends_error: bool) -> Self {
        Self {
            last: None,
            notes: None,
            stop,
            lends_error,
            view: |_| View::OPAQUE,
            report: PhantomData,
        }
    }

    /// Says how a report finds the error's source.
    #[inline]
    pub(crate) fn with_view(self, view: fn(&E) -> View<'_>) -> Self {
        Self { view, ..self }
    }

    /// Waits for the time that was last decided, unless the call is stopped.
    pub fn wait(&mut self, call: &mut Call) -> impl Future<Output = ()> {
        poll_fn(move |cx| self.poll_wait(call, cx))
    }

    /// Whether the wait that is over leads to an attempt. It asks the budget only once.
    pub fn is_retry_due<'b>(
        &self,
        call: &mut Call,
        budget: impl FnOnce() -> Option<&'b Budget>,
    ) -> bool {
        if self.notes.as_ref().is_some_and(|notes| notes.interruption.is_some()) {
            return false;
        }
        !if call.may_be_skipped() { call.is_skipped(budget()) } else { call.follows_skip() }
    }

    /// The error that the coming retry follows.
    pub fn last_error(&self) -> Option<&E> {
        self.last.as_ref()?.as_ref().err()
    }

    /// Names the type that `before_retry` must fail with.
    pub fn error_type(&self) -> PhantomData<fn() -> E> {
        PhantomData
    }

    /// Takes what `before_retry` gave.
    pub fn prepared(&mut self, outcome: Result<(), E>) {
        if let Err(error) = outcome {
            self.interrupt(Reason::BeforeRetry).refusal = Some(error);
        }
    }

    fn interrupt(&mut self, reason: Reason) -> &mut Notes<E> {
        let notes = self.notes.get_or_insert_with(Notes::new);
        notes.interruption = Some(reason);
        notes
    }

    /// Whether `failed` is the call's result if the deadline cancels the next attempt. Only
    /// `or_last` leaves a failure as an `Ok`.
    fn may_stand_in(call: &Call, failed: &Result<T, E>) -> bool {
        call.deadline() != Moment::NEVER && (R::IS_REPORTED || failed.is_ok())
    }

    fn was_cut_off(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.was_cut_off)
    }
}

impl<E> Notes<E> {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            interruption: None,
            refusal: None,
            description: None,
            was_cut_off: false,
            reason: Reason::Exhausted,
            elapsed: Duration::ZERO,
        })
    }

    /// Asks `decide` unless the call has been interrupted, and notes the answer.
    fn decide(
        &mut self,
        call: &mut Call,
        (plan, failure): (&Plan<'_>, &Failure<'_>),
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<Duration> {
        self.elapsed = call.elapsed(plan.mode);
        self.was_cut_off =
            failure.is_timed_out() && call.deadline().time_left() == Some(Duration::ZERO);
        let deadline = self.was_cut_off.then_some(Reason::Deadline);
        if let Some(interruption) = self.interruption.take() {
            self.reason = deadline.unwrap_or(interruption);
            call.interrupt(plan, failure, self.reason.clone());
            return None;
        }

        let reason = Cell::new(None);
        let observer = |decision: &Decision<'_>| {
            if let Verdict::GiveUp(given) = decision.verdict {
                reason.set(Some(given.clone()));
            }
            plan.observer.into_iter().for_each(|observer| observer(decision));
        };
        let policy = deadline.as_ref().map_or(plan.policy, Err);
        let wait = decide(call, &Plan { policy, observer: Some(&observer), ..*plan }, failure);
        self.reason = deadline.or(reason.take()).unwrap_or(Reason::Exhausted);
        self.description = wait.map(|_| failure.description.clone());
        wait
    }
}

impl<T, E, S: Future + Unpin, R: Report> Keep<Result<T, E>> for Recall<T, E, S, R> {
    type Output = Result<T, R::Error<E>>;

    fn keep(&mut self, call: &mut Call, failed: Result<T, E>) {
        if !self.was_cut_off() {
            let is_needed = self.stop.is_some()
                || self.lends_error
                || call.may_be_skipped()
                || Self::may_stand_in(call, &failed);
            self.last = is_needed.then_some(failed);
        }
    }

    fn poll_wait(&mut self, call: &mut Call, cx: &mut Context<'_>) -> Poll<()> {
        if self.stop.as_mut().is_some_and(|stop| Pin::new(stop).poll(cx).is_ready()) {
            self.interrupt(Reason::Stopped);
            return Poll::Ready(());
        }
        call.poll_wait(cx)
    }

    fn sleep(&mut self, call: &mut Call) {
        let Some(stop) = &mut self.stop else { return call.sleep() };
        if call.sleep_unless(&mut |cx| Pin::new(&mut *stop).poll(cx).is_ready()) {
            self.interrupt(Reason::Stopped);
        }
    }

    #[inline]
    fn in_place_of_attempt<'b>(
        &mut self,
        call: &mut Call,
        budget: impl FnOnce() -> Option<&'b Budget>,
    ) -> Option<Result<T, E>> {
        if let Some(error) = self.notes.as_mut()?.refusal.take() {
            return Some(Err(error));
        }
        if self.is_retry_due(call, budget) {
            // A failure can hold what the next attempt needs, such as a connection.
            self.last.take_if(|failed| !Self::may_stand_in(call, failed));
            return None;
        }
        call.restore_description(self.notes.as_mut()?.description.take());
        self.last.take()
    }

    #[inline]
    fn finish(&mut self, call: &Call, last: Result<T, E>) -> Self::Output {
        let is_replaced = last.is_err() && self.was_cut_off();
        let earlier = self.last.take().filter(|it| is_replaced && Self::may_stand_in(call, it));
        earlier.unwrap_or(last).map_err(|error| {
            let Notes { reason, elapsed, .. } = *self.notes.take().unwrap_or_else(Notes::new);
            R::error(
                error,
                self.view,
                Summary { attempts: call.failed_attempts(), elapsed, reason },
            )
        })
    }
}

impl<T, E, S: Future + Unpin, R: Report> Memory<T, E> for Recall<T, E, S, R> {
    const IS_TIMED: bool = R::IS_REPORTED;

    #[inline]
    fn settle<'s, H: Hooks<T, E>, P: Borrow<Site<'s>>>(
        &mut self,
        call: &mut Call,
        site: impl Copy + Fn() -> P,
        (hooks, budget): Terms<'_, H>,
        view: impl FnOnce(&E) -> View<'_>,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<Result<T, E>, Result<T, E>> {
        // After a stop, a value is the one that was not ready.
        let is_new = self.notes.as_ref().is_none_or(|notes| notes.interruption.is_none());
        if outcome.as_ref().is_ok_and(|value| is_new && hooks.is_ready(value)) {
            settle::success(call, site, budget);
            return ControlFlow::Break(outcome);
        }

        let (site, notes) = (site(), self.notes.get_or_insert_with(Notes::new));
        let not_ready = if outcome.is_ok() { hooks.not_ready() } else { None };
        let error = outcome.as_ref().err().or(not_ready.as_ref());
        let setback = Setback { error, is_poll: outcome.is_ok() };
        let decide = |call: &mut Call, plan: &Plan<'_>, failure: &Failure<'_>| {
            notes.decide(call, (plan, failure), decide)
        };
        let retries = settle::setback(call, site.borrow(), (hooks, budget), view, setback, decide);
        let failed = not_ready.filter(|_| !site.borrow().options.or_last).map_or(outcome, Err);
        if retries { ControlFlow::Continue(failed) } else { ControlFlow::Break(failed) }
    }
}

impl<T, E, S, R> fmt::Debug for Recall<T, E, S, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recall").finish_non_exhaustive()
    }
}

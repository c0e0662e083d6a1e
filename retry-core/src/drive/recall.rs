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
    task::{Context, Poll, Waker},
    time::Duration,
};

/// `S` is the future that ends a wait, and `R` says whether the error is reported.
pub struct Recall<T, E, S, R> {
    /// Made at the first failure.
    notes: Option<Box<Notes<T, E>>>,
    stop: StopState<S>,
    /// Whether `before_retry` reads the failure.
    lends_error: bool,
    view: fn(&E) -> View<'_>,
    report: PhantomData<R>,
}

enum StopState<S> {
    Absent,
    Watching(S),
    Fired,
}

struct Notes<T, E> {
    /// The failure whose wait is running, if the call can end in that wait.
    pending: Option<Result<T, E>>,
    pending_is_timeout: bool,
    /// What the options said of it, so that their closures see it once.
    description: Option<Description>,
    /// The last failure that was no timeout, if a deadline would make it the call's result.
    stand_in: Option<Result<T, E>>,
    /// Why the call ends before its next attempt.
    interruption: Option<Reason>,
    /// The error of `before_retry`.
    refusal: Option<E>,
    // These three are of the latest decision.
    is_timeout: bool,
    reason: Reason,
    elapsed: Duration,
}

impl<T, E, S: Future + Unpin, R: Report> Recall<T, E, S, R> {
    /// For a call that has not begun.
    #[inline]
    pub fn new(stop: Option<S>, lends_error: bool) -> Self {
        let stop = stop.map_or(StopState::Absent, StopState::Watching);
        Self { notes: None, stop, lends_error, view: |_| View::OPAQUE, report: PhantomData }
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

    /// Asks for the retry whose wait is over, and tells whether it goes ahead. A budget that has
    /// answered already is not asked again.
    pub fn claim_retry<'b>(
        &mut self,
        call: &mut Call,
        budget: impl FnOnce() -> Option<&'b Budget>,
    ) -> bool {
        if self.notes().interruption.is_some() {
            return false;
        }
        let is_skipped =
            if call.may_be_skipped() { call.is_skipped(budget()) } else { call.follows_skip() };
        !is_skipped
    }

    /// The error that the coming retry follows.
    ///
    /// # Panics
    ///
    /// Unless a retry has been claimed by a call that lends its error, and has no `or_last`.
    pub fn last_error(&self) -> &E {
        let pending = self.notes.as_ref().and_then(|notes| notes.pending.as_ref());
        pending.and_then(|it| it.as_ref().err()).expect("it is kept for `before_retry`")
    }

    /// Names the type that `before_retry` must fail with.
    pub fn error_type(&self) -> PhantomData<fn() -> E> {
        PhantomData
    }

    /// Takes what `before_retry` gave.
    pub fn prepared(&mut self, call: &mut Call, outcome: Result<(), E>) {
        call.note_attempt_start();
        match outcome {
            Err(error) => self.interrupt(Reason::BeforeRetry).refusal = Some(error),
            Ok(()) if self.is_stopped() => _ = self.interrupt(Reason::Stopped),
            Ok(()) => {}
        }
    }

    fn notes(&mut self) -> &mut Notes<T, E> {
        self.notes.get_or_insert_with(Notes::new)
    }

    fn interrupt(&mut self, reason: Reason) -> &mut Notes<T, E> {
        self.notes().interruption = Some(reason);
        self.notes()
    }

    /// Whether `failed` is the call's result if it runs out of time. Only `or_last` leaves a failure
    /// as an `Ok`.
    fn may_stand_in(call: &Call, failed: &Result<T, E>) -> bool {
        call.deadline() != Moment::NEVER && (R::IS_REPORTED || failed.is_ok())
    }

    /// Drops the pending failure unless it may stand in, since it can hold what the next attempt
    /// needs, such as a connection.
    fn retire_pending(&mut self, call: &Call) {
        let notes = self.notes();
        if let Some(failed) = notes.pending.take().filter(|_| !notes.pending_is_timeout) {
            notes.stand_in = Self::may_stand_in(call, &failed).then_some(failed);
        }
    }
}

impl<S: Future + Unpin> StopState<S> {
    fn has_fired(&mut self, cx: &mut Context<'_>) -> bool {
        if let Self::Watching(stop) = self
            && Pin::new(stop).poll(cx).is_ready()
        {
            *self = Self::Fired;
        }
        matches!(self, Self::Fired)
    }
}

impl<T, E> Notes<T, E> {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            pending: None,
            pending_is_timeout: false,
            description: None,
            stand_in: None,
            interruption: None,
            refusal: None,
            is_timeout: false,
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
        self.is_timeout = failure.is_timed_out();
        let is_out_of_time = call.deadline().time_left() == Some(Duration::ZERO);
        let deadline = (self.is_timeout && is_out_of_time).then_some(Reason::Deadline);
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
        // Hedged attempts can fail one after another, with no wait in between.
        self.retire_pending(call);
        let is_needed = !matches!(self.stop, StopState::Absent)
            || self.lends_error
            || call.may_be_skipped()
            || call.deadline() != Moment::NEVER;
        let notes = self.notes();
        (notes.pending, notes.pending_is_timeout) = (is_needed.then_some(failed), notes.is_timeout);
    }

    fn is_stopped(&mut self) -> bool {
        self.stop.has_fired(&mut Context::from_waker(Waker::noop()))
    }

    fn poll_wait(&mut self, call: &mut Call, cx: &mut Context<'_>) -> Poll<()> {
        if self.stop.has_fired(cx) {
            self.interrupt(Reason::Stopped);
            return Poll::Ready(());
        }
        call.poll_wait(cx)
    }

    fn sleep(&mut self, call: &mut Call) {
        if let StopState::Absent = self.stop {
            call.sleep();
        } else if call.sleep_unless(&mut |cx| self.stop.has_fired(cx)) {
            self.interrupt(Reason::Stopped);
        }
    }

    #[inline]
    fn in_place_of_attempt<'b>(
        &mut self,
        call: &mut Call,
        budget: impl FnOnce() -> Option<&'b Budget>,
    ) -> Option<Result<T, E>> {
        let refusal = self.notes.as_mut()?.refusal.take();
        if refusal.is_some() || self.claim_retry(call, budget) {
            self.retire_pending(call);
            return refusal.map(Err);
        }
        call.restore_description(self.notes().description.take());
        self.notes().pending.take()
    }

    #[inline]
    fn finish(&mut self, call: &Call, last: Result<T, E>) -> Self::Output {
        let error = match last {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        self.retire_pending(call);
        let Notes { stand_in, is_timeout, reason, elapsed, .. } =
            *self.notes.take().unwrap_or_else(Notes::new);
        let stand_in = stand_in.filter(|_| is_timeout && reason == Reason::Deadline);
        let summary = Summary { attempts: call.failed_attempts(), elapsed, reason };
        stand_in.unwrap_or(Err(error)).map_err(|error| R::error(error, self.view, summary))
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

        let (site, notes) = (site(), self.notes());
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

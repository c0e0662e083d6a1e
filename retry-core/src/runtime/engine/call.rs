//! One call, from its first attempt to its result.

use super::{
    Attempt, Expiry, Failure, Plan, Site, TimedAttempt, View, Wait,
    ledger::{LayerName, Ledger},
    progress::Progress,
};
use crate::{
    model::nanos,
    runtime::{
        context::layers::{self, Deadline, Layer},
        schedule::Hooks,
        time::{self, Clock, Moment},
    },
};
use std::{mem::ManuallyDrop, sync::Arc, time::Duration};

/// The state of one call. Every retrying future holds one, so it is three words.
#[derive(Debug)]
pub struct Call {
    pub(super) started: Moment,
    pub(super) deadline: Moment,
    /// Made at the first failure: this call's, or that of a layer inside it.
    progress: ManuallyDrop<Option<Box<Progress>>>,
}

/// By hand, because the compiler's own drop is one call that is too large to inline.
impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn release(call: &mut Call) {
            call.progress.take();
        }
        if self.has_progress() {
            release(self);
        }
    }
}

impl Call {
    /// A call that has no need of its start time. The attribute names this directly where it can,
    /// which leaves the optimiser less to do.
    pub const UNTIMED: Self =
        Self { started: Moment::ZERO, deadline: Moment::NEVER, progress: ManuallyDrop::new(None) };

    /// Starts a call under its own policy. The clock is read only if the policy needs it.
    #[inline]
    pub fn start<T, E>(site: &Site<'_>, hooks: &impl Hooks<T, E>) -> Self {
        if let Some(budget) = hooks.budget() {
            budget.earn();
        }
        site.policy.expect_valid();
        if site.needs_start_time() {
            Self::start_timed(site.clock, site.options.deadline)
        } else {
            Self::UNTIMED
        }
    }

    /// Starts a call that knows its start time, as every managed operation must: the rule that
    /// will apply is not known yet.
    #[inline]
    pub fn start_timed(clock: Clock, deadline: Option<Duration>) -> Self {
        let started = clock.now();
        let deadline = deadline.map_or(Moment::NEVER, |deadline| started.plus(nanos(deadline)));
        Self { started, deadline, progress: ManuallyDrop::default() }
    }

    /// Runs a part of an async attempt, under the call's deadline.
    #[inline]
    pub fn run_timed<R>(&mut self, part: impl FnOnce() -> R) -> R {
        let _deadline = Deadline::set(self.deadline);
        self.run(part)
    }

    /// Runs a blocking attempt.
    #[inline]
    pub fn run<R>(&mut self, attempt: impl FnOnce() -> R) -> R {
        let layer = Layer::enter(self);
        let output = attempt();
        layer.leave();
        output
    }

    /// Runs one async attempt, with no deadline to enforce.
    #[inline]
    pub fn attempt<F: Future>(&mut self, attempt: F) -> Attempt<'_, F> {
        Attempt { call: self, future: attempt }
    }

    /// Runs one async attempt, and gives `expired()` instead at `timeout` or the call's deadline.
    #[inline]
    pub fn attempt_timed<F: Future>(
        &mut self,
        timeout: Option<Duration>,
        expired: fn() -> F::Output,
        attempt: F,
    ) -> TimedAttempt<'_, F> {
        TimedAttempt { expiry: Expiry::new(self, timeout), call: self, expired, future: attempt }
    }

    /// Judges an attempt. `Some` is the call's result; after `None`, wait and try again.
    #[inline]
    pub fn settle<T, E>(
        &mut self,
        site: &Site<'_>,
        hooks: &impl Hooks<T, E>,
        view: impl FnOnce(&E) -> View<'_>,
        outcome: Result<T, E>,
    ) -> Option<Result<T, E>> {
        self.settle_by(site, hooks, view, outcome, Self::decide)
    }

    /// [`settle`](Self::settle) for a hedged call, whose failures go to its group first.
    #[inline]
    pub(crate) fn settle_by<T, E, H: Hooks<T, E>>(
        &mut self,
        site: &Site<'_>,
        hooks: &H,
        view: impl FnOnce(&E) -> View<'_>,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Self, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<Result<T, E>> {
        #[cold]
        fn restore_site(site: &Site<'_>) {
            restore(LayerName::Policy(site.policy, site.options.function));
        }
        // Only the error goes to the cold path, so that a value can stay in registers.
        let (error, is_poll) = match outcome {
            Err(error) => (error, false),
            Ok(value) => match hooks.not_ready(&value) {
                Some(error) => (error, true),
                None => {
                    if layers::any_ledger() {
                        restore_site(site);
                    }
                    return Some(Ok(value));
                }
            },
        };
        self.last_error(site, hooks, view, error, is_poll, decide).map(Err)
    }

    /// Gives the error back if the call gives up. This erases the types, and has one copy for each
    /// result type and set of hooks, not for each function.
    #[cold]
    #[inline(never)]
    fn last_error<T, E, H: Hooks<T, E>>(
        &mut self,
        site: &Site<'_>,
        hooks: &H,
        view: impl FnOnce(&E) -> View<'_>,
        error: E,
        is_poll: bool,
        decide: impl FnOnce(&mut Self, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<E> {
        let mut failure = if is_poll { Failure::not_ready() } else { Failure::new(view(&error)) };
        if !is_poll {
            failure.timed_out = self.take_timed_out();
            failure.transient = failure.timed_out.then_some(true);
            hooks.describe(&error, &mut failure);
        }
        let observer = |event: &_| hooks.on_event(event);
        let plan = Plan {
            budget: hooks.budget(),
            observer: if H::OBSERVES { Some(&observer) } else { None },
            ..(*site).into()
        };
        match decide(self, plan, &failure) {
            Some(wait) => hooks.on_retry(&error, wait),
            None => return Some(error),
        }
        None
    }

    /// Reports that a managed operation succeeded, which gives its host its retries back.
    #[inline]
    pub fn host_answered<H: AsRef<str>>(host: impl FnOnce() -> H) {
        if layers::any_ledger() {
            restore(LayerName::Host(host().as_ref(), None));
        }
    }

    /// Blocks for the wait that was last decided.
    #[cold]
    pub fn sleep(&mut self) {
        let progress = self.progress();
        time::sleep_before_retry(progress.wait);
        progress.note_attempt_start();
    }

    /// Waits for the time that was last decided.
    #[inline]
    pub fn wait(&mut self) -> Wait<'_> {
        Wait(self)
    }

    /// Whether the last attempt was cancelled by [`attempt_timed`](Self::attempt_timed).
    fn take_timed_out(&mut self) -> bool {
        std::mem::take(&mut self.progress().timed_out)
    }

    pub(crate) fn note_timed_out(&mut self) {
        self.progress().timed_out = true;
    }

    /// When the call must end, which may be never.
    #[inline]
    pub fn deadline(&self) -> Moment {
        self.deadline
    }

    #[inline]
    pub(crate) fn has_progress(&self) -> bool {
        self.progress.is_some()
    }

    /// Keeps the ledger that a layer inside this call began for it.
    pub(crate) fn adopt(&mut self, ledger: Arc<Ledger>) {
        self.progress.get_or_insert_with(|| Box::new(Progress { ledger, ..Progress::default() }));
    }

    pub(crate) fn ledger(&mut self) -> &Arc<Ledger> {
        &self.progress().ledger
    }

    pub(super) fn progress(&mut self) -> &mut Progress {
        self.progress.get_or_insert_default()
    }
}

/// A layer that succeeds has its retries again.
fn restore(name: LayerName<'_>) {
    if let Some(ledger) = layers::outermost_ledger() {
        ledger.restore(name, layers::depth());
    }
}

//! One call, from its first attempt to its result.

use super::{
    Attempt, Failure, Plan, Site, TimedAttempt, View, Wait,
    ledger::{LayerName, Ledger},
    progress::Progress,
};
use crate::{
    model::nanos,
    runtime::{
        context::frame::{self, Entry},
        schedule::Hooks,
        time::{self, Clock, Moment},
    },
};
use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

/// The state of one call. Every retrying future holds one, so it is four words.
#[derive(Debug)]
pub struct Call {
    pub(super) started: Moment,
    pub(super) deadline: Moment,
    /// Made at the first failure: this call's, or that of a layer inside it.
    progress: OnceLock<Box<Progress>>,
}

impl Call {
    /// Starts a call under its own policy. The clock is read only if the policy needs it.
    #[inline(always)]
    pub fn start<T, E>(site: Site<'_>, hooks: &impl Hooks<T, E>) -> Self {
        if let Some(budget) = hooks.budget() {
            budget.earn();
        }
        site.policy.expect_valid();
        if site.needs_start_time() {
            Self::start_timed(site.clock, site.options.deadline)
        } else {
            Self { started: Moment::default(), deadline: Moment::NEVER, progress: OnceLock::new() }
        }
    }

    /// Starts a call that knows its start time, as every managed operation must: the rule that
    /// will apply is not known yet.
    #[inline]
    pub fn start_timed(clock: Clock, deadline: Option<Duration>) -> Self {
        let started = clock.now();
        let deadline = deadline.map_or(Moment::NEVER, |deadline| started.plus(nanos(deadline)));
        Self { started, deadline, progress: OnceLock::new() }
    }

    /// Runs blocking code as part of an attempt.
    #[inline(always)]
    pub fn run<R>(&self, attempt: impl FnOnce() -> R) -> R {
        frame::enter(Entry::Layer(self), attempt)
    }

    /// Runs one async attempt.
    #[inline(always)]
    pub fn attempt<F: Future>(&self, attempt: F) -> Attempt<'_, F> {
        Attempt::new(self, attempt)
    }

    /// Runs one async attempt, and gives `expired()` instead at `timeout` or the call's deadline.
    #[inline]
    pub fn attempt_timed<F: Future>(
        &mut self,
        timeout: Option<Duration>,
        expired: fn() -> F::Output,
        attempt: F,
    ) -> TimedAttempt<'_, F> {
        let timeout =
            timeout.map_or(Moment::NEVER, |timeout| Clock::Async.now().plus(nanos(timeout)));
        TimedAttempt::new(timeout.min(self.deadline), self, expired, attempt)
    }

    /// Judges an attempt. `Some` is the call's result; after `None`, wait and try again.
    #[inline(always)]
    pub fn settle<T, E>(
        &mut self,
        site: Site<'_>,
        hooks: &impl Hooks<T, E>,
        view: impl FnOnce(&E) -> View<'_>,
        outcome: Result<T, E>,
    ) -> Option<Result<T, E>> {
        self.settle_by(site, hooks, view, outcome, Self::decide)
    }

    /// [`settle`](Self::settle) for a hedged call, whose failures go to its group first.
    #[inline(always)]
    pub(crate) fn settle_by<T, E>(
        &mut self,
        site: Site<'_>,
        hooks: &impl Hooks<T, E>,
        view: impl FnOnce(&E) -> View<'_>,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Self, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<Result<T, E>> {
        let (error, is_poll) = match outcome {
            Err(error) => (error, false),
            Ok(value) => match hooks.not_ready(&value) {
                Some(error) => (error, true),
                None => {
                    if !frame::is_empty() {
                        restore(LayerName::Policy(site.policy, site.options.function));
                    }
                    return Some(Ok(value));
                }
            },
        };
        let retries = self.should_retry(site, hooks, view, &error, is_poll, decide);
        if retries { None } else { Some(Err(error)) }
    }

    /// Erases the types. There is one copy for each error type and set of hooks, not for each
    /// function.
    #[cold]
    #[inline(never)]
    fn should_retry<T, E, H: Hooks<T, E>>(
        &mut self,
        site: Site<'_>,
        hooks: &H,
        view: impl FnOnce(&E) -> View<'_>,
        error: &E,
        is_poll: bool,
        decide: impl FnOnce(&mut Self, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> bool {
        let mut failure = if is_poll { Failure::not_ready() } else { Failure::new(view(error)) };
        if !is_poll {
            failure.transient = self.take_timed_out().then_some(true);
            hooks.describe(error, &mut failure);
        }
        let observer = |event: &_| hooks.on_event(event);
        let plan = Plan {
            budget: hooks.budget(),
            observer: if H::OBSERVES { Some(&observer) } else { None },
            ..site.into()
        };
        decide(self, plan, &failure).map(|wait| hooks.on_retry(error, wait)).is_some()
    }

    /// Reports that a managed operation succeeded, which gives its host its retries back.
    #[inline]
    pub fn host_answered<H: AsRef<str>>(host: impl FnOnce() -> H) {
        if !frame::is_empty() {
            with_outermost(|outermost, depth| {
                if let Some(progress) = outermost.progress.get() {
                    progress.ledger.restore(LayerName::Host(host().as_ref(), None), depth);
                }
            });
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
    #[inline(always)]
    pub fn wait(&mut self) -> Wait<'_> {
        Wait(self)
    }

    /// The time left until this call's own deadline, if it has one.
    pub fn time_left(&self) -> Option<Duration> {
        (self.deadline != Moment::NEVER)
            .then(|| Duration::from_nanos(self.deadline.since(Clock::Async.now())))
    }

    /// Whether the last attempt was cancelled by [`attempt_timed`](Self::attempt_timed).
    pub fn take_timed_out(&mut self) -> bool {
        std::mem::take(&mut self.progress().timed_out)
    }

    pub(crate) fn note_timed_out(&mut self) {
        self.progress().timed_out = true;
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Moment {
        self.deadline
    }

    /// This call as the layers in a spawned task see it.
    pub(crate) fn stand_in(&self) -> Self {
        let mut progress = Box::<Progress>::default();
        progress.ledger = Arc::clone(self.ledger());
        Self { progress: progress.into(), ..*self }
    }

    pub(super) fn ledger(&self) -> &Arc<Ledger> {
        &self.progress.get_or_init(Box::default).ledger
    }

    pub(super) fn progress(&mut self) -> &mut Progress {
        self.progress.get_or_init(Box::default);
        self.progress.get_mut().expect("it was made on the line above")
    }
}

/// Lends `act` the outermost enclosing call and the number of enclosing calls, if there are any.
pub(super) fn with_outermost<R>(act: impl FnOnce(&Call, usize) -> R) -> Option<R> {
    frame::with_layers(|layers| {
        layers.zip(1..).last().map(|(outermost, depth)| act(outermost, depth))
    })
}

/// A layer that succeeds has its retries again.
#[inline(never)]
fn restore(name: LayerName<'_>) {
    with_outermost(|outermost, depth| {
        if let Some(progress) = outermost.progress.get() {
            progress.ledger.restore(name, depth);
        }
    });
}

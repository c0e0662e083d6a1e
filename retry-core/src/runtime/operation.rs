//! One call to a dependency, retried by whichever rule applies.

use super::{
    Budget, Event, Reason, advice,
    engine::{Call, Failure, Options, Plan, Source, View},
    target::Target,
    time::Clock,
};
use crate::{Classify, Prop, Properties, Value};
use std::{borrow::Cow, fmt, time::Duration};

type Observer<'a> = Box<dyn Fn(&Event) + Send + Sync + 'a>;

/// One call to a dependency, retried by whichever rule applies: a *managed operation*.
///
/// It has no policy of its own. After each failure the current [`Registry`](crate::Registry) and
/// the scopes around it choose one, so `#[retry]` and an operator's edits both govern it. With no
/// match it follows `exponential(100ms, 3).clamp(100ms, 1s).with_jitter(15%).max_retries(3)`.
///
/// **Replay safety comes first.** Unless it is [`idempotent`](Self::idempotent), it is retried only
/// when the failure [had no effect](Classify::had_no_effect).
///
/// | Failure | Offered to |
/// |---|---|
/// | `error-type` is `transient` | every rule |
/// | `status-code` is 408, 429, 502, 503 or 504 | rules that ask for it, and rules that test nothing about the failure |
/// | anything else | only rules that ask for it |
///
/// A rule *asks for* a failure if it tests for that `error-type` value, or tests another property
/// that the failure has.
///
/// ```
/// use semantic_retry::{Operation, testing::VirtualClock};
/// use std::io;
///
/// let mut attempts = 0;
/// let outcome = VirtualClock::new().run(|| {
///     Operation::new("GET", "kv://sessions/42").idempotent().run(|| {
///         attempts += 1;
///         if attempts < 3 { Err(io::Error::from(io::ErrorKind::TimedOut)) } else { Ok("found") }
///     })
/// });
/// assert_eq!(outcome?, "found");
/// # Ok::<(), io::Error>(())
/// ```
#[must_use = "an operation does nothing until it is run"]
pub struct Operation<'a> {
    verb: Cow<'a, str>,
    uri: Cow<'a, str>,
    idempotent: bool,
    veto: Option<Reason>,
    properties: Properties,
    options: Options,
    budget: Option<&'a Budget>,
    observer: Option<Observer<'a>>,
}

impl<'a> Operation<'a> {
    /// An operation that is not idempotent. It supplies `verb`, `noun-uri` and the `uri-*`
    /// properties.
    #[inline]
    pub fn new(verb: impl Into<Cow<'a, str>>, uri: impl Into<Cow<'a, str>>) -> Self {
        advice::note_managed_operation();
        Self {
            verb: verb.into(),
            uri: uri.into(),
            idempotent: false,
            veto: None,
            properties: Properties::new(),
            options: Options::NONE,
            budget: None,
            observer: None,
        }
    }

    /// Declares that making the call twice has the effect of making it once.
    #[inline]
    pub fn idempotent(mut self) -> Self {
        self.idempotent = true;
        self
    }

    /// Adds a property of the target, such as `function`, `db-type` or one of your own.
    pub fn with_property<'v>(mut self, name: impl Into<Prop>, value: impl Into<Value<'v>>) -> Self {
        self.properties.set(name, value);
        self
    }

    /// See [`Schedule::with_budget`](crate::Schedule::with_budget).
    pub fn with_budget(mut self, budget: &'a Budget) -> Self {
        self.budget = Some(budget);
        self
    }

    /// See [`Schedule::max_hint`](crate::Schedule::max_hint).
    pub fn max_hint(mut self, longest: Duration) -> Self {
        self.options.max_hint = Some(longest);
        self
    }

    /// See [`Schedule::ignore_hints`](crate::Schedule::ignore_hints).
    pub fn ignore_hints(mut self) -> Self {
        self.options.ignore_hints = true;
        self
    }

    /// Calls `observer` for every retry and every give-up, in place of any earlier one.
    pub fn on_event(mut self, observer: impl Fn(&Event) + Send + Sync + 'a) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Runs `attempt` until it succeeds or the rules give up.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    #[inline]
    pub fn run<T, E: Classify>(&self, mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        let mut call = self.start(Clock::Blocking);
        loop {
            let outcome = call.run(&mut attempt);
            if self.is_settled(&mut call, Clock::Blocking, &outcome) {
                return outcome;
            }
            drop(outcome);
            call.sleep();
        }
    }

    /// [`run`](Self::run) for async code, on any executor.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    pub async fn run_async<T, E, F>(&self, mut attempt: impl FnMut() -> F) -> Result<T, E>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        let mut call = self.start(Clock::Async);
        loop {
            {
                let future = call.run(&mut attempt);
                let outcome = call.attempt(future).await;
                if self.is_settled(&mut call, Clock::Async, &outcome) {
                    return outcome;
                }
            }
            call.wait().await;
        }
    }

    #[inline]
    fn start(&self, clock: Clock) -> Call {
        if let Some(budget) = self.budget {
            budget.earn();
        }
        Call::start_timed(clock, None)
    }

    #[inline]
    fn is_settled<T, E: Classify>(
        &self,
        call: &mut Call,
        clock: Clock,
        outcome: &Result<T, E>,
    ) -> bool {
        let Err(error) = outcome else {
            Call::host_answered(|| self.destination(Target::new("", &self.uri).host()).to_owned());
            return true;
        };
        self.decide(call, clock, error).is_none()
    }

    /// For adapters, which drive a [`Call`] themselves and describe the operation only once it has
    /// failed. They also credit the budget themselves.
    #[doc(hidden)]
    pub fn decide(
        &self,
        call: &mut Call,
        clock: Clock,
        failure: &dyn Classify,
    ) -> Option<Duration> {
        call.decide(self.plan(clock), &Failure::new(View::Classified(failure)))
    }

    pub(super) fn plan(&self, clock: Clock) -> Plan<'_> {
        let observer = self.observer.as_deref().map(|observer| observer as _);
        let source = Source::Rules(self);
        Plan { source, options: &self.options, clock, budget: self.budget, observer }
    }

    /// For adapters: gives up for `reason` where a rule would have taken the failure.
    #[doc(hidden)]
    pub fn vetoed(mut self, reason: Reason) -> Self {
        self.veto = Some(reason);
        self
    }

    pub(super) fn may_repeat(&self, failure: &dyn Classify) -> Result<(), Reason> {
        if !self.idempotent && !failure.had_no_effect() {
            return Err(Reason::NotReplaySafe);
        }
        self.veto.clone().map_or(Ok(()), Err)
    }

    /// What nested layers know the operation by: its host, or without one its whole URI.
    pub(super) fn destination<'s>(&'s self, host: Option<&'s str>) -> &'s str {
        host.unwrap_or(&self.uri)
    }

    pub(super) fn verb(&self) -> &str {
        &self.verb
    }

    pub(super) fn uri(&self) -> &str {
        &self.uri
    }

    pub(super) fn properties(&self) -> &Properties {
        &self.properties
    }
}

/// Shows the host alone, since any other part of a URI can hold a secret.
impl fmt::Debug for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation")
            .field("verb", &self.verb)
            .field("host", &Target::new("", &self.uri).host())
            .field("idempotent", &self.idempotent)
            .finish_non_exhaustive()
    }
}

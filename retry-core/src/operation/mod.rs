//! One call to a dependency, retried by whichever rule applies.

mod managed;

pub(crate) use managed::{Managed, ManagedCall};

use crate::{
    Budget, Classify, Event, NamedPolicy, Prop, Properties, Reason, Value,
    drive::{self, Funding, Retrying, Unbudgeted, WithBudget},
    engine::Options,
    model::{Builtin, CallName},
    rules::{Situation, target::Target},
};
use std::{borrow::Cow, fmt, time::Duration};

type Observer<'a> = Box<dyn Fn(&Event) + Send + Sync + 'a>;

/// One call to a dependency, retried by whichever rule applies: a *managed operation*.
///
/// It has no policy of its own. After each failure the current [`Registry`](crate::Registry) and
/// the scopes around it choose one, so `#[retry]` and an operator's edits both govern it. With no
/// match it follows `exponential(100ms, 3).clamp(100ms, 1s).with_jitter(15%).max_retries(3)`.
///
/// **Replay safety comes first.** Unless it is [`idempotent`](Self::idempotent), it is retried only
/// when the failure [had no effect](Classify::had_no_effect): a refused connection, HTTP 408 or 429,
/// or a transaction that was rolled back. The error speaks for the whole attempt, so an operation is
/// one send. Give a call to a standby an operation of its own.
///
/// | Failure | Offered to |
/// |---|---|
/// | `error-type` is `transient` | every rule |
/// | `status-code` is 408, 429, 502, 503 or 504 | rules that ask for it, and rules that test nothing about the failure |
/// | anything else | only rules that ask for it |
///
/// A rule *asks for* a failure if its predicate, or an `only_when` in its policy, tests for that
/// `error-type` value, or tests another property that the failure has: `status-code`, `grpc-code`,
/// `sql-state` or one of your own. `transient` asks only for what it matches, and an `except_when`
/// asks for nothing.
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
pub struct Operation<'a, B = Unbudgeted> {
    particulars: Particulars<'a>,
    funding: B,
}

/// An operation, apart from its budget.
pub(crate) struct Particulars<'a> {
    verb: Cow<'a, str>,
    uri: Cow<'a, str>,
    pub is_idempotent: bool,
    is_body_replayable: bool,
    /// What to follow if no rule matches, in place of the built-in default.
    pub default: Option<&'a NamedPolicy>,
    pub properties: Properties,
    pub options: Options,
    pub observer: Option<Observer<'a>>,
}

impl<'a> Operation<'a> {
    /// An operation that is not idempotent. It supplies `verb`, `noun-uri` and the `uri-*`
    /// properties.
    #[inline]
    pub fn new(verb: impl Into<Cow<'a, str>>, uri: impl Into<Cow<'a, str>>) -> Self {
        let particulars = Particulars {
            verb: verb.into(),
            uri: uri.into(),
            is_idempotent: false,
            is_body_replayable: true,
            default: None,
            properties: Properties::new(),
            options: Options::NONE,
            observer: None,
        };
        Self { particulars, funding: Unbudgeted }
    }

    pub(crate) fn into_particulars(self) -> Particulars<'a> {
        self.particulars
    }
}

impl<'a, B: Funding> Operation<'a, B> {
    /// Declares that making the call twice has the effect of making it once.
    #[inline]
    pub fn idempotent(mut self) -> Self {
        self.particulars.is_idempotent = true;
        self
    }

    /// Declares that the request's body is used up, so that no rule can retry it. The event's
    /// reason is then [`Reason::BodyNotReplayable`].
    pub fn body_not_replayable(mut self) -> Self {
        self.particulars.is_body_replayable = false;
        self
    }

    /// Adds a property of the target, such as `function`, `db-type` or one of your own.
    pub fn with_property<'v>(mut self, name: impl Into<Prop>, value: impl Into<Value<'v>>) -> Self {
        self.particulars.properties.set(name, value);
        self
    }

    /// See [`Schedule::with_budget`](crate::Schedule::with_budget).
    pub fn with_budget(self, budget: &'a Budget) -> Operation<'a, WithBudget<&'a Budget>> {
        Operation { particulars: self.particulars, funding: WithBudget(budget) }
    }

    /// See [`Schedule::max_hint`](crate::Schedule::max_hint).
    pub fn max_hint(mut self, longest: Duration) -> Self {
        self.particulars.options.max_hint = Some(longest);
        self
    }

    /// See [`Schedule::ignore_hints`](crate::Schedule::ignore_hints).
    pub fn ignore_hints(mut self) -> Self {
        self.particulars.options.ignore_hints = true;
        self
    }

    /// See [`Schedule::independent`](crate::Schedule::independent).
    pub fn independent(mut self) -> Self {
        self.particulars.options.independent = true;
        self
    }

    /// Calls `observer` for every retry and every give-up, in place of any earlier one.
    pub fn on_event(mut self, observer: impl Fn(&Event) + Send + Sync + 'a) -> Self {
        self.particulars.observer = Some(Box::new(observer));
        self
    }

    /// Runs `attempt` until it succeeds or the rules give up.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    #[inline]
    pub fn run<T, E: Classify>(&self, mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        drive::blocking(&Managed(self), Default::default(), |_| attempt())
    }

    /// [`run`](Self::run) for async code, on any executor.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    #[inline]
    pub fn run_async<T, E, F>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        Retrying::new(Managed(self), Default::default(), move |_| attempt())
    }
}

impl<T, E: Classify, B: Funding> ManagedCall<Result<T, E>> for &Operation<'_, B> {
    type Kept = B::Memory<T, E>;

    #[inline]
    fn begin(&self) -> Option<Duration> {
        self.funding.budget().into_iter().for_each(Budget::earn);
        None
    }

    #[inline]
    fn failure(&self, outcome: &Result<T, E>) -> Option<impl Classify> {
        outcome.as_ref().err()
    }

    fn with_particulars<R>(&self, act: impl FnOnce(&Particulars<'_>) -> R) -> R {
        act(&self.particulars)
    }

    fn budget(&self) -> Option<&Budget> {
        self.funding.budget()
    }
}

impl Particulars<'_> {
    /// What predicates see of this operation and its failure.
    pub fn subject<'s>(&'s self, failure: &'s dyn Classify) -> Situation<'s> {
        let mut subject = Situation::new(failure);
        subject.target = Some(Target::new(&self.verb, &self.uri));
        subject.extra = &self.properties;
        subject
    }

    pub fn may_repeat(&self, failure: &dyn Classify) -> Result<(), Reason> {
        if !self.is_idempotent && !failure.had_no_effect() {
            return Err(Reason::NotReplaySafe);
        }
        if self.is_body_replayable { Ok(()) } else { Err(Reason::BodyNotReplayable) }
    }

    /// What enclosing layers know the operation by: its verb, and its URI without the user, query
    /// and fragment.
    pub fn name(&self) -> CallName {
        let target = Target::new(&self.verb, &self.uri);
        let parts = [Builtin::UriScheme, Builtin::UriHost, Builtin::UriPort, Builtin::UriPath];
        CallName::Target(match parts.map(|part| target.get(part)) {
            [None, ..] => format!("{} {}", self.verb, self.uri),
            parts => format!("{} {parts:?}", self.verb),
        })
    }
}

/// Shows the host alone, since any other part of a URI can hold a secret.
impl<B> fmt::Debug for Operation<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Particulars { verb, uri, is_idempotent, .. } = &self.particulars;
        f.debug_struct("Operation")
            .field("verb", verb)
            .field("host", &Target::new("", uri).host())
            .field("idempotent", is_idempotent)
            .finish_non_exhaustive()
    }
}

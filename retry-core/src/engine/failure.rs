//! A failure with its type erased, and with what the options say of it.

use crate::{
    Classify, Properties, Value,
    classify::{error_type, forward_classify},
};
use core::{error::Error, fmt, time::Duration};

/// What an error says of itself.
#[derive(Clone, Copy)]
pub enum View<'a> {
    /// It implements `Classify`.
    Classified(&'a dyn Classify),
    /// It does not, but one of its sources may.
    Sources(&'a (dyn Error + 'static)),
}

impl View<'_> {
    /// An error that says nothing.
    pub const OPAQUE: Self = Self::Classified(&());

    fn classify(&self) -> &dyn Classify {
        match self {
            Self::Classified(error) => *error,
            Self::Sources(error) => error,
        }
    }
}

forward_classify! {
    [] View<'_> => |view| view.classify();
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").finish_non_exhaustive()
    }
}

/// What a call's options say of an attempt, beside what its error says.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub(crate) ending: Ending,
    /// From `when`, `any_error` or a timeout: true is transient, false permanent.
    pub(crate) transient: Option<bool>,
    /// From `with_properties`.
    pub(crate) properties: Properties,
    /// From `hint_from`.
    pub(crate) hint: Option<Duration>,
}

/// How an attempt came to need a decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Error,
    /// It was cancelled at its timeout.
    TimedOut,
    /// It gave an `Ok` that `until` found not ready.
    NotReady,
    /// It is still running, and a hedge is due.
    #[cfg_attr(not(feature = "hedge"), allow(dead_code))]
    Slow,
}

impl Description {
    /// Every ending but an error is transient.
    #[inline]
    pub(crate) fn of(ending: Ending) -> Self {
        Self { ending, transient: (ending != Ending::Error).then_some(true), ..Self::default() }
    }
}

/// One attempt that needs a decision.
#[derive(Clone, Copy, Debug)]
pub struct Failure<'a> {
    pub(crate) view: View<'a>,
    pub(crate) description: &'a Description,
    /// The name of a `rerun` function, for the `function` property.
    pub(crate) function: Option<&'a str>,
}

impl Failure<'_> {
    /// Whether there is an error for filters to test. They let a poll and a slow attempt pass.
    pub(crate) fn is_error(&self) -> bool {
        !self.is_poll() && !self.is_slow()
    }

    pub(crate) fn is_poll(&self) -> bool {
        self.description.ending == Ending::NotReady
    }

    pub(crate) fn is_timed_out(&self) -> bool {
        self.description.ending == Ending::TimedOut
    }

    pub(crate) fn is_slow(&self) -> bool {
        self.description.ending == Ending::Slow
    }

    #[cfg(feature = "std")]
    pub(crate) fn is_transient(&self) -> bool {
        use crate::step::{Truth, transient};
        !self.is_permanent() && matches!(transient(&self), Truth::Known(true))
    }

    /// Whether the attempt hung or made no connection, so that its length shows no healthy session.
    pub(super) fn never_got_going(&self) -> bool {
        // A 429 and a rollback have no effect either, but they come over a connection.
        let was_answered = self.property("status-code").or(self.property("sql-state")).is_some();
        self.is_timed_out()
            || self.had_no_effect() && !was_answered
            || self.property("connected") == Some(false.into())
    }

    /// Whether the failure has no built-in property, and none that a filter of `policy` tests.
    #[cfg(feature = "std")]
    pub(super) fn is_blank_to(&self, policy: Option<&crate::Policy>) -> bool {
        use crate::model::{Builtin, Policy, PredicateNode};
        let has = |name: &str| Self { function: None, ..*self }.property(name).is_some();
        let mut has_any = Builtin::ALL.iter().any(|builtin| has(builtin.name()));
        policy.unwrap_or(const { &Policy::never() }).visit_filters(&mut |filter| {
            filter.visit_tests(false, &mut |node, _| {
                has_any |= matches!(node, PredicateNode::Test(test) if has(test.prop.name()));
            });
        });
        !has_any
    }
}

#[diagnostic::do_not_recommend]
impl Classify for Failure<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let Description { transient, properties, .. } = self.description;
        let said = transient.map(|transient| if transient { "transient" } else { "permanent" });
        // A label is `name (module:line)`.
        let function = || self.function.filter(|_| name == "function")?.split(' ').next();
        said.and_then(|kind| error_type(name, kind))
            .or_else(|| properties.property(name))
            .or_else(|| self.view.property(name))
            .or_else(|| function().map(Value::text))
    }

    #[inline]
    fn retry_hint(&self) -> Option<Duration> {
        self.description.hint.or_else(|| self.view.retry_hint())
    }

    fn is_permanent(&self) -> bool {
        let Description { transient, properties, .. } = self.description;
        let is_explicit = |trap: &Value<'_>| trap.as_text() == Some("explicit");
        *transient == Some(false)
            || self.view.is_permanent()
            || properties.get("trap-type").is_some_and(is_explicit)
            || self.view.property("trap-type").as_ref().is_some_and(is_explicit)
    }

    fn had_no_effect(&self) -> bool {
        self.view.had_no_effect()
    }
}

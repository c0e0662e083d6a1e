//! What happened after a failure, for observers.

#[cfg(any(feature = "metrics", feature = "tracing"))]
mod telemetry;

use crate::{
    NamedPolicy, Prop, Value,
    decide::{Occasion, Reason, Verdict},
    model::CallName,
    step::Lookup,
};
use alloc::{borrow::ToOwned, string::String, vec::Vec};
use core::{fmt, time::Duration};

/// A decision and what it was about. It becomes an [`Event`] only if someone listens.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub(crate) attempt: u32,
    pub(crate) occasion: Occasion,
    pub(crate) verdict: &'a Verdict,
    pub(crate) rule: Option<&'a NamedPolicy>,
    pub(crate) subject: &'a dyn Lookup,
    pub(crate) host: Option<&'a str>,
    pub(crate) name: &'a dyn Fn() -> CallName,
}

impl Decision<'_> {
    /// Hands the decision to telemetry, and to the call's own `observer`.
    #[inline]
    pub(crate) fn publish(&self, observer: Option<&dyn Fn(&Decision<'_>)>) {
        #[cfg(any(feature = "metrics", feature = "tracing"))]
        telemetry::publish(self);
        observer.into_iter().for_each(|observer| observer(self));
    }

    /// Copies what is safe to log.
    pub(crate) fn event(&self) -> Event {
        let text = |prop| self.subject.get(&prop)?.as_text().map(str::to_owned);
        let verb = text(Prop::VERB);
        Event {
            attempt: self.attempt,
            occasion: self.occasion,
            verdict: self.verdict.clone(),
            rule: self.rule.map(|rule| rule.name().to_owned()),
            function: text(Prop::FUNCTION),
            // An operation has a verb, and its name takes work to build.
            function_path: if verb.is_none() { (self.name)().function_path() } else { None },
            verb,
            host: self.host.map(Into::into),
            error_type: text(Prop::ERROR_TYPE),
            status_code: self.subject.get(&Prop::STATUS_CODE).as_ref().and_then(Value::to_integer),
            grpc_code: text(Prop::GRPC_CODE),
            sql_state: text(Prop::SQL_STATE),
            db_type: text(Prop::DB_TYPE),
        }
    }
}

impl fmt::Debug for Decision<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.event().fmt(f)
    }
}

/// One retry, or one decision to give up.
///
/// An event never holds a URI's user, password, path, query or fragment, a header's value, or the
/// failure's message, so it is safe to log whole.
///
/// ```
/// use semantic_retry::{Reason, retry_policy};
/// use std::cell::RefCell;
///
/// let events = RefCell::new(Vec::new());
/// let _: Result<(), ()> = retry_policy!(immediate().max_retries(1))
///     .schedule()
///     .on_event(|event| events.borrow_mut().push(event.clone()))
///     .retry(|| Err(()));
///
/// let events = events.into_inner();
/// assert_eq!(events[0].to_string(), "attempt 1 failed; retrying in 0ns");
/// assert_eq!(events[1].reason(), Some(&Reason::Exhausted));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    attempt: u32,
    occasion: Occasion,
    verdict: Verdict,
    rule: Option<String>,
    function: Option<String>,
    pub(crate) function_path: Option<String>,
    verb: Option<String>,
    host: Option<String>,
    error_type: Option<String>,
    status_code: Option<i64>,
    grpc_code: Option<String>,
    sql_state: Option<String>,
    pub(crate) db_type: Option<String>,
}

impl Event {
    /// The attempt that failed, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// The wait before the next attempt. `None` when giving up.
    pub fn wait(&self) -> Option<Duration> {
        self.verdict.wait()
    }

    /// Why the call gives up. `None` when retrying.
    pub fn reason(&self) -> Option<&Reason> {
        if let Verdict::GiveUp(reason) = &self.verdict { Some(reason) } else { None }
    }

    /// Whether the attempt was a poll whose value was not ready, which is no failure.
    pub fn is_poll(&self) -> bool {
        self.occasion == Occasion::NotReady
    }

    /// Whether a halt holds this endless call. Its [`wait`](Self::wait) starts when the halt ends.
    pub fn is_paused(&self) -> bool {
        matches!(self.verdict, Verdict::Pause(_))
    }

    /// Whether an [adaptive budget](crate::Budget::adaptive) skipped the retry that the last event
    /// announced. This event then tells what follows: another wait, or the end.
    pub fn follows_skip(&self) -> bool {
        self.occasion == Occasion::Skip
    }

    /// The rule that was followed. `None` for a schedule's own policy, or when no rule took the
    /// failure.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The `function` property: the `rerun` function, or the remote one.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The operation's verb.
    pub fn verb(&self) -> Option<&str> {
        self.verb.as_deref()
    }

    /// The operation's host.
    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    /// The failure's `error-type`.
    pub fn error_type(&self) -> Option<&str> {
        self.error_type.as_deref()
    }

    /// The failure's `status-code`.
    pub fn status_code(&self) -> Option<i64> {
        self.status_code
    }

    /// The failure's `grpc-code`.
    pub fn grpc_code(&self) -> Option<&str> {
        self.grpc_code.as_deref()
    }

    /// The failure's `sql-state`.
    pub fn sql_state(&self) -> Option<&str> {
        self.sql_state.as_deref()
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target: Vec<_> =
            [self.verb(), self.host(), self.function()].into_iter().flatten().collect();
        if !target.is_empty() {
            write!(f, "{}: ", target.join(" ").escape_debug())?;
        }
        let outcome = match self.occasion {
            Occasion::Failure | Occasion::Hedge => "failed",
            Occasion::NotReady => "was not ready",
            Occasion::Skip => "failed, and the budget skipped a retry",
        };
        write!(f, "attempt {} {outcome}; ", self.attempt)?;
        let wait = self.wait().unwrap_or_default();
        match &self.verdict {
            Verdict::Retry(_) => write!(f, "retrying in {wait:.0?}")?,
            Verdict::Pause(_) => write!(f, "paused by a halt, then retrying in {wait:.0?}")?,
            Verdict::GiveUp(reason) => write!(f, "giving up: {reason}")?,
        }
        self.rule().map_or(Ok(()), |rule| write!(f, " (rule {rule:?})"))
    }
}

//! What happened after a failure, for observers.

#[cfg(any(feature = "metrics", feature = "tracing"))]
mod telemetry;

use crate::{
    NamedPolicy, Prop, Value,
    decide::{Occasion, Reason, Verdict},
    model::CallName,
    step::Lookup,
    time::{Mode, Moment},
};
use alloc::{
    borrow::ToOwned,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt, time::Duration};

/// A decision and what it was about. It becomes an [`Event`] only if someone listens.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub(crate) attempt: u32,
    pub(crate) occasion: Occasion,
    pub(crate) verdict: &'a Verdict,
    pub(crate) rule: Option<&'a NamedPolicy>,
    #[cfg_attr(not(feature = "sites"), expect(dead_code))]
    pub(crate) policy: Option<&'a crate::Policy>,
    pub(crate) subject: &'a dyn Lookup,
    pub(crate) host: Option<&'a str>,
    pub(crate) name: &'a dyn Fn() -> CallName,
    pub(crate) error: Option<&'a ErrorLabel<'a>>,
    /// When the call began. Only a call that has an observer is sure to know that.
    pub(crate) started: (Mode, Moment),
}

/// What an event may say of the caller's error.
pub(crate) struct ErrorLabel<'a> {
    pub type_name: &'static str,
    /// Only under `log_error`.
    pub message: Option<&'a dyn fmt::Display>,
}

impl Decision<'_> {
    /// Hands the decision to telemetry, and to the call's own `observer`.
    #[inline]
    pub(crate) fn publish(&self, observer: Option<&dyn Fn(&Decision<'_>)>) {
        #[cfg(any(feature = "metrics", feature = "tracing"))]
        telemetry::publish(self);
        #[cfg(feature = "sites")]
        self.count_for_site();
        observer.into_iter().for_each(|observer| observer(self));
    }

    #[cfg(feature = "sites")]
    fn count_for_site(&self) {
        use crate::rules::sites::{self, Sighting, SiteKind};
        let event = self.event();
        // The retry that was skipped has been counted, and this one takes its place.
        if event.follows_skip() && event.reason().is_none() {
            return;
        }
        let kind = if event.site.is_some() { SiteKind::Schedule } else { SiteKind::Managed };
        let (function, rule, gave_up) = (event.function(), event.rule(), event.reason().is_some());
        sites::count(Sighting {
            name: event.target(),
            kind,
            function,
            policy: self.policy,
            rule,
            gave_up,
        });
    }

    /// Copies what is safe to log.
    pub(crate) fn event(&self) -> Event {
        let text = |prop| self.subject.get(&prop)?.as_text().map(str::to_owned);
        let (verb, (mode, started)) = (text(Prop::VERB), self.started);
        // An operation has a verb, and its name takes work to build.
        let name = verb.is_none().then(self.name);
        Event {
            attempt: self.attempt,
            occasion: self.occasion,
            verdict: self.verdict.clone(),
            rule: self.rule.map(|rule| rule.name().to_owned()),
            function: text(Prop::FUNCTION),
            function_path: name.as_ref().and_then(CallName::function_path),
            site: name.as_ref().and_then(CallName::site),
            elapsed: Duration::from_nanos(mode.now().since(started)),
            error_name: self.error.map(|error| error.type_name),
            error_message: self.error.and_then(|error| error.message).map(ToString::to_string),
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
/// An event never holds a URI's user, password, path, query or fragment, or a header's value. It has
/// the failure's message only under `log_error`. So it is safe to log whole.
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
/// assert!(events[0].to_string().ends_with("attempt 1 failed with (); retrying in 0ns"));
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
    site: Option<String>,
    elapsed: Duration,
    error_name: Option<&'static str>,
    error_message: Option<String>,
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

    /// The time since the call began.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Where the call is written: `name (module:line)` for a `rerun` function, and otherwise
    /// `file:line:column`. A managed operation has a [`verb`](Self::verb) and a host instead.
    pub fn site(&self) -> Option<&str> {
        self.site.as_deref()
    }

    /// The name of the error's Rust type. `None` for a poll, and for a managed operation.
    pub fn error_name(&self) -> Option<&str> {
        self.error_name
    }

    /// The error's `Display`, if the call has `log_error`.
    pub fn error_message(&self) -> Option<&str> {
        self.error_message.as_deref()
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

    /// What was called, or where.
    fn target(&self) -> String {
        let parts = [self.verb(), self.host(), self.site().or(self.function())];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = self.target();
        if !target.is_empty() {
            write!(f, "{}: ", target.escape_debug())?;
        }
        let outcome = if self.is_poll() { "was not ready" } else { "failed" };
        write!(f, "attempt {} {outcome}", self.attempt)?;
        match (self.error_message(), self.error_name()) {
            // Quoted, so that a message cannot pass for a line of the log.
            (Some(message), _) => write!(f, " with {message:?}")?,
            (None, Some(name)) => write!(f, " with {name}")?,
            (None, None) => {}
        }
        f.write_str(if self.follows_skip() { ", and the budget skipped a retry; " } else { "; " })?;
        let wait = self.wait().unwrap_or_default();
        match &self.verdict {
            Verdict::Retry(_) => write!(f, "retrying in {wait:.0?}")?,
            Verdict::Pause(_) => write!(f, "paused by a halt, then retrying in {wait:.0?}")?,
            Verdict::GiveUp(reason) => write!(f, "giving up: {reason}")?,
        }
        self.rule().map_or(Ok(()), |rule| write!(f, " (rule {rule:?})"))
    }
}

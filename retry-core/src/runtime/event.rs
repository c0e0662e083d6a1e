//! What happened after a failure, for observers.

use std::{cell::LazyCell, fmt, time::Duration};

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
    pub(super) attempt: u32,
    pub(super) verdict: Result<Duration, Reason>,
    pub(super) rule: Option<String>,
    pub(super) function: Option<String>,
    pub(super) verb: Option<String>,
    pub(super) host: Option<String>,
    pub(super) error_type: Option<String>,
    pub(super) status_code: Option<i64>,
    pub(super) grpc_code: Option<String>,
    pub(super) sql_state: Option<String>,
    pub(super) db_type: Option<String>,
}

/// Why a call gave up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The policy's count or time limit is used up.
    Exhausted,
    /// This layer used up its retries earlier in the enclosing call.
    Nested,
    /// A filter was false, or no rule asks for this failure.
    Filtered,
    /// A filter tests this property, which the failure does not have.
    MissingProperty(String),
    /// This property is compared with a value of another type.
    Mismatch(String),
    /// The failure is permanent.
    Permanent,
    /// The operation is not idempotent, and the attempt may have had an effect.
    NotReplaySafe,
    /// The request's body is a stream that cannot be sent again.
    BodyNotReplayable,
    /// The budget has no token.
    Budget,
    /// The other side asked for a wait past the call's limits, or for no retry.
    Hint,
    /// The wait would not end before this call's deadline, or an enclosing one.
    Deadline,
    /// An operator has halted these retries.
    Halted,
}

impl Event {
    /// The attempt that failed, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// The wait before the next attempt. `None` when giving up.
    pub fn wait(&self) -> Option<Duration> {
        self.verdict.as_ref().ok().copied()
    }

    /// Why the call gives up. `None` when retrying.
    pub fn reason(&self) -> Option<&Reason> {
        self.verdict.as_ref().err()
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

/// Hands an event to whoever listens, and builds it only then.
pub(super) fn publish(observer: Option<&dyn Fn(&Event)>, event: impl FnOnce() -> Event) {
    let event = LazyCell::new(event);
    #[cfg(any(feature = "metrics", feature = "tracing"))]
    super::telemetry::publish(&event);
    if let Some(observer) = observer {
        observer(&event);
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target: Vec<_> =
            [self.verb(), self.host(), self.function()].into_iter().flatten().collect();
        if !target.is_empty() {
            write!(f, "{}: ", target.join(" ").escape_debug())?;
        }
        write!(f, "attempt {} failed; ", self.attempt)?;
        match &self.verdict {
            Ok(wait) => write!(f, "retrying in {wait:.0?}")?,
            Err(reason) => write!(f, "giving up: {reason}")?,
        }
        self.rule().map_or(Ok(()), |rule| write!(f, " (rule {rule:?})"))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exhausted => "the retries are used up",
            Self::Nested => "the retries were used up earlier in the enclosing call",
            Self::Filtered => "no policy retries this failure",
            Self::MissingProperty(name) => {
                return write!(f, "the failure has no property `{name}`");
            }
            Self::Mismatch(name) => {
                return write!(f, "the property `{name}` is compared with a value of another type");
            }
            Self::Permanent => "the failure is permanent",
            Self::NotReplaySafe => "the operation is not safe to repeat",
            Self::BodyNotReplayable => "the request's body cannot be sent again",
            Self::Budget => "the retry budget is empty",
            Self::Hint => "the other side asked for too long a wait, or for no retry",
            Self::Deadline => "the deadline leaves no time",
            Self::Halted => "retries are halted",
        })
    }
}

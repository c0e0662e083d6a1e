//! The reasons for which a retry is not made.

use alloc::string::String;
use core::fmt;

/// Why a call gave up, or why a retry was held back.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The policy's count or time limit is used up.
    Exhausted,
    /// This call used up its retries in an enclosing layer's last attempt, so it had a single one.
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
    /// The other side, or `wait_from`, asked for a wait past the call's limits, or for no retry.
    Hint,
    /// The wait would not end before this call's deadline, or an enclosing one.
    Deadline,
    /// An operator has halted these retries.
    Halted,
    /// The call's `stop_on` ended a wait.
    Stopped,
    /// The call's `before_retry` failed.
    BeforeRetry,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exhausted => "the retries are used up",
            Self::Nested => "the retries were used up in the enclosing call's last attempt",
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
            Self::Stopped => "the call was told to stop",
            Self::BeforeRetry => "the step before the retry failed",
        })
    }
}

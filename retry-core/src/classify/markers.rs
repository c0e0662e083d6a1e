//! The three errors that this crate puts into users' results.

use super::{Classify, error_type};
use crate::Value;
use alloc::{
    boxed::Box,
    string::{String, ToString},
};
use core::{error::Error, fmt};

type BoxError = Box<dyn Error + Send + Sync>;

/// Marks any error as not to be retried. It is found through boxes and source chains.
///
/// It prints as the error that it wraps. Its `source` is a link that says "not retried", which keeps
/// the mark in the chain under a wrapper such as thiserror's `#[error(transparent)]`. The wrapped
/// error is the source of that link.
///
/// ```
/// use semantic_retry::{Permanent, retry_policy};
/// use std::error::Error;
///
/// let mut attempts = 0;
/// let outcome: Result<(), Box<dyn Error>> = retry_policy!(immediate().max_retries(5)).retry(|| {
///     attempts += 1;
///     Err(Permanent::new("no such account").into())
/// });
/// assert_eq!(outcome.unwrap_err().to_string(), "no such account");
/// assert_eq!(attempts, 1);
/// ```
#[derive(Debug)]
pub struct Permanent(PermanentLink);

/// The mark itself.
#[derive(Debug)]
pub(super) struct PermanentLink(BoxError);

impl fmt::Display for PermanentLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not retried, because this failure is permanent")
    }
}

impl Error for PermanentLink {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0)
    }
}

#[diagnostic::do_not_recommend]
impl Classify for PermanentLink {
    fn is_permanent(&self) -> bool {
        true
    }
}

impl Permanent {
    /// Marks `error`.
    pub fn new(error: impl Into<BoxError>) -> Self {
        Self(PermanentLink(error.into()))
    }

    /// The error that was marked.
    pub fn get_ref(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.0.0
    }

    /// Removes the mark.
    pub fn into_inner(self) -> BoxError {
        self.0.0
    }
}

impl fmt::Display for Permanent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.0.fmt(f)
    }
}

impl Error for Permanent {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

macro_rules! transient_error {
    ($(#[$doc:meta])* $name:ident, $message:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name;

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($message)
            }
        }

        impl Error for $name {}

        #[diagnostic::do_not_recommend]
        impl Classify for $name {
            fn property(&self, name: &str) -> Option<Value<'_>> {
                error_type(name, "transient")
            }
        }

        impl From<$name> for String {
            fn from(error: $name) -> Self {
                error.to_string()
            }
        }
    };
}

transient_error! {
    /// An attempt passed its `timeout`, or a call its `deadline`, and was cancelled.
    ///
    /// It is transient. It does not show that the attempt had no effect.
    TimedOut, "the operation timed out"
}

transient_error! {
    /// The policy gave up while `until` still found the value not ready.
    NotReady, "the value was not ready before the retries ran out"
}

//! What the macros' output calls.

mod dispatch;
mod fields;
mod outcome;

pub use super::{
    context::Override,
    engine::{Call, Options, Site},
    time::Clock,
};
pub use crate::classify::status_shows_no_effect;
pub use dispatch::{Described, Tested, Untested};
pub use fields::{FieldHint, FieldValue, Status};
pub use outcome::Outcome;

use crate::{NamedPolicy, Policy, TimedOut};

/// Stands in an `if false`, so that a body knows its function's return type.
pub fn declared<T>() -> T {
    unreachable!("only ever named for its type")
}

/// The result of an attempt that was cancelled.
///
/// # Errors
///
/// Always.
pub fn expired<T, E: From<TimedOut>>() -> Result<T, E> {
    Err(TimedOut.into())
}

impl Policy {
    /// The rule of an override whose `policy` names this. It is a method so that a `LazyLock`
    /// derefs to it.
    #[doc(hidden)]
    pub fn __as_override(&self, function: &str) -> NamedPolicy {
        self.expect_valid();
        NamedPolicy::named(function, self.clone()).with_priority(u32::MAX)
    }
}

impl NamedPolicy {
    /// A rule keeps its own name, priority and predicate.
    #[doc(hidden)]
    pub fn __as_override(&self, _: &str) -> Self {
        super::context::valid(self).clone()
    }

    /// For the attribute's `name` key.
    #[doc(hidden)]
    pub fn __renamed(self, name: &str) -> Self {
        Self::named(name, self.strategy().clone())
            .with_priority(self.priority())
            .applies_when(self.applicability().clone())
    }
}

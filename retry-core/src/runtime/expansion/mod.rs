//! What the macros' output calls.

mod dispatch;
mod fields;
mod lazy;
mod outcome;
mod returned;

#[cfg(feature = "golem")]
pub use super::golem::fit;
pub use super::{
    advice::RerunAdvice,
    context::Override,
    drive::{Funding, Place, Site, Unbudgeted},
    engine::{Call, Options, View},
    time::Clock,
};
pub use crate::__on_golem as on_golem;
pub use dispatch::{Described, Tested, Untested, classifier_of, sources_of};
pub use fields::{FieldHint, FieldStatus, FieldValue};
pub use lazy::{Fallible, Holder};
pub use outcome::{Outcome, funded};
pub use returned::{Refuse, returned, returning};

use crate::{Fault, NamedPolicy, Policy, TimedOut};
use std::ops::Deref;

/// Stands in an `if false`, so that a body knows its function's return type.
pub fn declared<T>() -> T {
    unreachable!("only ever named for its type")
}

/// The result of an attempt that was cancelled.
///
/// # Errors
///
/// Always.
pub fn expired<T, E: CanTimeOut>() -> Result<T, E> {
    Err(E::timed_out())
}

/// `From<TimedOut>`, with a better message.
#[diagnostic::on_unimplemented(
    message = "an attempt that is cancelled needs an error, and `{Self}` has none for it",
    label = "this cancels attempts",
    note = "add a variant for it, and `impl From<semantic_retry::TimedOut> for {Self}`"
)]
pub trait CanTimeOut {
    /// The error.
    fn timed_out() -> Self;
}

#[diagnostic::do_not_recommend]
impl<E: From<TimedOut>> CanTimeOut for E {
    fn timed_out() -> Self {
        TimedOut.into()
    }
}

/// What an override's `policy` can name.
#[diagnostic::on_unimplemented(
    message = "`policy` names a `{Self}`",
    label = "expected a `Policy` or a `NamedPolicy`",
    note = "build it with `retry_policy!`, or write the policy here in quotes"
)]
pub trait OverrideRule {
    /// The rule. `function` names it unless it has a name of its own.
    fn rule(&self, function: &str) -> NamedPolicy;

    /// The first fault, in constant time.
    fn fault(&self) -> Option<Fault>;

    /// Starts each call, so that a bad policy shows at once and not at the first failure.
    ///
    /// # Panics
    ///
    /// If the policy is invalid.
    #[inline]
    #[track_caller]
    fn require_valid(&self, function: &str) {
        if let Some(fault) = self.fault() {
            panic!("`#[retry]` on `{function}` has an invalid policy: {fault}");
        }
    }
}

#[diagnostic::do_not_recommend]
impl OverrideRule for Policy {
    fn rule(&self, function: &str) -> NamedPolicy {
        NamedPolicy::named(function, self.clone()).with_priority(u32::MAX)
    }

    #[inline]
    fn fault(&self) -> Option<Fault> {
        self.validate().err()
    }
}

#[diagnostic::do_not_recommend]
impl OverrideRule for NamedPolicy {
    fn rule(&self, _: &str) -> Self {
        self.clone()
    }

    #[inline]
    fn fault(&self) -> Option<Fault> {
        self.validate().err()
    }
}

/// A `LazyLock`, say.
#[diagnostic::do_not_recommend]
impl<T: Deref<Target: OverrideRule>> OverrideRule for T {
    fn rule(&self, function: &str) -> NamedPolicy {
        (**self).rule(function)
    }

    #[inline]
    fn fault(&self) -> Option<Fault> {
        (**self).fault()
    }
}

/// For an override's `name` key.
pub fn renamed(rule: &NamedPolicy, name: &str) -> NamedPolicy {
    NamedPolicy::named(name, rule.strategy().clone())
        .with_priority(rule.priority())
        .applies_when(rule.applicability().clone())
}

//! What an override's `policy` can be, other than a literal.

use crate::{
    Fault, NamedPolicy, Policy,
    scope::{ComputedOverride, OverrideSite},
};
use std::{ops::Deref, sync::Arc};

/// What an override's `policy` can name or give.
#[diagnostic::on_unimplemented(
    message = "`policy` has the type `{Self}`",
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

/// A reference, an `Arc` or a `LazyLock`, say.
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

/// The override for one call, from the rule that its `policy` expression gave.
///
/// # Panics
///
/// If the rule is invalid.
#[track_caller]
pub fn computed(site: OverrideSite<NamedPolicy>) -> ComputedOverride {
    site.rule.require_valid(site.function);
    ComputedOverride(Arc::new(site))
}

/// For an override's `name` key.
pub fn renamed(rule: &NamedPolicy, name: &str) -> NamedPolicy {
    NamedPolicy::named(name, rule.strategy().clone())
        .with_priority(rule.priority())
        .applies_when(rule.applicability().clone())
}

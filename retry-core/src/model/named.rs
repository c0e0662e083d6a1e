//! Rules: a policy with a name, a priority and a condition.

use super::{Fault, Policy, Predicate, shared::Shared, value::cow_str};
use alloc::{borrow::Cow, string::String};

/// A rule: a [`Policy`] with a name, a priority and a condition under which it applies.
///
/// Of the rules whose condition is true for a failure, the highest priority wins.
///
/// ```
/// use semantic_retry::{NamedPolicy, Policy, Prop};
///
/// let rule = NamedPolicy::named("secure", Policy::immediate().max_retries(2))
///     .with_priority(10)
///     .applies_when(Prop::URI_SCHEME.eq("https"));
/// assert_eq!((rule.name(), rule.priority()), ("secure", 10));
/// ```
#[derive(Clone, PartialEq)]
#[must_use]
pub struct NamedPolicy(pub(super) Shared<Rule>);

/// The parts of a [`NamedPolicy`], for [`named`](super::constant::named) to point at.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    name: Cow<'static, str>,
    priority: u32,
    predicate: Predicate,
    policy: Policy,
}

impl Rule {
    /// Gathers the parts of a rule.
    pub const fn new(
        name: &'static str,
        priority: u32,
        predicate: Predicate,
        policy: Policy,
    ) -> Self {
        Self { name: Cow::Borrowed(name), priority, predicate, policy }
    }

    pub(super) const fn validate(&self) -> Result<(), Fault> {
        let name = cow_str(&self.name);
        let size = super::size::Size::EMPTY.require(!name.is_empty(), Fault::EmptyName);
        match (size.with_text(name.len()).fault, self.predicate.size.fault) {
            (Some(fault), _) | (_, Some(fault)) => Err(fault),
            (None, None) => self.policy.validate(),
        }
    }
}

impl NamedPolicy {
    /// A rule of priority 0 that always applies.
    pub fn named(name: impl Into<String>, policy: Policy) -> Self {
        let name = Cow::Owned(name.into());
        Self(Shared::new(Rule { name, priority: 0, predicate: Predicate::always(), policy }))
    }

    /// Sets the priority. The highest wins.
    pub fn with_priority(self, priority: u32) -> Self {
        Self(self.0.changed(|rule| rule.priority = priority))
    }

    /// Sets the condition under which the rule applies, replacing any earlier one.
    pub fn applies_when(self, predicate: Predicate) -> Self {
        Self(self.0.changed(|rule| rule.predicate = predicate))
    }

    /// The name, by which a later tier replaces or removes the rule.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The priority.
    #[inline]
    pub fn priority(&self) -> u32 {
        self.0.priority
    }

    /// The policy that the rule follows.
    #[inline]
    pub fn strategy(&self) -> &Policy {
        &self.0.policy
    }

    #[cfg(feature = "golem")]
    pub(crate) const fn const_strategy(&self) -> &Policy {
        &self.0.const_get().policy
    }

    /// The condition under which the rule applies.
    #[inline]
    pub fn applicability(&self) -> &Predicate {
        &self.0.predicate
    }

    /// Returns the first fault, in constant time.
    ///
    /// # Errors
    ///
    /// The [`Fault`] in the name, the condition or the policy.
    pub fn validate(&self) -> Result<(), Fault> {
        self.0.validate()
    }
}

//! The free functions, which use the current registry and the scopes around the caller.

use super::{
    Registry,
    select::{Rules, ScopedRule},
};
use crate::{
    Classify, Fault, Mismatch, NamedPolicy,
    scope::frame::{self, Surrounding},
};

pub(super) fn with_registry<R>(act: impl FnOnce(&Registry) -> R) -> R {
    let entered = frame::registry().and_then(|state| state.downcast().ok()).map(Registry);
    act(entered.as_ref().unwrap_or_else(|| Registry::global()))
}

pub(crate) fn with_rules<R>(read: impl FnOnce(&Rules) -> R) -> R {
    let mut scoped: Vec<ScopedRule> = Vec::new();
    for entry in frame::rules() {
        let (rule, function) = match (entry.as_override(), entry) {
            (Some((function, rule)), _) => (rule, Some(function)),
            (None, Surrounding::Rule(rule)) => (rule, None),
            _ => continue,
        };
        if scoped.iter().all(|inner| inner.rule.name() != rule.name()) {
            scoped.push(ScopedRule { has_last_word: function == Some(rule.name()), rule });
        }
    }
    read(&Rules::new(with_registry(|registry| registry.0.snapshot.load()), scoped))
}

/// [`Registry::set`] on the current registry. The rule outlasts any scope that it is set in.
///
/// # Errors
///
/// The rule's [`Fault`], in which case nothing changes.
///
/// ```
/// use semantic_retry::{Registry, policy_names, remove, retry_policy, set};
///
/// Registry::new().enter(|| {
///     set(retry_policy!(named("steady", periodic(1s).max_retries(3)))).unwrap();
///     assert_eq!(policy_names(), ["steady"]);
///     assert!(remove("steady").is_some());
/// });
/// ```
pub fn set(rule: NamedPolicy) -> Result<(), Fault> {
    with_registry(|registry| registry.set(rule))
}

/// [`Registry::remove`] on the current registry. A scoped rule stays until its scope ends.
pub fn remove(name: &str) -> Option<NamedPolicy> {
    with_registry(|registry| registry.remove(name))
}

/// [`Registry::by_name`] on the current registry, scopes included.
pub fn by_name(name: &str) -> Option<NamedPolicy> {
    with_rules(|rules| rules.by_name(name).cloned())
}

/// [`Registry::policies`] of the current registry, scopes included.
pub fn policies() -> Vec<NamedPolicy> {
    with_rules(Rules::policies)
}

/// [`Registry::policy_names`] of the current registry, scopes included.
pub fn policy_names() -> Vec<String> {
    with_rules(Rules::policy_names)
}

/// [`Registry::resolve`] on the current registry, scopes included. A tie goes to the innermost
/// scope.
///
/// # Errors
///
/// A [`Mismatch`] in a rule that is tried before any matches.
pub fn resolve(
    verb: &str,
    uri: &str,
    properties: &dyn Classify,
) -> Result<Option<NamedPolicy>, Mismatch> {
    with_rules(|rules| rules.resolve(verb, uri, properties))
}

//! Choosing the rule for a failure.

use super::{Situation, offer::is_offered, tiers::Snapshot};
use crate::{
    Classify, Mismatch, NamedPolicy, Policy, Predicate,
    constant::{self, Rule, wrap},
    rules::target::Target,
    step::Truth,
};
use arc_swap::Guard;
use std::{cmp::Reverse, iter, sync::Arc, time::Duration};

/// What a managed operation follows when no rule matches.
pub(crate) static DEFAULT: NamedPolicy = {
    const GROWING: &Policy = &Policy::exponential(Duration::from_millis(100), 3.0);
    const BOUNDED: &Policy =
        &wrap(GROWING).clamp(Duration::from_millis(100), Duration::from_secs(1));
    const SPREAD: &Policy = &wrap(BOUNDED).with_jitter(0.15);
    const RULE: &Rule = &Rule::new("default", 0, Predicate::always(), wrap(SPREAD).max_retries(3));
    constant::named(RULE)
};

/// A rule of the scope tier.
pub(super) struct ScopedRule {
    pub rule: NamedPolicy,
    /// An unnamed override that applies ends the search, even if the failure is not offered to it.
    pub has_last_word: bool,
}

/// The rules in force at one moment: a registry's, under any scopes.
pub(crate) struct Rules {
    snapshot: Guard<Arc<Snapshot>>,
    /// Highest priority first, then innermost first.
    scoped: Vec<ScopedRule>,
}

impl Rules {
    /// `scoped` is innermost first, with one rule of each name.
    #[inline]
    pub(super) fn new(snapshot: Guard<Arc<Snapshot>>, mut scoped: Vec<ScopedRule>) -> Self {
        scoped.sort_by_key(|scoped| Reverse(scoped.rule.priority()));
        Self { snapshot, scoped }
    }

    /// The rules in the order in which they are tried, each with whether it has the last word.
    fn in_order(&self) -> impl Iterator<Item = (&NamedPolicy, bool)> {
        let is_shadowed =
            |rule: &NamedPolicy| self.scoped.iter().any(|it| it.rule.name() == rule.name());
        let mut registered =
            self.snapshot.rules.iter().filter(move |rule| !is_shadowed(rule)).peekable();
        let mut scoped = self.scoped.iter().peekable();
        iter::from_fn(move || {
            let wins = |it: &&ScopedRule| {
                registered.peek().is_none_or(|rule| it.rule.priority() >= rule.priority())
            };
            match scoped.next_if(wins) {
                Some(it) => Some((&it.rule, it.has_last_word)),
                None => registered.next().map(|rule| (rule, false)),
            }
        })
    }

    pub fn by_name(&self, name: &str) -> Option<&NamedPolicy> {
        self.in_order().map(|(rule, _)| rule).find(|rule| rule.name() == name)
    }

    pub fn policies(&self) -> Vec<NamedPolicy> {
        self.in_order().map(|(rule, _)| rule.clone()).collect()
    }

    pub fn policy_names(&self) -> Vec<String> {
        self.in_order().map(|(rule, _)| rule.name().to_owned()).collect()
    }

    #[cfg(feature = "manifest")]
    pub(super) fn halts(
        &self,
        subject: &Situation<'_>,
    ) -> impl Iterator<Item = &crate::model::Halt> {
        self.snapshot.halts.iter().filter(|halt| halt.stops(subject))
    }

    pub fn resolve(
        &self,
        verb: &str,
        uri: &str,
        properties: &dyn Classify,
    ) -> Result<Option<NamedPolicy>, Mismatch> {
        let mut subject = Situation::new(properties);
        subject.target = Some(Target::new(verb, uri));
        Ok(self.first_match(&subject, |_, _| true)?.cloned())
    }

    /// The rule that a managed operation follows, or `None` if none takes the failure. A client's
    /// `own_default` stands in for the built-in one.
    pub fn choose<'r>(
        &'r self,
        subject: &Situation<'_>,
        own_default: Option<&'r NamedPolicy>,
    ) -> Result<Option<&'r NamedPolicy>, Mismatch> {
        let counts = |rule: &NamedPolicy, has_last_word| has_last_word || is_offered(rule, subject);
        let rule = self.first_match(subject, counts)?.or(own_default).unwrap_or(&DEFAULT);
        Ok(is_offered(rule, subject).then_some(rule))
    }

    #[inline]
    fn first_match<'r>(
        &'r self,
        subject: &Situation<'_>,
        counts: impl Fn(&NamedPolicy, bool) -> bool,
    ) -> Result<Option<&'r NamedPolicy>, Mismatch> {
        let verdict = |(rule, has_last_word): (&'r NamedPolicy, bool)| match rule
            .applicability()
            .truth(subject)
        {
            Truth::Known(true) if counts(rule, has_last_word) => Some((rule, None)),
            Truth::Mismatch(prop) if counts(rule, has_last_word) => Some((rule, Some(prop))),
            _ => None,
        };
        match self.in_order().find_map(verdict) {
            Some((rule, Some(prop))) => {
                Err(Mismatch { property: prop.clone(), rule: Some(rule.name().to_owned()) })
            }
            found => Ok(found.map(|(rule, _)| rule)),
        }
    }
}

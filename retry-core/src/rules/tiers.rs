//! Where a registry's rules come from, and how the tiers merge.

use crate::{NamedPolicy, model::Halt};
use std::{cmp::Reverse, collections::BTreeMap};

type RulesByName = BTreeMap<String, NamedPolicy>;

#[derive(Default)]
pub(super) struct Tiers {
    /// The manifest with the store laid over it.
    files: RulesByName,
    code: RulesByName,
    /// The files' rules that code has removed, and so hides.
    removed: BTreeMap<String, Removed>,
    pub halts: Vec<Halt>,
}

#[cfg_attr(not(feature = "manifest"), allow(dead_code, reason = "no file can change"))]
struct Removed {
    /// The rule as the files last had it.
    rule: NamedPolicy,
    has_left_the_files: bool,
}

/// An immutable view of the merged tiers.
#[derive(Default)]
pub(super) struct Snapshot {
    /// Highest priority first, then by name.
    pub rules: Vec<NamedPolicy>,
    #[cfg_attr(not(feature = "manifest"), expect(dead_code, reason = "only a store has halts"))]
    pub halts: Vec<Halt>,
}

impl Tiers {
    pub fn set(&mut self, rule: NamedPolicy) {
        self.removed.remove(rule.name());
        self.code.insert(rule.name().to_owned(), rule);
    }

    pub fn remove(&mut self, name: &str) -> Option<NamedPolicy> {
        let in_files = self.files.get(name).filter(|_| !self.removed.contains_key(name)).cloned();
        if let Some(rule) = in_files.clone() {
            self.removed.insert(name.to_owned(), Removed { rule, has_left_the_files: false });
        }
        self.code.remove(name).or(in_files)
    }

    /// A removed rule stays hidden through edits and reloads. A different rule that takes its name
    /// after it has gone is not the one that code removed, and is not hidden. Gives the rules that the
    /// files had before.
    #[cfg(feature = "manifest")]
    pub fn set_files<'a>(&mut self, rules: impl Iterator<Item = &'a NamedPolicy>) -> RulesByName {
        let rules = rules.map(|rule| (rule.name().to_owned(), rule.clone())).collect();
        let before = std::mem::replace(&mut self.files, rules);
        self.removed.retain(|name, removed| {
            match self.files.get(name) {
                Some(rule) if removed.has_left_the_files && *rule != removed.rule => return false,
                Some(rule) => *removed = Removed { rule: rule.clone(), has_left_the_files: false },
                None => removed.has_left_the_files = true,
            }
            true
        });
        before
    }

    #[cfg(feature = "manifest")]
    pub fn files(&self) -> &RulesByName {
        &self.files
    }

    pub fn snapshot(&self) -> Snapshot {
        let is_hidden = |name| self.code.contains_key(name) || self.removed.contains_key(name);
        let from_files = self.files.iter().filter(|(name, _)| !is_hidden(*name));
        let mut rules: Vec<_> =
            from_files.chain(&self.code).map(|(_, rule)| rule.clone()).collect();
        rules.sort_by(|a, b| {
            (Reverse(a.priority()), a.name()).cmp(&(Reverse(b.priority()), b.name()))
        });
        Snapshot { rules, halts: self.halts.clone() }
    }
}

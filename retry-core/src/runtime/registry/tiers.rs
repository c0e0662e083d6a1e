//! Where a registry's rules come from, and how the tiers merge.

use super::sieve::Sieve;
use crate::{NamedPolicy, model::Halt};
use std::{cmp::Reverse, collections::BTreeMap};

/// Rules by name. `None` hides the rule of that name in an earlier tier.
type Tier = BTreeMap<String, Option<NamedPolicy>>;

#[derive(Default)]
pub(super) struct Tiers {
    /// The manifest with the store laid over it.
    pub files: Tier,
    code: Tier,
    pub halts: Vec<Halt>,
}

/// An immutable view of the merged tiers.
#[derive(Default)]
pub(super) struct Snapshot {
    /// Highest priority first, then by name.
    pub rules: Vec<NamedPolicy>,
    pub sieve: Sieve,
    pub halts: Vec<Halt>,
}

impl Tiers {
    pub fn set(&mut self, rule: NamedPolicy) {
        self.code.insert(rule.name().to_owned(), Some(rule));
    }

    pub fn remove(&mut self, name: &str) -> Option<NamedPolicy> {
        let in_files = self.files.get(name).cloned().flatten();
        let in_code = self.code.remove(name);
        // A rule that only code knew leaves no trace, so that passing rules do not pile up.
        if in_files.is_some() || !matches!(in_code, Some(Some(_))) {
            self.code.insert(name.to_owned(), None);
        }
        in_code.unwrap_or(in_files)
    }

    pub fn snapshot(&self) -> Snapshot {
        let from_files = self.files.iter().filter(|(name, _)| !self.code.contains_key(*name));
        let mut rules: Vec<_> =
            from_files.chain(&self.code).filter_map(|(_, rule)| rule.clone()).collect();
        rules.sort_by(|a, b| {
            (Reverse(a.priority()), a.name()).cmp(&(Reverse(b.priority()), b.name()))
        });
        Snapshot { sieve: Sieve::new(&rules), rules, halts: self.halts.clone() }
    }
}

//! Reading a rule.

use super::{At, Form, Read};
use crate::NamedPolicy;

impl Form for NamedPolicy {
    fn read(at: At<'_>) -> Read<Self> {
        listed_rule(&at).map(|(rule, _)| rule)
    }
}

/// A rule, and where its predicate and its policy stand.
type Placed<'a> = (NamedPolicy, [At<'a>; 2]);

/// A rule that holds its own name.
pub(crate) fn listed_rule<'a>(at: &'a At<'_>) -> Read<Placed<'a>> {
    if let Some(text) = at.spelling() {
        return Ok((at.parse(text)?, [*at; 2]));
    }
    let [name, priority, predicate, policy] =
        at.fields(["name", "priority", "predicate", "policy"])?;
    assemble(name, name.text()?, [priority, predicate, policy])
}

/// A rule whose name is its key.
#[cfg(feature = "manifest")]
pub(crate) fn rule_named<'a>(entry: &'a super::at::Entry<'_>) -> Read<Placed<'a>> {
    assemble(entry.key, entry.name, entry.value.fields(["priority", "predicate", "policy"])?)
}

fn assemble<'a>(at: At<'_>, name: &str, parts: [At<'a>; 3]) -> Read<Placed<'a>> {
    let [priority, predicate, policy] = parts;
    let (priority, condition) = (priority.count()?, predicate.read()?);
    let rule =
        NamedPolicy::named(name, policy.read()?).with_priority(priority).applies_when(condition);
    rule.validate().map(|()| (rule, [predicate, policy])).map_err(|fault| at.fault(fault))
}

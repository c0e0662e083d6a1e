//! Rules that Golem can read, but would not follow as they are meant.

use crate::{
    milliseconds,
    output::{self, name},
};
use semantic_retry_core::{
    NamedPolicy, Policy, Predicate,
    for_golem::mend,
    manifest::{RULES_KEY, RuleFile, Snippet},
};
use std::path::Path;

/// An error for each thing that a rule lacks, in the environment `only` or in all.
pub fn errors(file: &RuleFile, only: Option<&str>) -> Vec<String> {
    let mut errors = Vec::new();
    let checked = file.environments.iter().filter(|(it, _)| only.is_none_or(|only| only == *it));
    for (environment, content) in checked {
        for rule in content.rules.values().flatten() {
            let place = place(&file.path, environment, rule);
            match mend(rule) {
                Ok(mended) => errors.extend(mended.needs.iter().map(|need| {
                    format!("{place}: {need}\nhelp: `retry-policy convert --format yaml` mends it")
                })),
                Err(refusal) => {
                    errors.push(format!("{place}: {refusal}\nhelp: {}", refusal.help()))
                }
            }
        }
    }
    errors
}

pub fn mend_file(file: &mut RuleFile) {
    for (environment, content) in &mut file.environments {
        for rule in content.rules.values_mut().flatten() {
            *rule = mended(&place(&file.path, environment, rule), rule);
        }
    }
}

/// A policy or a predicate is mended as the part of a rule that it would be.
pub fn mend_snippet(origin: &str, snippet: Snippet) -> Snippet {
    match snippet {
        Snippet::Rule(rule) => Snippet::Rule(mended(origin, &rule)),
        Snippet::Fragment(rules) => {
            let mend =
                |rule: &NamedPolicy| mended(&format!("{origin}: {}", name(rule.name())), rule);
            Snippet::Fragment(rules.iter().map(mend).collect())
        }
        Snippet::Predicate(predicate) => {
            let rule = NamedPolicy::named(origin, Policy::immediate()).applies_when(predicate);
            Snippet::Predicate(mended(origin, &rule).applicability().clone())
        }
        Snippet::Policy(policy) => {
            let rule = mended(origin, &NamedPolicy::named(origin, policy));
            let (policy, condition) = (rule.strategy().clone(), rule.applicability().clone());
            let is_narrowed = condition != Predicate::always();
            Snippet::Policy(if is_narrowed { policy.only_when(condition) } else { policy })
        }
    }
}

/// Says what it changes. A rule that cannot be mended stays as it is, with a warning.
fn mended(place: &str, rule: &NamedPolicy) -> NamedPolicy {
    // First, since a count is made for the waits that Golem will really take.
    let rule = milliseconds::round_up(rule);
    match mend(&rule) {
        Ok(mended) => {
            for need in mended.needs {
                output::note(format_args!("{place}: mended, because {need}"));
            }
            mended.rule
        }
        Err(refusal) => {
            output::warning(format_args!("{place}: {refusal}\nhelp: {}", refusal.help()));
            rule
        }
    }
}

fn place(path: &Path, environment: &str, rule: &NamedPolicy) -> String {
    format!("{}: {RULES_KEY}.{}.{}", path.display(), name(environment), name(rule.name()))
}

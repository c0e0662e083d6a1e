//! What an edit did, in one line of `history`.

use crate::output::name;
use semantic_retry_core::{
    manifest::{Environment, RuleFile},
    model::Halt,
};
use std::collections::BTreeSet;

const MOST_CHANGES: usize = 8;
const MOST_CHARACTERS: usize = 120;

pub fn of(before: &RuleFile, after: &RuleFile) -> String {
    let (none, mut changes) = (Environment::default(), Vec::new());
    for environment in
        BTreeSet::from_iter(before.environments.keys().chain(after.environments.keys()))
    {
        let [before, after] =
            [before, after].map(|it| it.environments.get(environment).unwrap_or(&none));
        let in_environment = |change: String| format!("{}: {change}", name(environment));
        changes.extend(halt_changes(before, after).map(|change| (0, in_environment(change))));
        changes.extend(rule_changes(before, after).map(|change| (1, in_environment(change))));
    }
    // Halts come first, so that they are never among those left out.
    changes.sort_by_key(|(rank, _)| *rank);
    let shorten = |(_, change): &(_, String)| change.chars().take(MOST_CHARACTERS).collect();
    let mut shown: Vec<String> = changes.iter().take(MOST_CHANGES).map(shorten).collect();
    if changes.len() > MOST_CHANGES {
        shown.push(format!("and {} more", changes.len() - MOST_CHANGES));
    }
    if shown.is_empty() { "no rule or halt changed".into() } else { shown.join("; ") }
}

fn halt_changes(before: &Environment, after: &Environment) -> impl Iterator<Item = String> {
    let in_force = |halts: &[Halt]| -> BTreeSet<_> {
        halts
            .iter()
            .filter(|it| !it.has_lapsed())
            .map(|it| (it.when.to_string(), it.until))
            .collect()
    };
    let (before, after) = (in_force(&before.halts), in_force(&after.halts));
    let still_halted: BTreeSet<_> = after.iter().map(|(when, _)| when).collect();
    let scope = |when: &str| if when == "true" { "all".into() } else { format!("where {when}") };
    let added = after.difference(&before).map(|(when, until)| match until {
        Some(until) => {
            format!("halt {} until {}", scope(when), humantime::format_rfc3339_seconds(*until))
        }
        None => format!("halt {}", scope(when)),
    });
    let lifted = before.iter().filter(|(when, _)| !still_halted.contains(when));
    Vec::from_iter(added.chain(lifted.map(|(when, _)| format!("resume {}", scope(when)))))
        .into_iter()
}

fn rule_changes<'a>(
    before: &'a Environment,
    after: &'a Environment,
) -> impl Iterator<Item = String> + 'a {
    BTreeSet::from_iter(before.rules.keys().chain(after.rules.keys())).into_iter().filter_map(
        |rule| {
            Some(match (before.rules.get(rule), after.rules.get(rule)) {
                (before, after) if before == after => return None,
                (Some(Some(before)), Some(Some(after)))
                    if before.strategy() == after.strategy() =>
                {
                    let (priority, predicate) = (after.priority(), after.applicability());
                    format!("set {} to priority {priority}, when {predicate}", name(rule))
                }
                (_, Some(Some(after))) => format!("set {} to {}", name(rule), after.strategy()),
                (_, Some(None)) => format!("hide {}", name(rule)),
                (_, None) => format!("drop {} from the store", name(rule)),
            })
        },
    )
}

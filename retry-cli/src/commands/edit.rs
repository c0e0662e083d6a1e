//! `create`, `update`, `delete` and `reset`.

use super::show;
use crate::{
    arguments::{Location, RuleParts},
    failure::{CommandResult, Exit},
    files::{Edit, LoadedRules},
    output::{self, GREEN, Printout, name, paint},
};
use semantic_retry_core::{
    NamedPolicy, Policy,
    manifest::{Checked, read_policy, read_predicate},
};
use serde_json::json;

pub fn create(location: &Location, new: &str, parts: &RuleParts) -> CommandResult<Printout> {
    put(location, "Created", new, parts, |rules| match rules.find(new) {
        None => Ok(NamedPolicy::named(new, Policy::never())),
        Some(_) => Err(Exit::Lookup.because(
            format_args!("the {} has a rule {} already", rules.tier(new), name(new)),
            "change it with `retry-policy update`",
        )),
    })
}

pub fn update(location: &Location, wanted: &str, parts: &RuleParts) -> CommandResult<Printout> {
    put(location, "Updated", wanted, parts, |rules| rules.get(wanted).cloned())
}

/// Stores a rule of the given parts, and for the rest those of `base`.
fn put(
    location: &Location,
    done: &str,
    wanted: &str,
    parts: &RuleParts,
    base: impl FnOnce(&LoadedRules) -> CommandResult<NamedPolicy>,
) -> CommandResult<Printout> {
    let predicate = parts.predicate.as_ref().map(|text| read_predicate("--predicate", text));
    let predicate = predicate.transpose()?.map(warn);
    let policy = parts.policy.as_ref().map(|text| read_policy("--policy", text));
    let policy = policy.transpose()?.map(warn);
    let (rules, ()) = location.edit(Edit::Rules, |rules| {
        let base = base(rules)?;
        let rule = NamedPolicy::named(wanted, policy.unwrap_or_else(|| base.strategy().clone()))
            .with_priority(parts.priority.unwrap_or(base.priority()))
            .applies_when(predicate.unwrap_or_else(|| base.applicability().clone()));
        rule.validate().map_err(|fault| Exit::Invalid.because(fault, "choose another name"))?;
        if rules.find(wanted).is_none() {
            location.warn_of_rule_name(&rules.environment, wanted);
        }
        location.warn_of_rule_for_function(&rules.environment, &rule);
        let mut warn = |predicate| location.warn_of_functions(&rules.environment, predicate);
        warn(rule.applicability());
        rule.strategy().visit_filters(&mut warn);
        rules.store.rules.insert(wanted.into(), Some(rule));
        Ok(())
    })?;
    confirm(&rules, done, wanted)
}

pub fn delete(location: &Location, wanted: &str) -> CommandResult<Printout> {
    let (rules, ()) = location.edit(Edit::Rules, |rules| {
        let _ = rules.get(wanted)?;
        match rules.manifest.rules.contains_key(wanted) {
            true => rules.store.rules.insert(wanted.into(), None),
            false => rules.store.rules.remove(wanted),
        };
        Ok(())
    })?;
    if location.manifest.is_none() {
        output::note("no manifest was given; if it has a rule of this name, that now applies");
    }
    confirm(&rules, "Deleted", wanted)
}

pub fn reset(location: &Location, wanted: &str) -> CommandResult<Printout> {
    let (rules, ()) = location.edit(Edit::Rules, |rules| {
        match (rules.store.rules.get(wanted), rules.manifest.rules.contains_key(wanted)) {
            (None, false) => Err(rules.no_such_rule(wanted)),
            (Some(Some(_)), false) => Err(Exit::Lookup.because(
                format_args!("the manifest has no rule {} to go back to", name(wanted)),
                "remove the store's with `retry-policy delete`",
            )),
            _ => {
                rules.store.rules.remove(wanted);
                Ok(())
            }
        }
    })?;
    confirm(&rules, "Reset", wanted)
}

/// Says what was done, and shows the rule as it now stands.
fn confirm(rules: &LoadedRules, done: &str, wanted: &str) -> CommandResult<Printout> {
    if rules.halts().next().is_some() {
        output::note("a halt is in force; `retry-policy list` shows it");
    }
    let headline =
        format!("{} {} in {}", paint(GREEN, done), name(wanted), name(&rules.environment));
    if rules.find(wanted).is_none() {
        return Ok(Printout::new(vec![headline], json!({ "name": wanted, "deleted": true })));
    }
    let mut report = show::get(rules, wanted)?;
    report.lines[0] = headline;
    Ok(report)
}

/// Prints a value's findings.
pub fn warn<T>((value, findings): Checked<T>) -> T {
    findings.iter().for_each(output::warning);
    value
}

//! Findings, with their places.
//!
//! Text is judged as it was written, since a bare `status` shows a slip that `prop("status")`, the
//! same value, does not.

use crate::{
    Finding, NamedPolicy, Policy, Predicate,
    check::{self, Context},
    form::{At, Problem},
    syntax::{Diagnostic, Goal, Holes, parse_condition, parse_policy},
};

pub(super) fn rule([condition, strategy]: [At<'_>; 2], rule: &NamedPolicy) -> Vec<Problem> {
    [predicate(condition, rule.applicability()), policy(strategy, rule.strategy())].concat()
}

pub(super) fn policy(at: At<'_>, policy: &Policy) -> Vec<Problem> {
    let of_text = |text| {
        let (expr, faults) = parse_policy(text, Goal::PolicyOrRule, Holes::Refused);
        faults.is_empty().then(|| check::findings(&expr, Context::default()))
    };
    placed(at, of_text, || policy.lints())
}

pub(super) fn predicate(at: At<'_>, predicate: &Predicate) -> Vec<Problem> {
    let of_text = |text| {
        let (condition, faults) = parse_condition(text);
        faults.is_empty().then(|| check::condition_findings(&condition, Context::default()))
    };
    // A rule that is all text has its predicate judged with its policy.
    placed(at, of_text, || if at.spelling().is_some() { Vec::new() } else { predicate.lints() })
}

fn placed<'a>(
    at: At<'a>,
    of_text: impl FnOnce(&'a str) -> Option<Vec<Diagnostic>>,
    of_value: impl FnOnce() -> Vec<Finding>,
) -> Vec<Problem> {
    match at.spelling().and_then(|text| Some((text, of_text(text)?))) {
        Some((text, found)) => {
            found.iter().map(|it| at.problem_within(it.span.start, it.render(text))).collect()
        }
        None => of_value().iter().map(|it| at.problem_within(0, it.to_string())).collect(),
    }
}

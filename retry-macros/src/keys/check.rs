//! The checks that involve more than one key, or the library's features.

use super::{DurationValue, EXAMPLE_POLICY, KeyScope, Keys, PolicySource, Quoted, Step};
use crate::{
    errors::Errors,
    features::{Feature, unavailable_tests},
};
use proc_macro2::TokenStream;
use semantic_retry_core::check::{Context, condition_findings, findings};
use std::time::Duration;

impl Keys {
    pub fn check(&self, enabled: &[Feature], errors: &mut Errors) {
        self.check_scopes(enabled, errors);
        for pair in [
            (&self.when.name, &self.any_error.name),
            (&self.ignore_hints.name, &self.max_hint.name),
            (&self.ignore_hints.name, &self.hint_from.name),
        ] {
            if let (Some(first), Some(second)) = pair {
                let message = format!("`{second}` and `{first}` contradict each other");
                errors.add(second, &message, "keep one of them");
            }
        }
        if let (Some(name), false) = (&self.or_last.name, self.until.is_given() || self.has_gaps) {
            let message =
                "`or_last` returns a value that `until` found not ready, and there is no `until`";
            errors.add(name, message, "add `until = is_ready`, or remove `or_last`");
        }
        if let (Some(name), false) =
            (&self.if_stopped.name, self.stop_on.is_given() || self.has_gaps)
        {
            let message = "`if_stopped` is the result after a stop, and nothing stops this call";
            errors.add(name, message, "add `stop_on = &token`, or remove `if_stopped`");
        }
        if let (Some(name), true) = (&self.before_retry.name, self.hedged.is_given()) {
            let message = "`before_retry` runs between attempts, and `hedged` lets them overlap";
            errors.add(name, message, "keep one of them");
        }
        if let Some(Step { error: Some(error), .. }) = &self.before_retry.value
            && self.or_last.is_given()
        {
            let message = "under `or_last`, a retry may follow a value, with no error to take";
            errors.add(error, message, "write only the code: `before_retry = …`");
        }
        if let Some(PolicySource::Literal(Quoted { string, tree, faults })) = &self.policy.value {
            let deadline = match self.deadline.value {
                Some(DurationValue::Literal(deadline)) => Some(deadline),
                // An unknown deadline does end the policy, and is assumed to leave it enough time.
                _ => (self.deadline.is_given() || self.has_gaps).then_some(Duration::MAX),
            };
            let found = findings(tree, Context { deadline, printed: false });
            let unavailable = unavailable_tests(&tree.conditions(), enabled);
            errors.add_inside(string, &[faults, &found, &unavailable]);
        } else if !self.policy.is_given() && !self.has_gaps {
            match self.is_for_expression && !self.rule.is_given() {
                true => Feature::Rules.require(
                    enabled,
                    &TokenStream::new(),
                    "`rerun!` without a `policy`",
                    errors,
                ),
                false => self.report_no_policy(errors),
            }
        }
        if let Some(Quoted { string, tree, faults }) = &self.applies_when.value {
            let found = condition_findings(tree, Context::default());
            errors.add_inside(string, &[faults, &found, &unavailable_tests(&[tree], enabled)]);
        }
        if !self.reruns() && errors.is_empty() {
            Feature::Rules.require(
                enabled,
                &TokenStream::new(),
                "`#[retry]` without `rerun`",
                errors,
            );
        }
    }

    fn check_scopes(&self, enabled: &[Feature], errors: &mut Errors) {
        for (name, scope) in &self.given {
            match (scope, self.reruns()) {
                (KeyScope::OverrideOnly(help), true) => {
                    let message = format!("`{name}` is for an override, and `rerun` installs none");
                    errors.add(name, &message, help);
                }
                (KeyScope::ExpressionOnly(help), _) if !self.is_for_expression => {
                    errors.add(name, &format!("`{name}` is a key of `rerun!` only"), help);
                }
                (KeyScope::RerunWith(feature), true) => {
                    feature.require(enabled, name, &format!("`{name}`"), errors);
                }
                (KeyScope::RerunOnly | KeyScope::RerunWith(_), false) if !self.has_gaps => {
                    let message = format!("`{name}` needs `rerun`: without it the body runs once");
                    // Adding `rerun` mends every such key, so one error is enough.
                    return errors.add(name, &message, "add `rerun` if the body is safe to repeat");
                }
                _ => {}
            }
        }
    }

    fn report_no_policy(&self, errors: &mut Errors) {
        let message = match self.rule.name {
            Some(_) => "`rule` needs a `policy` to fall back on",
            None => "`#[retry]` needs a policy",
        };
        let help = match self.reruns() {
            true => format!("add one, such as `{EXAMPLE_POLICY}`"),
            false => format!(
                "to run the body again after a failure, write `#[retry({EXAMPLE_POLICY}, rerun)]`"
            ),
        };
        errors.add(&self.rule.name, message, &help);
    }
}

//! Which rules a failure is offered to. This keeps a catch-all rule from retrying a 404.
//!
//! A catch-all is written with outages in mind. If it also took every 404 and every bad password, it
//! would be safe only when its author remembered to exclude them.

use super::Situation;
use crate::{
    NamedPolicy, Predicate, Prop,
    model::{Check, Comparison, PredicateNode, Test},
    step::{Lookup, Truth},
};

/// Whether `rule` may take the failure.
///
/// A transient failure is offered to every rule. Any failure is offered to a rule that asks for
/// it. The five retryable statuses are also offered to rules that test nothing about the failure.
pub(super) fn is_offered(rule: &NamedPolicy, subject: &Situation<'_>) -> bool {
    if subject.get(&Prop::ERROR_TYPE).is_some_and(|kind| kind.as_text() == Some("transient")) {
        return true;
    }
    interest(rule, subject).unwrap_or_else(|| is_transient(subject))
}

/// Whether `rule` asks for the failure. `None` if it tests nothing about failures.
///
/// An `except_when` counts for neither: leaving out a 429 does not ask for a 404, or disown a 503.
pub(super) fn interest(rule: &NamedPolicy, subject: &Situation<'_>) -> Option<bool> {
    let (mut asks, mut tests_failure) = (false, false);
    let mut look_at = |predicate: &Predicate| {
        predicate.visit_tests(false, &mut |node, negated| match node {
            PredicateNode::Test(test) if subject.is_about_failure(&test.prop) => {
                tests_failure = true;
                asks |= asks_for(test, negated, subject);
            }
            PredicateNode::Transient => {
                tests_failure = true;
                asks |= is_transient(subject) && !negated;
            }
            _ => {}
        });
    };
    look_at(rule.applicability());
    rule.strategy().visit_only_when(&mut look_at);
    tests_failure.then_some(asks)
}

fn is_transient(subject: &Situation<'_>) -> bool {
    matches!(Predicate::transient().truth(subject), Truth::Known(true))
}

/// A test asks for a failure by naming its `error-type`, or by looking at another property that
/// the failure has.
fn asks_for(test: &Test, negated: bool, subject: &Situation<'_>) -> bool {
    if test.prop != Prop::ERROR_TYPE {
        return subject.get(&test.prop).is_some();
    }
    let names_values =
        matches!(test.check, Check::Compare(Comparison::Eq, _) | Check::OneOf(_) | Check::Text(..));
    names_values && !negated && matches!(test.truth(subject, test.matcher()), Truth::Known(true))
}

//! A condition that keeps a rule from resending requests that succeeded.
//!
//! Our rules see only failures. Golem shows every HTTP response to a rule that names `status-code`.

use super::guards;
use crate::{
    Policy, Predicate, Prop, Value,
    model::{Combine, Junction, Modifier, PolicyNode, PredicateNode},
    step::{Lookup, Truth},
};

const FIRST_STATUS: i64 = 100;
const FIRST_FAILURE: i64 = 400;

/// `condition` for failures only, if the rule could otherwise retry a success.
pub(super) fn left_out(condition: &Predicate, policy: &Policy) -> Option<Predicate> {
    let mut sees_responses = names_status(condition);
    policy.visit_filters(&mut |filter| sees_responses |= names_status(filter));
    let is_retried = |it: Response| it.can_make(condition, true) && it.can_be_retried_by(policy);
    if !sees_responses || !(FIRST_STATUS..FIRST_FAILURE).map(Response).any(is_retried) {
        return None;
    }
    let mut failed = Prop::STATUS_CODE.gte(FIRST_FAILURE);
    if !guards::requires(condition, &Prop::STATUS_CODE) {
        failed = (!Prop::STATUS_CODE.exists()).or(failed);
    }
    Some(if *condition == Predicate::always() { failed } else { condition.clone().and(failed) })
}

fn names_status(predicate: &Predicate) -> bool {
    let mut found = false;
    predicate.visit_tests(false, &mut |node, _| {
        found |= match node {
            PredicateNode::Test(test) => test.prop == Prop::STATUS_CODE,
            other => matches!(other, PredicateNode::Transient),
        };
    });
    found
}

/// A response with this status, to any request.
struct Response(i64);

impl Lookup for Response {
    fn get(&self, prop: &Prop) -> Option<Value<'_>> {
        if *prop == Prop::STATUS_CODE {
            return Some(Value::Integer(self.0));
        }
        (*prop == Prop::ERROR_TYPE).then_some(Value::text("http-status"))
    }
}

impl Response {
    /// Whether `predicate` may give `answer`. A test of the request may give either.
    fn can_make(&self, predicate: &Predicate, answer: bool) -> bool {
        match predicate.node() {
            PredicateNode::Test(test) if self.get(&test.prop).is_none() => true,
            PredicateNode::Not(inner) => self.can_make(inner, !answer),
            PredicateNode::Join(junction, parts) if answer == (*junction == Junction::And) => {
                parts.iter().all(|part| self.can_make(part, answer))
            }
            PredicateNode::Join(_, parts) => parts.iter().any(|part| self.can_make(part, answer)),
            _ => matches!(predicate.truth(self), Truth::Known(given) if given == answer),
        }
    }

    fn can_be_retried_by(&self, policy: &Policy) -> bool {
        match policy.node() {
            PolicyNode::Never => false,
            PolicyNode::Modified(inner, Modifier::OnlyWhen(filter)) => {
                self.can_make(filter, true) && self.can_be_retried_by(inner)
            }
            PolicyNode::Modified(inner, _) => self.can_be_retried_by(inner),
            PolicyNode::Combined(left, Combine::Intersect, right) => {
                self.can_be_retried_by(left) && self.can_be_retried_by(right)
            }
            PolicyNode::Combined(left, _, right) => {
                self.can_be_retried_by(left) || self.can_be_retried_by(right)
            }
            _ => true,
        }
    }
}

//! `exists` before each test, since a missing property is an error on Golem and unknown to us.
//!
//! An error in one rule's condition stops Golem from looking at any other rule.

use crate::{
    Policy, Predicate, Prop,
    model::{Check, Combine, Junction, Modifier, PolicyNode, PredicateNode},
};

/// A condition that is true where `condition` is, and false where that is false or unknown.
pub(super) fn in_condition(condition: &Predicate) -> Predicate {
    guarded(condition, false, &mut Vec::new())
}

pub(super) fn in_filters(policy: &Policy) -> Policy {
    with_guarded_filters(policy, false)
}

/// `has_fallback` says that another branch retries when this one gives up.
fn with_guarded_filters(policy: &Policy, has_fallback: bool) -> Policy {
    match policy.node() {
        PolicyNode::Modified(inner, modifier) => {
            let inner = with_guarded_filters(inner, has_fallback);
            match modifier {
                Modifier::OnlyWhen(filter) if has_fallback => inner.only_when(ending(filter)),
                Modifier::OnlyWhen(filter) => inner.only_when(in_condition(filter)),
                other => inner.modify(other.clone()),
            }
        }
        PolicyNode::Combined(left, how, right) => {
            let left = with_guarded_filters(left, has_fallback || *how != Combine::Intersect);
            left.combine(*how, with_guarded_filters(right, has_fallback || *how == Combine::Union))
        }
        _ => policy.clone(),
    }
}

/// Makes each test give `if_missing` without its property. `present` lists the properties that
/// have been found by the time that Golem, going from left to right, gets here.
fn guarded(predicate: &Predicate, if_missing: bool, present: &mut Vec<Prop>) -> Predicate {
    match predicate.node() {
        PredicateNode::Test(test)
            if test.check != Check::Exists && !present.contains(&test.prop) =>
        {
            let exists = test.prop.clone().exists();
            if if_missing { (!exists).or(predicate.clone()) } else { exists.and(predicate.clone()) }
        }
        PredicateNode::Not(inner) => !guarded(inner, !if_missing, present),
        &PredicateNode::Join(junction, ref parts) => {
            let found_outside = present.len();
            let parts = parts.iter().map(|part| {
                let part = guarded(part, if_missing, present);
                add_found(&part, junction == Junction::And, present);
                part
            });
            let joined = parts.reduce(|all, part| all.join(junction, part));
            present.truncate(found_outside);
            joined.expect("a valid join has parts")
        }
        _ => predicate.clone(),
    }
}

/// Adds the properties that must exist if `predicate` gave `answer`.
fn add_found(predicate: &Predicate, answer: bool, present: &mut Vec<Prop>) {
    match predicate.node() {
        PredicateNode::Test(test) if answer && test.check == Check::Exists => {
            present.push(test.prop.clone());
        }
        PredicateNode::Not(inner) => add_found(inner, !answer, present),
        PredicateNode::Join(junction, parts) if answer == (*junction == Junction::And) => {
            parts.iter().for_each(|part| add_found(part, answer, present));
        }
        _ => {}
    }
}

/// Whether `condition` is true only where `prop` exists.
pub(super) fn requires(condition: &Predicate, prop: &Prop) -> bool {
    let mut present = Vec::new();
    add_found(condition, true, &mut present);
    present.contains(prop)
}

/// A filter that is an error on Golem exactly where `filter` is unknown.
///
/// An unknown filter ends all retries, where a false one would let the fallback make them. An error
/// is Golem's only way to do that, and in a filter it ends no other call's retries.
fn ending(filter: &Predicate) -> Predicate {
    let is_exact = in_condition(filter) == *filter
        || sole_property(filter).is_some()
        || last_resort(filter).is_some_and(|original| decided_first(original) == *filter);
    if is_exact { filter.clone() } else { decided_first(filter) }
}

/// `surely true || !(surely false || !filter)`, which gets to `filter` only if that is unknown.
fn decided_first(filter: &Predicate) -> Predicate {
    let opposite = !filter.clone();
    in_condition(filter).or(!in_condition(&opposite).or(opposite))
}

/// What stands where [`decided_first`] puts the original filter.
fn last_resort(filter: &Predicate) -> Option<&Predicate> {
    fn under_last_not(predicate: &Predicate) -> Option<&Predicate> {
        match predicate.operands(Junction::Or).pop()?.node() {
            PredicateNode::Not(inner) => Some(inner),
            _ => None,
        }
    }
    under_last_not(under_last_not(filter)?)
}

/// The property without which every part of `predicate` is unknown.
fn sole_property(predicate: &Predicate) -> Option<&Prop> {
    match predicate.node() {
        PredicateNode::Test(test) if test.check != Check::Exists => Some(&test.prop),
        PredicateNode::Not(inner) => sole_property(inner),
        PredicateNode::Join(_, parts) => {
            parts.iter().map(sole_property).reduce(|a, b| a.filter(|_| a == b))?
        }
        _ => None,
    }
}

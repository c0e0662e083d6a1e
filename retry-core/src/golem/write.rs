//! Our values as the host's node lists.

use super::{
    error::{Cause, Error},
    wire::{Index, WirePolicy, WirePredicate, WireRule},
};
use crate::{
    NamedPolicy, Policy, Predicate,
    form::for_golem::{Refusal, mend},
    model::{Check, Junction, Modifier, PolicyNode, PredicateNode, Test},
};

const REWORDED: &str = "`mend` has replaced or refused this word";

pub(super) fn rule(rule: &NamedPolicy) -> Result<WireRule, Error> {
    mended(rule).map_err(|cause| cause.in_rule(rule.name()))
}

fn mended(rule: &NamedPolicy) -> Result<WireRule, Cause> {
    let rule = match mend(rule) {
        Ok(mended) => mended.rule,
        Err(Refusal::Invalid(fault)) => return Err(Cause::Invalid(fault)),
        Err(refusal) => return Err(Cause::Refused(refusal)),
    };
    let mut policy = Vec::new();
    add_policy(&mut policy, rule.strategy())?;
    let predicate = predicate(rule.applicability());
    Ok(WireRule { name: rule.name().to_owned(), priority: rule.priority(), predicate, policy })
}

fn add_policy(nodes: &mut Vec<WirePolicy>, policy: &Policy) -> Result<Index, Cause> {
    use WirePolicy as Wire;
    // A parent takes its place before its children do, so that the root is first.
    let at = nodes.len();
    nodes.push(Wire::Never);
    nodes[at] = match *policy.node() {
        PolicyNode::Immediate => Wire::Immediate,
        PolicyNode::Never => Wire::Never,
        PolicyNode::Periodic(wait) => Wire::Periodic(wait),
        PolicyNode::Exponential(base, factor) => Wire::Exponential(base, factor),
        PolicyNode::Fibonacci(first, second) => Wire::Fibonacci(first, second),
        PolicyNode::Linear(..)
        | PolicyNode::Waits(_)
        | PolicyNode::Decorrelated(..)
        | PolicyNode::ExponentialBetween(..) => {
            unreachable!("{REWORDED}")
        }
        PolicyNode::Combined(ref left, combine, ref right) => {
            Wire::Combined(add_policy(nodes, left)?, combine, add_policy(nodes, right)?)
        }
        PolicyNode::Modified(ref inner, ref modifier) => {
            let inner = add_policy(nodes, inner)?;
            match *modifier {
                Modifier::MaxRetries(retries) => Wire::MaxRetries(inner, retries),
                Modifier::Within(limit) => Wire::Within(inner, limit),
                Modifier::Clamp(min, max) => Wire::Clamp(inner, min, max),
                Modifier::AddDelay(delay) => Wire::AddDelay(inner, delay),
                Modifier::Jitter(fraction) => Wire::Jitter(inner, fraction),
                Modifier::OnlyWhen(ref filter) => Wire::OnlyWhen(inner, predicate(filter)),
                Modifier::FullJitter => return Err(Cause::FullJitter),
                Modifier::ExceptWhen(_)
                | Modifier::JitterBetween(..)
                | Modifier::AddJitter(_)
                | Modifier::TryFor(_)
                | Modifier::MaxTotalDelay(_) => unreachable!("{REWORDED}"),
            }
        }
    };
    Ok(at as Index)
}

fn predicate(predicate: &Predicate) -> Vec<WirePredicate> {
    let mut nodes = Vec::new();
    add_predicate(&mut nodes, predicate);
    nodes
}

fn add_predicate(nodes: &mut Vec<WirePredicate>, predicate: &Predicate) -> Index {
    use WirePredicate as Wire;
    match predicate.node() {
        PredicateNode::Transient => add_predicate(nodes, Predicate::transient_spelt_out()),
        PredicateNode::Join(junction, _) => {
            add_joined(nodes, *junction, &predicate.operands(*junction))
        }
        PredicateNode::Constant(truth) => add(nodes, |_| Wire::Constant(*truth)),
        PredicateNode::Not(inner) => add(nodes, |nodes| Wire::Not(add_predicate(nodes, inner))),
        PredicateNode::Test(it) => add(nodes, |_| test(it)),
    }
}

/// The host joins two at a time, and recurses. Halves keep a long list shallow for it.
fn add_joined(
    nodes: &mut Vec<WirePredicate>,
    junction: Junction,
    operands: &[&Predicate],
) -> Index {
    if let [only] = operands {
        return add_predicate(nodes, only);
    }
    let (left, right) = operands.split_at(operands.len() / 2);
    add(nodes, |nodes| {
        let left = add_joined(nodes, junction, left);
        WirePredicate::Join(left, junction, add_joined(nodes, junction, right))
    })
}

fn add(
    nodes: &mut Vec<WirePredicate>,
    node: impl FnOnce(&mut Vec<WirePredicate>) -> WirePredicate,
) -> Index {
    let at = nodes.len();
    nodes.push(WirePredicate::Constant(false));
    nodes[at] = node(nodes);
    at as Index
}

fn test(Test { prop, check }: &Test) -> WirePredicate {
    use WirePredicate as Wire;
    let name = prop.name().to_owned();
    match check {
        Check::Exists => Wire::Exists(name),
        Check::Compare(comparison, value) => Wire::Compare(name, *comparison, value.clone()),
        Check::OneOf(values) => Wire::OneOf(name, values.to_vec()),
        Check::Text(pattern, text) => Wire::Text(name, *pattern, text.to_string()),
    }
}

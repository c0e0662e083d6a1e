//! The tree to values, through the same builders that users call.
//!
//! Each function gives `None` for a tree with a hole or a faulty part.

use super::{
    Word,
    ast::{Arg, CheckExpr, Condition, ConditionKind, Expr, Operand},
};
use crate::{NamedPolicy, Policy, Predicate, Value, model::Check};

/// The policy that `expr` stands for.
pub fn policy(expr: &Expr) -> Option<Policy> {
    let call = expr.call()?;
    let receiver = match &call.receiver {
        Some(receiver) => policy(receiver)?,
        None => Policy::never(),
    };
    apply(call.word, receiver, &call.args)
}

/// Applies one word. Those that start a policy ignore `inner`.
pub(super) fn apply(word: Word, inner: Policy, args: &[Arg]) -> Option<Policy> {
    use Arg::{Count, Duration, Number};
    Some(match (word, args) {
        (Word::Immediate, []) => Policy::immediate(),
        (Word::Never, []) => Policy::never(),
        (Word::Periodic, &[Duration(wait)]) => Policy::periodic(wait),
        (Word::Exponential, &[Duration(base), Number(factor)]) => Policy::exponential(base, factor),
        (Word::Fibonacci, &[Duration(first), Duration(second)]) => Policy::fibonacci(first, second),
        (Word::Linear, &[Duration(first), Duration(step)]) => Policy::linear(first, step),
        (Word::Waits, [Arg::List(waits)]) => {
            Policy::waits(waits.iter().map(Arg::duration).collect::<Option<Vec<_>>>()?)
        }
        (Word::ExponentialBetween, &[Duration(base), Number(low), Number(high)]) => {
            Policy::exponential_between(base, low, high)
        }
        (Word::Decorrelated, &[Duration(base), Duration(cap)]) => Policy::decorrelated(base, cap),
        (Word::DecorrelatedBy, &[Duration(base), Duration(cap), Number(factor)]) => {
            Policy::decorrelated_by(base, cap, factor)
        }
        (Word::MaxRetries, &[Count(retries)]) => inner.max_retries(retries),
        (Word::Within, &[Duration(limit)]) => inner.within(limit),
        (Word::TryFor, &[Duration(time)]) => inner.try_for(time),
        (Word::MaxTotalDelay, &[Duration(limit)]) => inner.max_total_delay(limit),
        (Word::Clamp, &[Duration(min), Duration(max)]) => inner.clamp(min, max),
        (Word::MaxDelay, &[Duration(max)]) => inner.max_delay(max),
        (Word::AddDelay, &[Duration(delay)]) => inner.add_delay(delay),
        (Word::WithJitter, &[Number(fraction)]) => inner.with_jitter(fraction),
        (Word::WithFullJitter, []) => inner.with_full_jitter(),
        (Word::WithJitterBetween, &[Number(low), Number(high)]) => {
            inner.with_jitter_between(low, high)
        }
        (Word::AddJitter, &[Duration(most)]) => inner.add_jitter(most),
        (Word::ExceptWhen, [Arg::Predicate(condition)]) => inner.except_when(predicate(condition)?),
        (Word::OnlyWhen, [Arg::Predicate(condition)]) => inner.only_when(predicate(condition)?),
        (Word::AndThen, [Arg::Policy(other)]) => inner.and_then(policy(other)?),
        (Word::Union, [Arg::Policy(other)]) => inner.union(policy(other)?),
        (Word::Intersect, [Arg::Policy(other)]) => inner.intersect(policy(other)?),
        (Word::Forever, []) => inner.forever(),
        _ => return None,
    })
}

pub(super) fn rule(expr: &Expr) -> Option<NamedPolicy> {
    let call = expr.call()?;
    Some(match (call.word, call.receiver.as_deref(), &call.args[..]) {
        (Word::Named, _, [Arg::Name(name), Arg::Policy(inner)]) => {
            NamedPolicy::named(name, policy(inner)?)
        }
        (Word::WithPriority, Some(inner), &[Arg::Count(priority)]) => {
            rule(inner)?.with_priority(priority)
        }
        (Word::AppliesWhen, Some(inner), [Arg::Predicate(condition)]) => {
            rule(inner)?.applies_when(predicate(condition)?)
        }
        _ => return None,
    })
}

pub(crate) fn predicate(condition: &Condition) -> Option<Predicate> {
    Some(match &condition.kind {
        ConditionKind::Constant(true) => Predicate::always(),
        ConditionKind::Constant(false) => Predicate::never(),
        ConditionKind::Transient => Predicate::transient(),
        ConditionKind::Test(subject, asked) => subject.prop.clone().check(check(asked)?),
        ConditionKind::Not(inner) => !predicate(inner)?,
        ConditionKind::Join(junction, parts) => {
            let (first, rest) = parts.split_first()?;
            let join = |all: Predicate, part| Some(all.join(*junction, predicate(part)?));
            rest.iter().try_fold(predicate(first)?, join)?
        }
        ConditionKind::Hole(_) | ConditionKind::Invalid => return None,
    })
}

fn check(check: &CheckExpr) -> Option<Check> {
    let value = |operand: &Operand| operand.value.clone().ok();
    Some(match check {
        CheckExpr::Exists => Check::Exists,
        CheckExpr::Compare(comparison, operand) => Check::Compare(*comparison, value(operand)?),
        CheckExpr::OneOf(operands) => {
            Check::OneOf(operands.iter().map(value).collect::<Option<_>>()?)
        }
        CheckExpr::OneOfHole(_) => return None,
        CheckExpr::Text(pattern, operand) => match value(operand)? {
            Value::Text(text) => Check::Text(*pattern, text),
            _ => return None,
        },
    })
}

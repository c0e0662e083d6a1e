//! Golem's words in the place of ours, where they give the same waits for the same failures.

use super::{Refusal, guards};
use crate::{
    NamedPolicy, Policy, Predicate, Prop,
    model::{Builtin, Modifier, Nanos, PolicyNode, PredicateNode, linear},
    step::cursor::Cursor,
    syntax::Word,
};
use std::time::Duration;

/// The most waits of a `linear` that are listed one by one.
const MAX_LISTED: u32 = 100;
/// The most nodes that are stepped to count the waits under one `max_total_delay`.
const MAX_WORK: usize = 1_000_000;
const MILLISECOND: f64 = 1e6;

pub(super) fn replaced(rule: &NamedPolicy) -> Result<Policy, Refusal> {
    let mut asked_about = tested(rule.applicability());
    rule.strategy().visit_only_when(&mut |filter| asked_about.extend(tested(filter)));
    let around = Around { asks: u32::MAX, sets_the_waits: true, asked_about: &asked_about };
    let policy = reworded(rule.strategy(), around)?;
    policy.validate().map(|()| policy).map_err(Refusal::TooLarge)
}

pub(super) fn instead_of(word: Word) -> &'static str {
    match word {
        Word::Linear => "add a `.max_retries(n)` of at most 100, or use `fibonacci`",
        Word::Decorrelated | Word::DecorrelatedBy => {
            "use `exponential(…).with_jitter(100%).max_delay(…)`"
        }
        Word::ExponentialBetween => "use `exponential(…).with_jitter(…)`",
        Word::TryFor | Word::MaxTotalDelay => "use `.max_retries(n)` or `.within(…)`",
        Word::ExceptWhen => "name the failures to retry, with `.only_when(…)`",
        _ => "use `.with_jitter(…)`, which lengthens each wait by a share of it",
    }
}

/// What the rest of the rule says about one part.
#[derive(Clone, Copy)]
struct Around<'a> {
    /// The most times that the part is asked.
    asks: u32,
    /// The call makes this part's waits, and no others.
    sets_the_waits: bool,
    /// The properties that the rule's condition and its `only_when`s test.
    asked_about: &'a [Prop],
}

fn reworded(part: &Policy, around: Around<'_>) -> Result<Policy, Refusal> {
    let one_of_several = Around { sets_the_waits: false, ..around };
    Ok(match *part.node() {
        PolicyNode::Linear(first, 0) => periodic(first),
        PolicyNode::Linear(first, step) if around.asks <= MAX_LISTED => {
            in_turn(&(0..around.asks).map(|n| linear(first, step, n)).collect::<Vec<_>>())
        }
        PolicyNode::Linear(..) => return Err(Refusal::NoSuchWord(Word::Linear)),
        PolicyNode::Decorrelated(.., 3.0) => return Err(Refusal::NoSuchWord(Word::Decorrelated)),
        PolicyNode::Decorrelated(..) => return Err(Refusal::NoSuchWord(Word::DecorrelatedBy)),
        PolicyNode::ExponentialBetween(..) => {
            return Err(Refusal::NoSuchWord(Word::ExponentialBetween));
        }
        PolicyNode::Waits(ref waits) => in_turn(&waits.iter().collect::<Vec<_>>()),
        PolicyNode::Combined(ref left, how, ref right) => {
            reworded(left, one_of_several)?.combine(how, reworded(right, one_of_several)?)
        }
        PolicyNode::Modified(ref inner, ref modifier) => match *modifier {
            Modifier::MaxRetries(most) => {
                reworded(inner, Around { asks: around.asks.min(most), ..around })?.max_retries(most)
            }
            Modifier::MaxTotalDelay(_) => {
                let count = around.sets_the_waits.then(|| fixed_count(part, around.asks)).flatten();
                let count = count.ok_or(Refusal::NoSuchWord(Word::MaxTotalDelay))?;
                reworded(&Policy::clone(inner).max_retries(count), around)?
            }
            Modifier::OnlyWhen(ref filter) => {
                reworded(inner, around)?.only_when(Predicate::clone(filter))
            }
            Modifier::ExceptWhen(ref filter) => {
                // An `only_when` asks for the failures whose properties it tests: leaving out a 429
                // would bring in every 404.
                let is_harmless = |it: &Prop| is_of_the_call(it) || around.asked_about.contains(it);
                if !tested(filter).iter().all(is_harmless) {
                    return Err(Refusal::NoSuchWord(Word::ExceptWhen));
                }
                reworded(inner, around)?.only_when(!guards::in_condition(filter))
            }
            Modifier::JitterBetween(low, high) => scaled(&reworded(inner, one_of_several)?, low)
                .map(|shortest| shortest.with_jitter(tidy(high / low - 1.0)))
                .filter(|it| low > 0.0 && it.validate().is_ok())
                .ok_or(Refusal::NoSuchWord(Word::WithJitterBetween))?,
            Modifier::AddJitter(most) => match *inner.node() {
                PolicyNode::Periodic(wait @ 1..) => {
                    periodic(wait).with_jitter(most as f64 / wait as f64)
                }
                _ => return Err(Refusal::NoSuchWord(Word::AddJitter)),
            },
            Modifier::TryFor(_) => return Err(Refusal::NoSuchWord(Word::TryFor)),
            Modifier::Within(_) => reworded(inner, around)?.modify(modifier.clone()),
            _ => reworded(inner, one_of_several)?.modify(modifier.clone()),
        },
        _ => part.clone(),
    })
}

fn periodic(wait: Nanos) -> Policy {
    Policy::periodic(Duration::from_nanos(wait))
}

/// Halves keep a long list shallow.
fn in_turn(waits: &[Nanos]) -> Policy {
    match *waits {
        [] => Policy::never(),
        [first, ..] if waits.iter().all(|wait| *wait == first) => {
            periodic(first).max_retries(waits.len() as u32)
        }
        _ => {
            let (earlier, later) = waits.split_at(waits.len() / 2);
            in_turn(earlier).and_then(in_turn(later))
        }
    }
}

/// How many retries `policy` makes, up to `most`, if its waits are the same in every call.
fn fixed_count(policy: &Policy, most: u32) -> Option<u32> {
    if policy.has_jitter() || policy.is_timed() || filters_choose_a_branch(policy) {
        return None;
    }
    let (mut cursor, mut waited) = (Cursor::new(policy), 0);
    for made in 0..(MAX_WORK / policy.counters()) as u32 {
        match cursor.step(policy, 0, waited, None, &mut || 0.0) {
            Ok(grant) if made < most => waited = waited.saturating_add(grant.wait),
            _ => return Some(made),
        }
    }
    None
}

fn filters_choose_a_branch(policy: &Policy) -> bool {
    if let PolicyNode::Modified(inner, _) = policy.node() {
        return filters_choose_a_branch(inner);
    }
    let mut has_filter = false;
    policy.visit_filters(&mut |_| has_filter = true);
    has_filter
}

/// `policy` with each wait times `factor`, if that leaves the whole milliseconds that Golem deploys.
fn scaled(policy: &Policy, factor: f64) -> Option<Policy> {
    if factor == 1.0 {
        return Some(policy.clone());
    }
    let time = |wait: Nanos| {
        let millis = tidy(wait as f64 / MILLISECOND * factor);
        (millis.fract() == 0.0).then(|| Duration::from_millis(millis as u64))
    };
    Some(match *policy.node() {
        PolicyNode::Immediate | PolicyNode::Never => policy.clone(),
        PolicyNode::Periodic(wait) => Policy::periodic(time(wait)?),
        PolicyNode::Exponential(base, growth) => Policy::exponential(time(base)?, growth),
        PolicyNode::Fibonacci(first, second) => Policy::fibonacci(time(first)?, time(second)?),
        PolicyNode::Combined(ref left, how, ref right) => {
            scaled(left, factor)?.combine(how, scaled(right, factor)?)
        }
        PolicyNode::Modified(ref inner, ref modifier) => {
            let inner = scaled(inner, factor)?;
            match *modifier {
                Modifier::Clamp(min, max) => inner.clamp(time(min)?, time(max)?),
                Modifier::AddDelay(delay) => inner.add_delay(time(delay)?),
                Modifier::MaxRetries(_) | Modifier::Jitter(_) | Modifier::FullJitter => {
                    inner.modify(modifier.clone())
                }
                Modifier::OnlyWhen(ref filter) => inner.only_when(Predicate::clone(filter)),
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// Drops the noise of floats, to twelve figures: `1.2 - 1.0` is not quite `0.2`.
fn tidy(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}

fn tested(predicate: &Predicate) -> Vec<Prop> {
    let mut props = Vec::new();
    predicate.visit_tests(false, &mut |node, _| match node {
        PredicateNode::Test(test) => props.push(test.prop.clone()),
        PredicateNode::Transient => props.extend([Prop::ERROR_TYPE, Prop::STATUS_CODE]),
        _ => {}
    });
    props
}

fn is_of_the_call(prop: &Prop) -> bool {
    use Builtin::{ErrorType, GrpcCode, SqlState, StatusCode, TrapType};
    !matches!(prop.builtin(), None | Some(ErrorType | StatusCode | GrpcCode | SqlState | TrapType))
}

//! Findings about when a policy retries and when it stops.

use super::{Diagnostics, FindingKind};
use crate::{
    model::{Nanos, fibonacci, linear, nanos},
    syntax::{
        Span, Word,
        ast::{Arg, Expr, WordCall},
        lower,
        print::wait,
    },
};
use std::time::Duration;

/// A number of retries.
type Count = u64;
const ENDLESS: Count = Count::MAX;
const YEAR: Nanos = 31_557_600 * 1_000_000_000;
/// A `linear` wait that takes more retries than this to pass a year does so after 500 years.
const LINEAR_HORIZON: u32 = 1000;

pub(super) fn check(expr: &Expr, deadline: Option<Duration>, report: &mut Diagnostics) {
    let named = expr.chain().find(|call| call.word == Word::Named);
    let Some(policy) = named.map_or(Some(expr), other_side) else { return };
    check_branches(policy, ENDLESS, report);
    let whole = Bounds::of(policy);
    if let Some(deadline) = deadline {
        check_time_limit(whole, nanos(deadline), "the deadline", policy.span, report);
    } else if let Some(span) = whole.unlimited {
        // Until a branch that cannot be reached is mended, it is not known what else is wrong.
        if !report.has_any_within(policy.span) {
            report.add(
                FindingKind::NeverGivesUp,
                span,
                "this policy never gives up",
                "add a limit such as `.max_retries(5)` or `.within(30s)`, or `.forever()` if you mean none",
            );
        }
    } else if let Some(span) = idle_total_delay(policy) {
        if !report.has_any_within(policy.span) {
            report.add(
                FindingKind::NeverGivesUp,
                span,
                "this policy never gives up once its waits are zero: they add nothing to this limit",
                "add `.max_retries(5)` or `.within(30s)`, or keep the waits above zero",
            );
        }
    } else if let Some((span, retry)) = runaway(policy, ENDLESS) {
        report.add(
            FindingKind::RunawayWait,
            span,
            format!("this wait grows past a year, at retry {retry}"),
            "cap it, as with `.max_delay(30s)`, or allow fewer retries",
        );
    }
}

/// The `max_total_delay` that is the only limit of a policy whose waits come to be zero.
fn idle_total_delay(policy: &Expr) -> Option<Span> {
    let limit = policy.calls().into_iter().find(|call| call.word == Word::MaxTotalDelay)?;
    lower::policy(policy)?.lacks_limit().then_some(limit.span)
}

fn other_side(call: &WordCall) -> Option<&Expr> {
    match call.args.last() {
        Some(Arg::Policy(other)) => Some(other),
        _ => None,
    }
}

/// What holds of a policy for any failures, clock and random numbers.
#[derive(Clone, Copy)]
struct Bounds {
    /// It allows at least this many retries before it first gives up.
    least: Count,
    /// It allows at most this many.
    most: Count,
    /// No wait is shorter.
    shortest: Nanos,
    /// The part that has no limit and does not say `.forever()`.
    unlimited: Option<Span>,
}

impl Bounds {
    const UNKNOWN: Self = Self { least: 0, most: ENDLESS, shortest: 0, unlimited: None };

    fn of(expr: &Expr) -> Self {
        let Some(call) = expr.call() else { return Self::UNKNOWN };
        let duration = |index: usize| match call.args.get(index) {
            Some(Arg::Duration(duration)) => nanos(*duration),
            _ => 0,
        };
        let endless =
            |shortest| Self { least: ENDLESS, most: ENDLESS, shortest, unlimited: Some(expr.span) };
        let mut bounds = call.receiver.as_deref().map_or(Self::UNKNOWN, Self::of);
        match (call.word, &call.args[..]) {
            (Word::Never, _) => return Self { most: 0, shortest: Nanos::MAX, ..Self::UNKNOWN },
            (
                Word::Immediate
                | Word::Periodic
                | Word::Linear
                | Word::Decorrelated
                | Word::DecorrelatedBy,
                _,
            )
            | (Word::Exponential | Word::ExponentialBetween, [_, Arg::Number(1.0..), ..]) => {
                return endless(duration(0));
            }
            (Word::Exponential | Word::ExponentialBetween, _) => return endless(0),
            (Word::Fibonacci, _) => return endless(duration(0).min(duration(1))),
            (Word::Waits, [Arg::List(waits)]) => {
                let shortest = waits.iter().map(|wait| wait.duration().map_or(0, nanos)).min();
                let (count, shortest) = (waits.len() as Count, shortest.unwrap_or(Nanos::MAX));
                return Self { least: count, most: count, shortest, unlimited: None };
            }
            (Word::AndThen | Word::Union | Word::Intersect, _) => {
                return bounds.combine(call.word, other_side(call).map_or(Self::UNKNOWN, Self::of));
            }
            (Word::MaxRetries, &[Arg::Count(retries)]) => {
                bounds.least = bounds.least.min(retries.into());
                bounds.most = bounds.most.min(retries.into());
                bounds.unlimited = None;
            }
            (Word::TryFor, _) => (bounds.least, bounds.shortest, bounds.unlimited) = (0, 0, None),
            (Word::MaxRetries | Word::Within | Word::MaxTotalDelay, _) => {
                (bounds.least, bounds.unlimited) = (0, None)
            }
            (Word::Forever, _) => bounds.unlimited = None,
            (Word::OnlyWhen | Word::ExceptWhen, _) => bounds.least = 0,
            (Word::Clamp, _) => bounds.shortest = bounds.shortest.max(duration(0)).min(duration(1)),
            (Word::MaxDelay, _) => bounds.shortest = bounds.shortest.min(duration(0)),
            (Word::AddDelay, _) => bounds.shortest = bounds.shortest.saturating_add(duration(0)),
            (Word::WithJitterBetween, &[Arg::Number(low), _]) => {
                bounds.shortest = (bounds.shortest as f64 * low) as Nanos;
            }
            (Word::WithFullJitter | Word::WithJitterBetween, _) => bounds.shortest = 0,
            _ => {}
        }
        Self { unlimited: bounds.unlimited.map(|part| along_chain(part, expr)), ..bounds }
    }

    fn combine(self, word: Word, other: Self) -> Self {
        let either = Self {
            least: self.least.max(other.least),
            most: self.most.saturating_add(other.most),
            shortest: self.shortest.min(other.shortest),
            unlimited: self.unlimited.or(other.unlimited),
        };
        match word {
            Word::AndThen if self.least == ENDLESS => self,
            Word::Intersect => Self {
                least: self.least.min(other.least),
                most: self.most.min(other.most),
                shortest: self.shortest.max(other.shortest),
                unlimited: other.unlimited.and(self.unlimited),
            },
            Word::AndThen => Self { least: self.least.saturating_add(other.least), ..either },
            _ => either,
        }
    }
}

/// Grows an unlimited part along its own chain, so that the error marks what a limit would follow.
fn along_chain(part: Span, chain: &Expr) -> Span {
    if part.start == chain.span.start { chain.span } else { part }
}

/// `asks` is the most times that `expr` can be asked.
fn check_branches(expr: &Expr, asks: Count, report: &mut Diagnostics) {
    let Some(call @ WordCall { receiver: Some(inner), .. }) = expr.call() else { return };
    match (call.word, &call.args[..]) {
        (Word::MaxRetries, &[Arg::Count(retries)]) => {
            return check_branches(inner, asks.min(retries.into()), report);
        }
        (Word::Within, &[Arg::Duration(limit)])
        | (Word::TryFor, &[Arg::Duration(limit @ Duration::ZERO)]) => {
            check_time_limit(Bounds::of(inner), nanos(limit), "this time limit", call.span, report);
        }
        // Unlike `within`, a limit of zero still allows waits of zero.
        (Word::MaxTotalDelay, &[Arg::Duration(limit)]) if Bounds::of(inner).shortest > 0 => {
            check_time_limit(Bounds::of(inner), nanos(limit), "this limit", call.span, report);
        }
        (Word::WithJitterBetween, &[Arg::Number(low), Arg::Number(high @ 6.0..)]) => report.add(
            FindingKind::HugeJitter,
            call.span,
            format!("this jitter multiplies the wait by up to {high}"),
            format!(
                "did you mean `.with_jitter_between({low}{}, {high}%)`?",
                if low > 1.0 { "%" } else { "" }
            ),
        ),
        (Word::WithJitter, &[Arg::Number(fraction @ 5.0..)]) => report.add(
            FindingKind::HugeJitter,
            call.span,
            format!("this jitter adds up to {fraction} times the wait"),
            format!("did you mean `.with_jitter({fraction}%)`?"),
        ),
        (Word::AndThen, [Arg::Policy(next)]) => match Bounds::of(inner).least {
            least if least < asks => {
                check_branches(next, if asks == ENDLESS { asks } else { asks - least }, report);
            }
            // With no retries at all, the policy is switched off on purpose.
            _ if asks == 0 || report.has_any_within(inner.span) => {}
            ENDLESS => report.add(
                FindingKind::Unreachable,
                next.span,
                "this branch cannot be reached: the policy before it never gives up",
                "limit the first one: `….max_retries(3).and_then(…)`",
            ),
            _ => report.add(
                FindingKind::Unreachable,
                next.span,
                "this branch cannot be reached: the policy before it uses up every retry",
                "raise the outer `max_retries`, or lower the first policy's",
            ),
        },
        (_, [Arg::Policy(other)]) => check_branches(other, asks, report),
        _ => {}
    }
    check_branches(inner, asks, report);
}

fn check_time_limit(inner: Bounds, limit: Nanos, what: &str, span: Span, report: &mut Diagnostics) {
    let reason = match limit {
        _ if inner.most == 0 => return,
        0 => "it is zero".into(),
        _ if inner.shortest > limit => {
            format!("it is {}, and the shortest wait is {}", wait(limit), wait(inner.shortest))
        }
        _ => return,
    };
    let help = "raise the limit or shorten the waits; for no retries, write `never()`";
    report.add(FindingKind::NoTimeToRetry, span, format!("{what} allows no retry: {reason}"), help);
}

/// The growing wait that passes a year within `asks` retries, and the retry at which it does.
fn runaway(expr: &Expr, asks: Count) -> Option<(Span, Count)> {
    use Arg::{Duration, Number};
    let call = expr.call()?;
    let retry = match (call.word, &call.args[..], call.receiver.as_deref()) {
        (Word::Exponential, &[Duration(base), Number(factor)], _) => passes_a_year(base, factor)?,
        (Word::ExponentialBetween, &[Duration(base), Number(low), Number(high)], _) => {
            passes_a_year(base, low.midpoint(high))?
        }
        (Word::Fibonacci, &[Duration(first), Duration(second)], _) => {
            Count::from((0..100).find(|n| fibonacci(nanos(first), nanos(second), *n) > YEAR)? + 1)
        }
        (Word::Linear, &[Duration(first), Duration(step)], _) if !step.is_zero() => {
            let is_past = |n: &u32| linear(nanos(first), nanos(step), *n) > YEAR;
            Count::from((0..LINEAR_HORIZON).find(is_past)? + 1)
        }
        (Word::MaxRetries, &[Arg::Count(retries)], Some(inner)) => {
            return runaway(inner, asks.min(retries.into()));
        }
        (Word::MaxRetries | Word::Within | Word::TryFor | Word::MaxTotalDelay, ..)
        | (Word::Clamp | Word::MaxDelay, ..)
        | (_, _, None) => {
            return None;
        }
        (_, [Arg::Policy(right)], Some(left)) => {
            return runaway_in_pair(call.word, left, right, asks);
        }
        (Word::AndThen | Word::Union | Word::Intersect, ..) => return None,
        (_, _, Some(inner)) => return runaway(inner, asks),
    };
    (retry <= asks).then_some((call.span, retry))
}

/// The retry at which a wait that grows by `factor` passes a year.
fn passes_a_year(base: Duration, factor: f64) -> Option<Count> {
    let growth = (YEAR as f64 / nanos(base) as f64).max(1.0);
    (factor > 1.0 && !base.is_zero())
        .then(|| ((growth.ln() / factor.ln()) as Count).saturating_add(2))
}

fn runaway_in_pair(word: Word, left: &Expr, right: &Expr, asks: Count) -> Option<(Span, Count)> {
    let [by_left, by_right] = [left, right].map(|side| Bounds::of(side).most);
    if word == Word::AndThen {
        let rest = if asks == ENDLESS { asks } else { asks.saturating_sub(by_left) };
        return runaway(left, asks).or_else(|| runaway(right, rest));
    }
    if word == Word::Intersect {
        // It lasts only as long as its other side.
        let lasts = |side, most| if may_stop_early(side) { 0 } else { asks.min(most) };
        return runaway(left, lasts(right, by_right))
            .or_else(|| runaway(right, lasts(left, by_left)));
    }
    // A union takes the shorter wait for as long as both sides have one.
    match (runaway(left, asks), runaway(right, asks)) {
        (Some(found), Some(_)) => Some(found),
        (Some(found), None) => (by_right < asks.min(by_left)).then_some(found),
        (None, Some(found)) => (by_left < asks.min(by_right)).then_some(found),
        (None, None) => None,
    }
}

/// Whether a time limit, or a part that is not known, may end it before its count does.
fn may_stop_early(expr: &Expr) -> bool {
    let bounds = Bounds::of(expr);
    bounds.most == ENDLESS && bounds.least != ENDLESS
}

//! One step of a policy: the meaning of every word.

use super::{Lookup, Truth};
use crate::{
    Policy, Predicate, Prop,
    model::{Combine, Modifier, Nanos, PolicyNode, fibonacci, linear},
};
use alloc::{boxed::Box, vec};

/// How far a policy has run: the counters of each node, parents first.
#[derive(Clone, Debug)]
pub(crate) enum Cursor {
    Inline([u32; INLINE]),
    Spilled(Box<[u32]>),
}

const INLINE: usize = 8;

/// A retry that the policy allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grant {
    pub wait: Nanos,
    /// The elapsed time by which the wait must end, under the granting branch's `within` and
    /// `max_total_delay`. A hint may not pass it either.
    pub limit: Option<Nanos>,
}

/// Why a policy gave up.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop<'p> {
    Exhausted,
    Filtered,
    Missing(&'p Prop),
    Mismatch(&'p Prop),
}

impl Cursor {
    #[inline]
    pub fn new(policy: &Policy) -> Self {
        match policy.counters() {
            ..=INLINE => Self::Inline([0; INLINE]),
            count => Self::Spilled(vec![0; count].into()),
        }
    }

    #[inline]
    fn counters(&mut self) -> &mut [u32] {
        match self {
            Self::Inline(counters) => counters,
            Self::Spilled(counters) => counters,
        }
    }

    /// Asks `policy` for a retry. `waited` is the sum of the waits so far, as they were really made.
    /// Without a `failure`, every filter passes.
    #[inline]
    pub fn step<'p>(
        &mut self,
        policy: &'p Policy,
        elapsed: Nanos,
        waited: Nanos,
        failure: Option<&dyn Lookup>,
        random: &mut dyn FnMut() -> f64,
    ) -> Result<Grant, Stop<'p>> {
        if policy.validate().is_err() {
            return Err(Stop::Exhausted);
        }
        let counters = self.counters();
        let mut step =
            Step { counters, elapsed, waited, failure, random, limit: None, stop: Stop::Exhausted };
        match step.ask(policy, 0) {
            Some(wait) => Ok(Grant { wait, limit: step.limit }),
            None => Err(step.stop),
        }
    }

    /// Counts `retries` that another rule made as if `policy` had made them.
    #[cfg(feature = "rules")]
    pub fn skip(&mut self, policy: &Policy, retries: u32) {
        if retries > 0 {
            skip(policy, self.counters(), retries);
        }
    }
}

/// The inputs of one step, and the outputs that would slow the recursion down as return values.
struct Step<'a, 'p> {
    counters: &'a mut [u32],
    elapsed: Nanos,
    waited: Nanos,
    failure: Option<&'a dyn Lookup>,
    random: &'a mut dyn FnMut() -> f64,
    limit: Option<Nanos>,
    stop: Stop<'p>,
}

impl<'p> Step<'_, 'p> {
    /// Inlined into each caller, so that the common words cost no call and no indirect jump.
    #[inline(always)]
    fn ask(&mut self, policy: &'p Policy, at: usize) -> Option<Nanos> {
        match *policy.node() {
            PolicyNode::Modified(ref inner, ref modifier) => self.modified(inner, modifier, at),
            PolicyNode::Exponential(base, factor) => {
                Some(scale(base, power(factor, self.count(at))))
            }
            _ => self.ask_other(policy, at),
        }
    }

    #[inline(never)]
    fn ask_other(&mut self, policy: &'p Policy, at: usize) -> Option<Nanos> {
        match *policy.node() {
            PolicyNode::Immediate => Some(0),
            PolicyNode::Never => self.give_up(Stop::Exhausted),
            PolicyNode::Periodic(wait) => Some(wait),
            PolicyNode::Fibonacci(first, second) => Some(fibonacci(first, second, self.count(at))),
            PolicyNode::Linear(first, step) => Some(linear(first, step, self.count(at))),
            PolicyNode::Waits(ref waits) => {
                waits.get(self.count(at) as usize).or_else(|| self.give_up(Stop::Exhausted))
            }
            ref node @ (PolicyNode::Decorrelated(..) | PolicyNode::ExponentialBetween(..)) => {
                from_last_wait(node, &mut self.counters[at..], (self.random)())
            }
            PolicyNode::Combined(ref left, combine, ref right) => {
                self.combine(left, combine, right, at)
            }
            PolicyNode::Modified(..) | PolicyNode::Exponential(..) => self.ask(policy, at),
        }
    }

    /// How often the node has been asked before this time.
    #[inline(always)]
    fn count(&mut self, at: usize) -> u32 {
        let asked = self.counters[at];
        self.counters[at] = asked.saturating_add(1);
        asked
    }

    fn modified(&mut self, inner: &'p Policy, modifier: &'p Modifier, at: usize) -> Option<Nanos> {
        let below = at + 1;
        match *modifier {
            Modifier::MaxRetries(most) if self.count(at) < most => self.ask(inner, below),
            Modifier::MaxRetries(_) => self.give_up(Stop::Exhausted),
            Modifier::Within(limit) => self.within(limit, false, inner, below),
            Modifier::TryFor(limit) => self.within(limit, true, inner, below),
            Modifier::Clamp(min, max) => Some(self.ask(inner, below)?.max(min).min(max)),
            Modifier::AddDelay(delay) => Some(self.ask(inner, below)?.saturating_add(delay)),
            Modifier::Jitter(fraction) => {
                let wait = self.ask(inner, below)?;
                Some(wait.saturating_add(scale(wait, (self.random)() * fraction)))
            }
            Modifier::FullJitter => {
                let wait = self.ask(inner, below)?;
                Some(scale(wait, (self.random)()).min(wait))
            }
            Modifier::OnlyWhen(ref predicate) => self.only_when(predicate, inner, below),
            Modifier::JitterBetween(low, high) => {
                let wait = self.ask_other(inner, below)?;
                Some(scale(wait, between(low, high, (self.random)())))
            }
            Modifier::AddJitter(most) => {
                let wait = self.ask_other(inner, below)?;
                Some(wait.saturating_add(scale(most, (self.random)()).min(most)))
            }
            Modifier::MaxTotalDelay(limit) => match limit.checked_sub(self.waited) {
                Some(left) => {
                    let wait = self.ask_other(inner, below)?;
                    self.fitting(wait, left)
                }
                None => self.give_up(Stop::Exhausted),
            },
            Modifier::ExceptWhen(ref predicate) => match self.failure.map(|it| predicate.truth(it))
            {
                Some(Truth::Known(true)) => self.give_up(Stop::Filtered),
                Some(Truth::Mismatch(prop)) => self.give_up(Stop::Mismatch(prop)),
                Some(Truth::Known(false) | Truth::Unknown(_)) | None => {
                    self.ask_other(inner, below)
                }
            },
        }
    }

    #[inline(never)]
    fn only_when(
        &mut self,
        predicate: &'p Predicate,
        inner: &'p Policy,
        at: usize,
    ) -> Option<Nanos> {
        match self.failure.map_or(Truth::Known(true), |failure| predicate.truth(failure)) {
            Truth::Known(true) => self.ask(inner, at),
            Truth::Known(false) => self.give_up(Stop::Filtered),
            Truth::Unknown(prop) => self.give_up(Stop::Missing(prop)),
            Truth::Mismatch(prop) => self.give_up(Stop::Mismatch(prop)),
        }
    }

    #[inline(never)]
    fn within(
        &mut self,
        limit: Nanos,
        cuts_last_wait: bool,
        inner: &'p Policy,
        at: usize,
    ) -> Option<Nanos> {
        if self.elapsed >= limit {
            return self.give_up(Stop::Exhausted);
        }
        let (wait, left) = (self.ask(inner, at)?, limit - self.elapsed);
        self.fitting(if cuts_last_wait { wait.min(left) } else { wait }, left)
    }

    /// Grants `wait` if it is no longer than the time that is `left`.
    #[inline(always)]
    fn fitting(&mut self, wait: Nanos, left: Nanos) -> Option<Nanos> {
        if wait > left {
            return self.give_up(Stop::Exhausted);
        }
        let limit = self.elapsed.saturating_add(left);
        self.limit = Some(self.limit.map_or(limit, |inner| inner.min(limit)));
        Some(wait)
    }

    #[inline(never)]
    fn combine(
        &mut self,
        left: &'p Policy,
        combine: Combine,
        right: &'p Policy,
        at: usize,
    ) -> Option<Nanos> {
        let right_at = at + 1 + left.counters();
        let switched = self.counters[at] != 0;
        let first = if switched { Err(Stop::Exhausted) } else { self.branch(left, at + 1)? };
        let outcome = match (combine, first) {
            (Combine::AndThen, Ok(_)) => first,
            (Combine::AndThen, Err(_)) => {
                self.counters[at] = 1;
                self.branch(right, right_at)?
            }
            (Combine::Union, _) => match (first, self.branch(right, right_at)?) {
                (Ok(a), Ok(b)) => Ok(Grant {
                    wait: a.wait.min(b.wait),
                    limit: a.limit.zip(b.limit).map(|(a, b)| a.max(b)),
                }),
                (Ok(grant), _) | (_, Ok(grant)) => Ok(grant),
                (Err(Stop::Filtered), stop) | (stop, _) => stop,
            },
            (Combine::Intersect, _) => match (first, self.branch(right, right_at)?) {
                (Ok(a), Ok(b)) => Ok(Grant {
                    wait: a.wait.max(b.wait),
                    limit: a.limit.into_iter().chain(b.limit).min(),
                }),
                (Err(stop), _) | (_, Err(stop)) => Err(stop),
            },
        };
        match outcome {
            Ok(grant) => {
                self.limit = grant.limit;
                Some(grant.wait)
            }
            Err(stop) => self.give_up(stop),
        }
    }

    /// Asks one side of a pair. `None` ends the whole sequence, with no other branch taken.
    fn branch(&mut self, policy: &'p Policy, at: usize) -> Option<Result<Grant, Stop<'p>>> {
        let wait = self.ask(policy, at);
        match (wait, self.limit.take(), self.stop) {
            (Some(wait), limit, _) => Some(Ok(Grant { wait, limit })),
            (None, _, Stop::Missing(_) | Stop::Mismatch(_)) => None,
            (None, _, stop) => Some(Err(stop)),
        }
    }

    fn give_up(&mut self, stop: Stop<'p>) -> Option<Nanos> {
        self.stop = stop;
        None
    }
}

/// The next wait of a word that draws it from the last one. The first two of `counters` keep the
/// halves of that, and are zero at the start.
fn from_last_wait(node: &PolicyNode, counters: &mut [u32], random: f64) -> Option<Nanos> {
    let [high_half, low_half] = counters.first_chunk_mut()?;
    let last = Nanos::from(*high_half) << 32 | Nanos::from(*low_half);
    let wait = match *node {
        PolicyNode::Decorrelated(base, cap, factor) => {
            let longest = scale(last.max(base), factor);
            base.saturating_add(scale(longest.saturating_sub(base), random)).min(cap)
        }
        PolicyNode::ExponentialBetween(base, ..) if last == 0 => base,
        PolicyNode::ExponentialBetween(_, low, high) => {
            scale(last, between(low, high, random)).max(1)
        }
        _ => return None,
    };
    (*high_half, *low_half) = ((wait >> 32) as u32, wait as u32);
    Some(wait)
}

fn between(low: f64, high: f64, random: f64) -> f64 {
    low + random * (high - low)
}

/// The product, to the nearest nanosecond. It saturates, and zero times infinity is zero.
#[inline]
fn scale(wait: Nanos, factor: f64) -> Nanos {
    (wait as f64 * factor + 0.5) as Nanos
}

/// `powi`, which `core` does not have.
#[inline]
fn power(mut factor: f64, mut exponent: u32) -> f64 {
    let mut result = 1.0;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result *= factor;
        }
        factor *= factor;
        exponent >>= 1;
    }
    result
}

/// Advances the counters by `asks` steps in which filters and time limits pass, and returns how
/// many of them the policy would have allowed.
#[cfg(feature = "rules")]
fn skip(policy: &Policy, counters: &mut [u32], asks: u32) -> u32 {
    if let node @ (PolicyNode::Decorrelated(..) | PolicyNode::ExponentialBetween(..)) =
        policy.node()
    {
        // Middling draws, and enough of them for a wait that grows by 5% to reach any cap.
        (0..asks.min(1000)).for_each(|_| _ = from_last_wait(node, counters, 0.5));
        return asks;
    }
    let Some((own, below)) = counters.split_first_mut() else { return 0 };
    match policy.node() {
        PolicyNode::Never => 0,
        PolicyNode::Waits(waits) => {
            let passed = asks.min((waits.count() as u32).saturating_sub(*own));
            *own += passed;
            passed
        }
        PolicyNode::Modified(inner, Modifier::MaxRetries(most)) => {
            let passed = asks.min(most.saturating_sub(*own));
            *own += passed;
            skip(inner, below, passed)
        }
        PolicyNode::Modified(inner, _) => skip(inner, below, asks),
        PolicyNode::Combined(left, combine, right) => {
            let (left_counters, right_counters) = below.split_at_mut(left.counters());
            let by_left = if *own == 0 { skip(left, left_counters, asks) } else { 0 };
            match combine {
                Combine::AndThen if by_left == asks => asks,
                Combine::AndThen => {
                    *own = 1;
                    by_left + skip(right, right_counters, asks - by_left)
                }
                Combine::Union => by_left.max(skip(right, right_counters, asks)),
                Combine::Intersect => by_left.min(skip(right, right_counters, asks)),
            }
        }
        _ => {
            *own = own.saturating_add(asks);
            asks
        }
    }
}

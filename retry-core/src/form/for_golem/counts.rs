//! A count over each `within`, since Golem's executor steps a policy with zero as the time elapsed.
//!
//! The count is found by running the policy, with the longest jitter and attempts that take no
//! time. The `within` stays, for an executor that does measure time.

use super::Refusal;
use crate::{
    Policy, Predicate,
    model::{Combine, Modifier, Nanos, PolicyNode},
    step::cursor::Cursor,
};
use std::collections::BTreeSet;

const MAX_COUNT: u32 = 1_000_000;
/// Each different filter doubles the number of runs.
const MAX_FILTERS: usize = 8;
/// The most nodes that all runs together may step, so that no rule takes long to mend.
const MAX_WORK: usize = 50_000_000;

/// Puts a part back under those words around it that lengthen, delay or end its retries.
type Surround<'a> = &'a dyn Fn(Policy) -> Policy;

pub(super) fn added(policy: &Policy) -> Result<Policy, Refusal> {
    let mut counter = Counter { work_left: MAX_WORK };
    let mut policy = policy.clone();
    // A new count in one branch can change the waits of another.
    loop {
        let counted = counter.add_counts(&policy, &|whole| whole)?;
        counted.validate().map_err(Refusal::TooLarge)?;
        if counted == policy {
            return Ok(policy);
        }
        policy = counted;
    }
}

struct Counter {
    work_left: usize,
}

impl Counter {
    fn add_counts(&mut self, part: &Policy, surround: Surround<'_>) -> Result<Policy, Refusal> {
        Ok(match part.node() {
            PolicyNode::Modified(inner, limit @ Modifier::Within(_)) => {
                let inner = self.add_counts(inner, surround)?;
                let limited = |it: &Policy| it.clone().modify(limit.clone());
                let part = limited(&inner);
                let counts = self.counts_for(&part, surround)?;
                match (counts.first(), inner.node()) {
                    // One count for both sides would hold the quick one to the slow one's retries.
                    (_, PolicyNode::Combined(left, Combine::Union, right)) if counts.len() > 1 => {
                        limited(left).union(limited(right))
                    }
                    (Some(0), _) => return Err(Refusal::NoRetryFits),
                    (Some(count), _) => part.max_retries(*count),
                    (None, _) => part,
                }
            }
            PolicyNode::Modified(inner, modifier) if part.is_timed() => self
                .add_counts(inner, &|it| surround(it.modify(modifier.clone())))?
                .modify(modifier.clone()),
            // The other side of a union can only shorten a wait, so it is left out of the runs.
            &PolicyNode::Combined(ref left, how, ref right) if part.is_timed() => {
                let left = self.add_counts(left, &|it| match how {
                    Combine::Intersect => surround(it.intersect(Policy::clone(right))),
                    Combine::AndThen | Combine::Union => surround(it),
                })?;
                let right = self.add_counts(right, &|it| match how {
                    Combine::Intersect | Combine::AndThen => {
                        surround(left.clone().combine(how, it))
                    }
                    Combine::Union => surround(it),
                })?;
                left.combine(how, right)
            }
            _ => part.clone(),
        })
    }

    /// The counts that keep `timed` to its limit, as different filters pass. Golem may need none.
    fn counts_for(
        &mut self,
        timed: &Policy,
        surround: Surround<'_>,
    ) -> Result<BTreeSet<u32>, Refusal> {
        let (whole, lead_in) = (surround(timed.clone()), surround(Policy::never()));
        let filters = different_filters(&whole)?;
        let mut counts = BTreeSet::new();
        for passing in 0..1_u32 << filters.len() {
            let passes = |filter: &Predicate| {
                filters.iter().position(|it| *it == filter).is_some_and(|at| passing >> at & 1 == 1)
            };
            let ours = self.retries(&settled(&whole, &passes, true), MAX_COUNT + 1)?;
            if ours > MAX_COUNT {
                return Err(Refusal::TooManyRetries);
            }
            if self.retries(&settled(&whole, &passes, false), ours + 1)? > ours {
                counts.insert(ours - self.retries(&settled(&lead_in, &passes, true), ours)?);
            }
        }
        Ok(counts)
    }

    /// How many retries `policy` makes, up to `most`.
    fn retries(&mut self, policy: &Policy, most: u32) -> Result<u32, Refusal> {
        let mut cursor = Cursor::new(policy);
        let mut elapsed: Nanos = 0;
        for made in 0..most {
            self.work_left =
                self.work_left.checked_sub(policy.counters()).ok_or(Refusal::TooManyCases)?;
            match cursor.step(policy, elapsed, elapsed, None, &mut || 1.0) {
                Ok(grant) => elapsed = elapsed.saturating_add(grant.wait),
                Err(_) => return Ok(made),
            }
        }
        Ok(most)
    }
}

fn different_filters(policy: &Policy) -> Result<Vec<&Predicate>, Refusal> {
    let mut filters = Vec::new();
    policy.visit_filters(&mut |filter| {
        if filters.len() <= MAX_FILTERS && !filters.contains(&filter) {
            filters.push(filter);
        }
    });
    if filters.len() > MAX_FILTERS { Err(Refusal::TooManyCases) } else { Ok(filters) }
}

/// `policy` with each filter decided. Unless it `has_clock`, only a limit of zero is ever reached.
fn settled(policy: &Policy, passes: &dyn Fn(&Predicate) -> bool, has_clock: bool) -> Policy {
    let settle = |part: &Policy| settled(part, passes, has_clock);
    match policy.node() {
        PolicyNode::Modified(_, Modifier::OnlyWhen(filter)) if !passes(filter) => Policy::never(),
        PolicyNode::Modified(inner, Modifier::Within(1..)) if !has_clock => settle(inner),
        PolicyNode::Modified(inner, modifier) => settle(inner).modify(modifier.clone()),
        PolicyNode::Combined(left, how, right) => settle(left).combine(*how, settle(right)),
        _ => policy.clone(),
    }
}

//! The words of a [`Policy`], as methods.

use super::{Combine, MAX_NODES, Modifier, Policy, PolicyNode, Predicate, WaitList, nanos};
use core::{borrow::Borrow, time::Duration};

impl Policy {
    /// Retries without waiting.
    pub const fn immediate() -> Self {
        Self::leaf(PolicyNode::Immediate)
    }

    /// Gives up at the first failure.
    pub const fn never() -> Self {
        Self::leaf(PolicyNode::Never)
    }

    /// Waits the same time after every failure.
    pub const fn periodic(wait: Duration) -> Self {
        Self::leaf(PolicyNode::Periodic(nanos(wait)))
    }

    /// Waits `base`, then `base × factor`, `base × factor²` and so on.
    pub const fn exponential(base: Duration, factor: f64) -> Self {
        Self::leaf(PolicyNode::Exponential(nanos(base), factor))
    }

    /// Waits `base`, and then each time the last wait times a random factor from `low` to `high`.
    /// Unlike jitter, each draw carries over into the later waits.
    pub const fn exponential_between(base: Duration, low: f64, high: f64) -> Self {
        Self::leaf(PolicyNode::ExponentialBetween(nanos(base), low, high))
    }

    /// Waits `first`, then `second`, then the sum of the last two waits.
    pub const fn fibonacci(first: Duration, second: Duration) -> Self {
        Self::leaf(PolicyNode::Fibonacci(nanos(first), nanos(second)))
    }

    /// Waits `first`, and `step` longer each time after that.
    pub const fn linear(first: Duration, step: Duration) -> Self {
        Self::leaf(PolicyNode::Linear(nanos(first), nanos(step)))
    }

    /// Makes these waits in turn, and then gives up. Each counts toward the limit of 4,096 nodes.
    /// In a `static`, use [`constant::waits`](super::constant::waits).
    ///
    /// ```
    /// let listed = [1, 5, 30].map(std::time::Duration::from_secs);
    /// assert!(semantic_retry::Policy::waits(listed).delays().eq(listed));
    /// ```
    pub fn waits(waits: impl IntoIterator<Item = impl Borrow<Duration>>) -> Self {
        // That many are already past the limit, so an endless iterator is refused too.
        let waits = waits.into_iter().take(MAX_NODES as usize).map(|wait| *wait.borrow());
        Self::leaf(PolicyNode::Waits(WaitList::new(waits.collect()))).built()
    }

    /// Waits a random time between `base` and three times the last wait, and at most `cap`. The
    /// first is drawn as if the last had been `base`, which must be above zero and at most `cap`.
    pub const fn decorrelated(base: Duration, cap: Duration) -> Self {
        Self::decorrelated_by(base, cap, 3.0)
    }

    /// [`decorrelated`](Self::decorrelated), up to `factor` times the last wait. That must be above 1.
    pub const fn decorrelated_by(base: Duration, cap: Duration, factor: f64) -> Self {
        Self::leaf(PolicyNode::Decorrelated(nanos(base), nanos(cap), factor))
    }

    /// Gives up once asked `retries` times: at most `retries + 1` attempts.
    pub fn max_retries(self, retries: u32) -> Self {
        self.modify(Modifier::MaxRetries(retries))
    }

    /// Gives up when `limit` has passed since the first attempt began, or when the next wait would
    /// end after it. A running attempt is never cancelled.
    ///
    /// It ends even on a clock that only waits advance: after a thousand attempts that take no time,
    /// each counts as a millisecond.
    pub fn within(self, limit: Duration) -> Self {
        self.modify(Modifier::Within(nanos(limit)))
    }

    /// [`within`](Self::within) that uses all of its time: a wait that would end after `time` is cut
    /// short, so that the last attempt starts then.
    ///
    /// ```
    /// let policy = semantic_retry::retry_policy!(periodic(2s).try_for(5s));
    /// assert!(policy.delays().map(|wait| wait.as_secs()).eq([2, 2, 1]));
    /// ```
    pub fn try_for(self, time: Duration) -> Self {
        self.modify(Modifier::TryFor(nanos(time)))
    }

    /// Gives up when the next wait would take the sum of the call's waits past `limit`. The time
    /// that attempts take does not count.
    ///
    /// The sum is of the waits that were really made, whichever branch, jitter or hint set them.
    /// Write this word last, so that it also sees the next wait at its full length.
    pub fn max_total_delay(self, limit: Duration) -> Self {
        self.modify(Modifier::MaxTotalDelay(nanos(limit)))
    }

    /// Keeps each wait between `min` and `max`.
    pub fn clamp(self, min: Duration, max: Duration) -> Self {
        self.modify(Modifier::Clamp(nanos(min), nanos(max)))
    }

    /// Keeps each wait at or below `max`.
    pub fn max_delay(self, max: Duration) -> Self {
        self.clamp(Duration::ZERO, max)
    }

    /// Adds `delay` to each wait.
    pub fn add_delay(self, delay: Duration) -> Self {
        self.modify(Modifier::AddDelay(nanos(delay)))
    }

    /// Lengthens each wait by a random share of up to `fraction`: `0.15` adds 0 to 15%.
    pub fn with_jitter(self, fraction: f64) -> Self {
        self.modify(Modifier::Jitter(fraction))
    }

    /// Replaces each wait by a random one between zero and it. This spreads clients out best.
    pub fn with_full_jitter(self) -> Self {
        self.modify(Modifier::FullJitter)
    }

    /// Multiplies each wait by a random factor from `low` to `high`: `0.8, 1.2` is 20% either way.
    pub fn with_jitter_between(self, low: f64, high: f64) -> Self {
        self.modify(Modifier::JitterBetween(low, high))
    }

    /// Adds a random time of up to `most` to each wait.
    pub fn add_jitter(self, most: Duration) -> Self {
        self.modify(Modifier::AddJitter(nanos(most)))
    }

    /// Gives up on a failure for which `predicate` is false. If it is unknown or a mismatch, the
    /// whole sequence ends, and no other branch is taken.
    pub fn only_when(self, predicate: Predicate) -> Self {
        self.filter(predicate, Modifier::OnlyWhen)
    }

    /// Gives up on a failure for which `predicate` is true, and lets it pass if that is false or
    /// unknown. A mismatch ends the whole sequence.
    pub fn except_when(self, predicate: Predicate) -> Self {
        self.filter(predicate, Modifier::ExceptWhen)
    }

    /// Switches to `next` for good the first time that this policy gives up.
    pub fn and_then(self, next: Self) -> Self {
        self.combine(Combine::AndThen, next)
    }

    /// Retries if either policy would, after the shorter wait.
    pub fn union(self, other: Self) -> Self {
        self.combine(Combine::Union, other)
    }

    /// Retries if both policies would, after the longer wait.
    pub fn intersect(self, other: Self) -> Self {
        self.combine(Combine::Intersect, other)
    }
}

//! Stepping a policy by hand, or as an iterator.

use super::cursor::Cursor;
use crate::{
    Policy,
    model::{Nanos, nanos},
};
use core::{iter::FusedIterator, time::Duration};

impl Policy {
    /// Starts the policy, for stepping by hand. An invalid policy gives up at once.
    ///
    /// ```
    /// use semantic_retry::{Properties, retry_policy};
    /// use std::time::Duration;
    ///
    /// let mut sequence = retry_policy!(periodic(1s).only_when(transient).max_retries(5)).sequence();
    /// let mut after = |status: u16| {
    ///     let failure = Properties::new().with("status-code", status);
    ///     sequence.next_delay(Duration::ZERO, &failure, || 0.5)
    /// };
    /// assert_eq!(after(503), Some(Duration::from_secs(1)));
    /// assert_eq!(after(404), None);
    /// ```
    #[inline]
    pub fn sequence(&self) -> Sequence {
        Sequence { cursor: Cursor::new(self), policy: self.clone(), waited: 0, ended: false }
    }
}

/// A policy in progress. See [`Policy::sequence`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Sequence {
    policy: Policy,
    cursor: Cursor,
    /// The sum of the waits that it has given.
    waited: Nanos,
    ended: bool,
}

impl Sequence {
    /// [`next_delay`](Self::next_delay) with every filter passing and one fixed `random`.
    #[doc(hidden)]
    pub fn next_unfiltered(&mut self, elapsed: Duration, random: f64) -> Option<Duration> {
        self.step(nanos(elapsed), None, &mut || random).map(Duration::from_nanos)
    }

    #[inline]
    pub(crate) fn step(
        &mut self,
        elapsed: Nanos,
        failure: Option<&dyn super::Lookup>,
        random: &mut dyn FnMut() -> f64,
    ) -> Option<Nanos> {
        if self.ended {
            return None;
        }
        let grant = self.cursor.step(&self.policy, elapsed, self.waited, failure, random);
        let wait = grant.ok().map(|it| it.wait);
        self.waited = self.waited.saturating_add(wait.unwrap_or(0));
        self.ended = wait.is_none();
        wait
    }
}

/// The waits of a policy. See [`Policy::delays`].
#[derive(Clone, Debug)]
#[must_use = "iterators do nothing until they are consumed"]
pub struct Delays {
    sequence: Sequence,
    stall: Stall,
    random: fastrand::Rng,
}

impl Delays {
    #[inline]
    pub(crate) fn new(policy: &Policy, seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self { sequence: policy.sequence(), stall: Stall::default(), random }
    }
}

impl Iterator for Delays {
    type Item = Duration;

    #[inline]
    fn next(&mut self) -> Option<Duration> {
        let Sequence { ref policy, waited, .. } = self.sequence;
        let elapsed = if policy.is_timed() { self.stall.correct(waited) } else { 0 };
        self.sequence.step(elapsed, None, &mut || self.random.f64()).map(Duration::from_nanos)
    }
}

impl FusedIterator for Delays {}

/// Lets `immediate().within(1s)` end on a clock that only waits advance.
///
/// The first thousand steps that take no time are free, so that ordinary policies keep their exact
/// timing. Each one after that counts as a millisecond.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stall {
    last: Nanos,
    steps: u64,
}

impl Stall {
    pub fn correct(&mut self, elapsed: Nanos) -> Nanos {
        self.steps += u64::from(elapsed == self.last);
        self.last = elapsed;
        elapsed.saturating_add(self.steps.saturating_sub(1000).saturating_mul(1_000_000))
    }
}

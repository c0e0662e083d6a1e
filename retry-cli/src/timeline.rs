//! The range of each of a policy's waits, found by stepping it.

use semantic_retry_core::{Policy, Sequence, model::Modifier};
use std::time::Duration;

/// Stepping stops here.
pub const MAX_RETRIES: usize = 10_000;
/// How many amounts of jitter are tried under a time limit, besides none.
const SAMPLES: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub shortest: Duration,
    pub longest: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct TimedRetry {
    pub wait: Range,
    /// This wait and all before it.
    pub total: Range,
}

/// Every retry that can happen, when every filter passes and attempts take no time.
#[derive(Debug)]
pub struct Timeline {
    pub retries: Vec<TimedRetry>,
    /// There are more than [`MAX_RETRIES`].
    pub is_cut_short: bool,
    /// Jitter decides when a time limit is met, so the ranges come from samples.
    pub is_sampled: bool,
}

impl Timeline {
    pub fn of(policy: &Policy) -> Self {
        let mut timeline = Self { retries: Vec::new(), is_cut_short: false, is_sampled: false };
        // Waits grow with the random draw, so the two ends bound them.
        timeline.add_run(policy, 0.0);
        timeline.add_run(policy, 1.0);
        let varies = |retry: &TimedRetry| retry.wait.shortest != retry.wait.longest;
        let mut has_time_limit = policy.is_timed();
        policy
            .visit_modifiers(&mut |it| has_time_limit |= matches!(it, Modifier::MaxTotalDelay(_)));
        if has_time_limit && timeline.retries.iter().any(varies) {
            timeline.is_sampled = true;
            (1..SAMPLES).for_each(|n| timeline.add_run(policy, f64::from(n) / f64::from(SAMPLES)));
        }
        timeline
    }

    /// The longest time spent waiting.
    pub fn longest(&self) -> Duration {
        self.retries.iter().map(|retry| retry.total.longest).max().unwrap_or_default()
    }

    fn add_run(&mut self, policy: &Policy, random: f64) {
        let (mut sequence, mut total) = (policy.sequence(), Duration::ZERO);
        for index in 0.. {
            // The shortest run leaves each wait the most room under a time limit.
            let longest = (random == 0.0 && index < MAX_RETRIES)
                .then(|| longest_allowed(&mut sequence.clone(), total, 1.0));
            let Some(wait) = longest_allowed(&mut sequence, total, random) else { return };
            if index == MAX_RETRIES {
                self.is_cut_short = true;
                return;
            }
            longest.flatten().into_iter().chain([wait]).for_each(|it| self.add(index, total, it));
            total = total.saturating_add(wait);
        }
    }

    fn add(&mut self, index: usize, before: Duration, wait: Duration) {
        let total = before.saturating_add(wait);
        match self.retries.get_mut(index) {
            Some(it) => (it.wait, it.total) = (it.wait.with(wait), it.total.with(total)),
            None => {
                self.retries.push(TimedRetry { wait: Range::of(wait), total: Range::of(total) })
            }
        }
    }
}

/// Steps with `random`, or with the highest draw below it that a time limit lets through.
fn longest_allowed(sequence: &mut Sequence, elapsed: Duration, random: f64) -> Option<Duration> {
    let is_allowed = |random| sequence.clone().next_unfiltered(elapsed, random).is_some();
    let (mut allowed, mut refused) = (random, random);
    if !is_allowed(random) {
        allowed = 0.0;
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = f64::midpoint(allowed, refused);
            *(if is_allowed(middle) { &mut allowed } else { &mut refused }) = middle;
        }
    }
    sequence.next_unfiltered(elapsed, allowed)
}

impl Range {
    fn of(time: Duration) -> Self {
        Self { shortest: time, longest: time }
    }

    fn with(self, time: Duration) -> Self {
        Self { shortest: self.shortest.min(time), longest: self.longest.max(time) }
    }
}

//! What a hedge counts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a [`Hedge`](super::Hedge) has done since it was made. These count attempts, whatever the
/// calls returned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HedgeStats {
    /// Calls begun, hedged or not.
    pub calls: u64,
    /// Hedges made.
    pub issued: u64,
    /// Hedges that were due, and that a budget, a policy, a halt, a hint or a deadline stopped.
    pub suppressed: u64,
    /// Hedges whose success was the call's result.
    pub won: u64,
    /// Attempts dropped unfinished, because another had ended their group.
    pub cancelled: u64,
    /// Attempts that turned out to have finished too when another ended their group.
    pub late: u64,
}

impl HedgeStats {
    /// Hedges for each call: 0.05 is 5% more attempts.
    pub fn added_load(&self) -> f64 {
        self.issued as f64 / self.calls.max(1) as f64
    }
}

pub(super) struct Counter(AtomicU64);

impl Counter {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    #[inline]
    pub fn count(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    fn read(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub(super) struct Counters {
    pub calls: Counter,
    pub issued: Counter,
    pub suppressed: Counter,
    pub won: Counter,
    pub cancelled: Counter,
    pub late: Counter,
}

impl Counters {
    pub const fn new() -> Self {
        Self {
            calls: Counter::new(),
            issued: Counter::new(),
            suppressed: Counter::new(),
            won: Counter::new(),
            cancelled: Counter::new(),
            late: Counter::new(),
        }
    }

    pub fn read(&self) -> HedgeStats {
        HedgeStats {
            calls: self.calls.read(),
            issued: self.issued.read(),
            suppressed: self.suppressed.read(),
            won: self.won.read(),
            cancelled: self.cancelled.read(),
            late: self.late.read(),
        }
    }
}

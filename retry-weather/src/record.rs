//! What happened in a run, and when.

use std::{collections::BTreeMap, ops::AddAssign, time::Duration};

/// What happened in some stretch of time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// The calls that began.
    pub calls: u32,
    /// The requests that were sent, first attempts included.
    pub requests: u32,
    /// The calls that ended in success.
    pub succeeded: u32,
    /// The calls that gave up.
    pub failed: u32,
}

impl Counts {
    /// The calls that began, less those that ended.
    pub fn unfinished(&self) -> u32 {
        self.calls.saturating_sub(self.succeeded + self.failed)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.requests += other.requests;
        self.succeeded += other.succeeded;
        self.failed += other.failed;
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Every call ended.
    #[default]
    Finished,
    /// It reached the [horizon](crate::Conditions::horizon).
    Horizon,
    /// It took all the [work](crate::Conditions::max_polls) that it was allowed.
    TooMuchWork,
    /// Too many calls were [open at once](crate::Conditions::max_open_calls).
    TooManyCalls,
}

/// The result of a run.
#[derive(Debug, Default)]
pub struct Record {
    /// The counts of the whole run.
    pub total: Counts,
    /// The longest that a call took, among those that ended.
    pub slowest: Duration,
    /// Why it ended.
    pub ending: Ending,
    /// When it ended.
    pub length: Duration,
    /// By the start of each tick in which something happened.
    ticks: BTreeMap<Duration, Counts>,
}

impl Record {
    /// The finest step in which time is recorded.
    pub const TICK: Duration = Duration::from_millis(10);

    /// The percentage of calls that succeeded.
    pub fn success(&self) -> f64 {
        100.0 * f64::from(self.total.succeeded) / f64::from(self.total.calls)
    }

    /// The requests that were sent, for each call.
    pub fn load(&self) -> f64 {
        f64::from(self.total.requests) / f64::from(self.total.calls)
    }

    /// The counts of each `step`, a multiple of [`TICK`](Self::TICK), from the start to the end.
    ///
    /// # Panics
    ///
    /// If `step` is zero.
    pub fn over_time(&self, step: Duration) -> Vec<Counts> {
        let index = |time: Duration| (time.as_nanos() / step.as_nanos()) as usize;
        let mut steps = vec![Counts::default(); index(self.length) + 1];
        self.ticks.iter().for_each(|(&time, &counts)| steps[index(time)] += counts);
        steps
    }

    pub(crate) fn add(&mut self, now: Duration, counts: Counts) {
        let into_tick = Duration::from_nanos((now.as_nanos() % Self::TICK.as_nanos()) as u64);
        *self.ticks.entry(now - into_tick).or_default() += counts;
        self.total += counts;
        self.length = now;
    }
}

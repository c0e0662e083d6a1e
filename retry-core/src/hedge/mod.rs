//! [`Hedge`]: a second attempt beside a slow one.
//!
//! `race.rs` runs the attempts of one call, `group.rs` says when the next may start, and asks the
//! engine's decision whether it may.

mod attempts;
mod group;
mod latency;
mod race;
mod stats;

pub use stats::HedgeStats;

use crate::{
    Budget,
    model::{Nanos, nanos},
};
use latency::Latencies;
use stats::Counters;
use std::{fmt, time::Duration};

/// Starts another attempt beside one that is slow, and takes the first success.
///
/// Using a hedge is your word that the operation is a read, safe to run twice at once. Attempts run
/// inside the caller's future, so they can borrow, and the losers are dropped before the call
/// returns. Dropping asks work to stop; it does not undo it.
///
/// Keep one hedge for each dependency, in a `static` or an `Arc`: it holds that dependency's recent
/// latencies, a [`Budget`] of its own (0.1, 10) and its [counters](Self::stats), in about 4 KB.
///
/// ```
/// use semantic_retry::Hedge;
/// use std::{io, time::Duration};
///
/// static HEDGE: Hedge = Hedge::after(Duration::from_millis(20));
///
/// async fn read(millis: u64) -> io::Result<u64> {
///     tokio::time::sleep(Duration::from_millis(millis)).await;
///     Ok(millis)
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() -> io::Result<()> {
/// let mut replicas = [900, 5].into_iter().cycle();
/// assert_eq!(HEDGE.run(|| read(replicas.next().unwrap())).await?, 5);
/// assert_eq!(HEDGE.stats().won, 1);
/// # Ok(()) }
/// ```
pub struct Hedge {
    settings: HedgeConfig,
    budget: Budget,
    latencies: Latencies,
    counters: Counters,
}

#[derive(Clone, Copy, Debug)]
struct HedgeConfig {
    trigger: Trigger,
    max_hedges: u32,
    ratio: f64,
    burst: u32,
}

#[derive(Clone, Copy, Debug)]
enum Trigger {
    After(Duration),
    Percentile(f64),
}

impl Hedge {
    /// Hedges an attempt that has run longer than `percentile` of the last 1,000 calls, and at least
    /// 1 ms. No attempt counts as slow until 100 calls have been measured.
    ///
    /// # Panics
    ///
    /// Unless `percentile` is from 1 to 100. In a `static`, that is a compile error.
    #[must_use]
    #[track_caller]
    pub const fn at_percentile(percentile: f64) -> Self {
        assert!(is_percentile(percentile), "a hedge's percentile is from 1 to 100, such as 95.0");
        Self::on(Trigger::Percentile(percentile))
    }

    /// [`at_percentile`](Self::at_percentile) for a value that may be bad: `None` unless it is from
    /// 1 to 100.
    #[must_use]
    pub const fn try_at_percentile(percentile: f64) -> Option<Self> {
        if is_percentile(percentile) { Some(Self::at_percentile(percentile)) } else { None }
    }

    /// Hedges an attempt that has run for `delay`.
    #[must_use]
    pub const fn after(delay: Duration) -> Self {
        Self::on(Trigger::After(delay))
    }

    /// Allows a call this many hedges, each one delay after the last. The default is one.
    #[must_use]
    pub const fn max_hedges(mut self, most: u32) -> Self {
        self.settings.max_hedges = most;
        self
    }

    /// Replaces the hedge's own budget with `Budget::new(ratio, burst)`.
    #[must_use]
    pub const fn budget(mut self, ratio: f64, burst: u32) -> Self {
        (self.settings.ratio, self.settings.burst) = (ratio, burst);
        self.budget = Budget::new(ratio, burst);
        self
    }

    /// A hedge with these settings for another dependency: nothing measured, nothing counted, and a
    /// full budget.
    #[must_use]
    pub const fn fresh(&self) -> Self {
        Self::with(self.settings)
    }

    /// How long an attempt may now run before it is hedged. `None` until enough calls have been
    /// measured.
    pub fn delay(&self) -> Option<Duration> {
        self.delay_nanos().map(Duration::from_nanos)
    }

    /// What this hedge has done so far.
    pub fn stats(&self) -> HedgeStats {
        self.counters.read()
    }

    const fn on(trigger: Trigger) -> Self {
        Self::with(HedgeConfig { trigger, max_hedges: 1, ratio: 0.1, burst: 10 })
    }

    const fn with(settings: HedgeConfig) -> Self {
        Self {
            settings,
            budget: Budget::new(settings.ratio, settings.burst),
            latencies: Latencies::new(),
            counters: Counters::new(),
        }
    }

    #[inline]
    fn delay_nanos(&self) -> Option<Nanos> {
        match self.settings.trigger {
            Trigger::After(delay) => Some(nanos(delay)),
            Trigger::Percentile(_) => self.latencies.percentile(),
        }
    }
}

/// A fraction such as 0.95 is refused, since it would hedge nearly every call.
const fn is_percentile(value: f64) -> bool {
    value >= 1.0 && value <= 100.0
}

impl fmt::Debug for Hedge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hedge")
            .field("trigger", &self.settings.trigger)
            .field("delay", &self.delay())
            .field("max_hedges", &self.settings.max_hedges)
            .field("budget", &self.budget)
            .field("stats", &self.stats())
            .finish()
    }
}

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
///
/// # What each outcome does
///
/// | An attempt ends with | Then |
/// |---|---|
/// | a success | it wins |
/// | a success that `.accept(f)` refuses, such as a stale replica's | as a transient failure, whose error is `NotReady` |
/// | a transient failure | the others run on, and the next hedge starts at once |
/// | a transient failure with a hint | the others run on, and no attempt starts until the hint has passed. A hint past the call's limits, 60 s by default, stops all further attempts |
/// | any other failure | the others are dropped, and it is the result |
///
/// If every attempt fails, the last error is the result. A failure is transient if the `transient`
/// predicate holds for it, and `.when(f)` judges error types without `Classify`.
///
/// # With retries
///
/// ```
/// use semantic_retry::{Hedge, retry, retry_policy};
/// use std::{io, time::Duration};
///
/// static CATALOGUE: Hedge = Hedge::after(Duration::from_millis(30));
///
/// async fn price(id: &str) -> io::Result<u32> {
///     retry_policy!(exponential(50ms).with_full_jitter().only_when(transient).max_retries(3))
///         .schedule()
///         .hedged(&CATALOGUE)
///         .deadline(Duration::from_secs(2))
///         .retry_async(|| read_price(id))
///         .await
/// }
///
/// #[retry(policy = "exponential(50ms).only_when(transient).max_retries(3)", rerun, hedged = CATALOGUE)]
/// async fn total(id: &str, count: u32) -> io::Result<u32> {
///     Ok(read_price(id).await? * count)
/// }
/// # async fn read_price(_: &str) -> io::Result<u32> { Ok(3) }
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// #     assert_eq!((price("tea").await.unwrap(), total("tea", 2).await.unwrap()), (3, 6));
/// # }
/// ```
///
/// - A hedge counts as a retry, so these calls make at most four attempts. It is made only where a
///   retry would be: a halt, a hint, `within`, a deadline or an empty budget stops it. With
///   `with_budget`, it costs a token there too.
/// - Filters judge a failure as usual, and let a slow attempt pass. A halt or a rule sees a slow
///   attempt as a failure whose `error-type` is `transient`.
/// - Once no attempt is left running, the policy decides on a retry. The cap on hedges is for the
///   whole call.
/// - `deadline` is for all the attempts, `timeout` for each, and `until` does the work of `accept`.
/// - A hedge that follows a failure is an event: a retry with no wait. One beside a slow attempt is
///   only counted.
/// - Blocking code cannot be hedged, and attempts share a function's arguments, so `&mut` ones are
///   refused. Both are compile errors.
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
    /// The percentile is worked out every 100 calls. A call is measured from its first attempt's
    /// start, whichever attempt answers. When every call turns slow, the budget holds the added
    /// load to its ratio while the percentile catches up.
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

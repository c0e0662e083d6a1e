//! A percentile of recent latencies, without a lock.

use crate::model::Nanos;
use std::sync::{
    OnceLock,
    atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};

const WINDOW: usize = 1000;
/// The samples before the first percentile, and between one and the next.
const PERIOD: u64 = 100;
/// The least delay, which is one tick of Tokio's timers. Where most calls are answered from a cache,
/// a shorter one would hedge every other call as soon as it began.
const FLOOR: u32 = 1000;
/// Marks a slot, or the percentile, that has no value yet.
const EMPTY: u32 = 0;

/// The last [`WINDOW`] latencies in microseconds. A window of calls and not of time, so that a quiet
/// dependency keeps its percentile.
pub(super) struct Latencies {
    ring: OnceLock<Box<[AtomicU32; WINDOW]>>,
    recorded: AtomicU64,
    percentile: AtomicU32,
}

impl Latencies {
    pub const fn new() -> Self {
        Self {
            ring: OnceLock::new(),
            recorded: AtomicU64::new(0),
            percentile: AtomicU32::new(EMPTY),
        }
    }

    #[inline]
    pub fn percentile(&self) -> Option<Nanos> {
        let micros = self.percentile.load(Relaxed);
        (micros != EMPTY).then(|| Nanos::from(micros) * 1000)
    }

    #[inline]
    pub fn record(&self, latency: Nanos, percentile: f64) {
        let ring = self.ring.get_or_init(|| Box::new([const { AtomicU32::new(EMPTY) }; WINDOW]));
        let micros = u32::try_from(latency.div_ceil(1000)).unwrap_or(u32::MAX).max(FLOOR);
        let recorded = self.recorded.fetch_add(1, Relaxed) + 1;
        ring[(recorded % WINDOW as u64) as usize].store(micros, Relaxed);
        if recorded.is_multiple_of(PERIOD) {
            self.percentile.store(nearest_rank(ring, percentile), Relaxed);
        }
    }
}

/// The caller has stored a sample, so there is one.
#[cold]
fn nearest_rank(ring: &[AtomicU32; WINDOW], percentile: f64) -> u32 {
    let mut samples = ring.each_ref().map(|sample| sample.load(Relaxed));
    let empty = samples.iter().filter(|sample| **sample == EMPTY).count();
    let rank = ((WINDOW - empty) as f64 * percentile / 100.0).ceil() as usize;
    *samples.select_nth_unstable(empty + rank - 1).1
}

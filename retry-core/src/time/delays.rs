//! `Policy::delays`. It is not beside the stepper, since its jitter needs the clock's randomness.

use super::seed;
use crate::{model::Policy, step::Delays};

impl Policy {
    /// The waits as an iterator, which backon and tokio-retry accept as a strategy.
    ///
    /// Filters pass, and the elapsed time is the sum of the waits.
    ///
    /// ```
    /// let policy = semantic_retry::retry_policy!(exponential(1s).within(5s));
    /// assert!(policy.delays().map(|wait| wait.as_secs()).eq([1, 2]));
    /// ```
    #[inline]
    pub fn delays(&self) -> Delays {
        Delays::new(self, if self.has_jitter() { seed() } else { 0 })
    }
}

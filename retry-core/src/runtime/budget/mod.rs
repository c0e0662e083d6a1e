//! A cap on retries as a share of calls.

mod balance;

use balance::TOKEN;
use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// Limits retries to a share of calls, so that an outage does not multiply the load.
///
/// A budget starts with `burst` tokens and never holds more. Each call earns `ratio` of a token.
/// Each retry or hedge costs a whole one, or is not made. It can be a `static`, and is shared
/// between threads without a lock. Since each process keeps its ratio, a fleet does too.
///
/// ```
/// use semantic_retry::{Budget, retry_policy};
///
/// static BUDGET: Budget = Budget::new(0.1, 2);
///
/// let schedule = retry_policy!(immediate().max_retries(100)).schedule().with_budget(&BUDGET);
/// let mut attempts = 0;
/// let _: Result<(), ()> = schedule.retry(|| {
///     attempts += 1;
///     Err(())
/// });
/// assert_eq!(attempts, 3);
/// ```
pub struct Budget {
    balance: AtomicU64,
    income: u64,
    capacity: u64,
}

impl Budget {
    /// A full budget. A `ratio` that is negative or not a number earns nothing.
    pub const fn new(ratio: f64, burst: u32) -> Self {
        let capacity = burst as u64 * TOKEN;
        Self {
            balance: AtomicU64::new(capacity),
            income: (ratio * TOKEN as f64 + 0.5) as u64,
            capacity,
        }
    }

    /// The retries that it could pay for now.
    pub fn available(&self) -> u32 {
        (self.balance.load(Relaxed) / TOKEN) as u32
    }

    /// Credits one call.
    #[doc(hidden)]
    #[inline]
    pub fn earn(&self) {
        balance::earn(&self.balance, self.income, self.capacity);
    }

    /// Takes a token, if there is one.
    #[doc(hidden)]
    pub fn try_spend(&self) -> bool {
        balance::try_spend(&self.balance)
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget")
            .field("ratio", &(self.income as f64 / TOKEN as f64))
            .field("burst", &(self.capacity / TOKEN))
            .field("available", &self.available())
            .finish()
    }
}

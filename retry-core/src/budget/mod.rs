//! Limits on the retries of many calls together.

mod adaptive;

use crate::{lock::lock, time::Moment};
use adaptive::Health;
use std::{
    fmt,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// Tokens are counted in millionths.
const TOKEN: u64 = 1_000_000;

/// Limits the retries of many calls together, so that an outage does not multiply the load.
///
/// [`adaptive`](Self::adaptive) holds back only retries that do not work, and [`new`](Self::new) is
/// a hard cap. Either can be a `static`, and is shared between threads.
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
    /// Only an adaptive budget has it.
    health: Option<Mutex<Health>>,
}

/// How an adaptive budget let a retry go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fare {
    Free,
    Paid,
}

impl Budget {
    /// A hard cap. It starts with `burst` tokens and never holds more. Each call earns `ratio` of
    /// a token, and each retry or hedge costs a whole one, or the call gives up at once.
    ///
    /// Time earns nothing, so `n` calls make at most `ratio × n + burst` retries. Since each
    /// process keeps its ratio, a fleet does too.
    ///
    /// A `ratio` that is negative or not a number earns nothing.
    pub const fn new(ratio: f64, burst: u32) -> Self {
        let capacity = burst as u64 * TOKEN;
        Self {
            balance: AtomicU64::new(capacity),
            income: (ratio * TOKEN as f64 + 0.5) as u64,
            capacity,
            health: None,
        }
    }

    /// A budget that holds back retries that do not work, and costs a call nothing when they do.
    /// The adapters have one for each destination.
    ///
    /// It holds 100 tokens, and earns 0.1 a call and 10 a second. A retry that succeeds gets its
    /// token back, and while others' retries are succeeding, a retry is free. One that is neither
    /// free nor paid for is skipped: it counts against the policy, and the call waits for its next.
    ///
    /// - A retry works if it succeeds, or draws an answer such as a 404. A score from 0 to 16 gains
    ///   1 for a retry that works, and loses 2 for one that fails.
    /// - A retry is free if one has worked since this call failed, and the score is at least 8. A
    ///   lone success, while the score is 0, does not get its token back.
    /// - While more than half of the tokens are left, a retry is paid for at once. Otherwise it is
    ///   judged when its wait is over, and the call keeps its last failure through the wait.
    /// - After a skipped retry, the call waits under the same hint, and for at least 100 ms.
    /// - A last retry that is skipped is offered once more, after twice the time that the last
    ///   attempt took, since by then the retries that were paid for have shown whether the server
    ///   is back. That is never longer than the last wait, and never past `within` or a deadline.
    /// - Polls, and conflicts between transactions, are free: they come from a healthy server.
    ///
    /// ```
    /// use semantic_retry::{Budget, retry_policy, testing::VirtualClock};
    ///
    /// static BUDGET: Budget = Budget::adaptive();
    ///
    /// // Every call fails once. A hard cap of 100 tokens would soon let none of them retry.
    /// let schedule = retry_policy!(immediate().max_retries(1)).schedule().with_budget(&BUDGET);
    /// for _ in 0..1000 {
    ///     let mut answers = [Err("busy"), Ok(())].into_iter();
    ///     VirtualClock::new().run(|| schedule.retry(|| answers.next().unwrap()))?;
    /// }
    /// # Ok::<(), &str>(())
    /// ```
    pub const fn adaptive() -> Self {
        let Self { balance, income, capacity, .. } = Self::new(0.1, 100);
        Self { balance, income, capacity, health: Some(Mutex::new(Health::NEW)) }
    }

    /// The retries that it could pay for now.
    pub fn available(&self) -> u32 {
        (self.balance.load(Relaxed) / TOKEN) as u32
    }

    /// Credits one call.
    #[inline]
    pub(crate) fn earn(&self) {
        self.deposit(self.income);
    }

    /// A full budget is only read, so healthy traffic does not contend for it.
    #[inline]
    fn deposit(&self, amount: u64) {
        let _ = self.balance.fetch_update(Relaxed, Relaxed, |balance| {
            (balance < self.capacity).then(|| balance.saturating_add(amount).min(self.capacity))
        });
    }

    /// Checks for a token and takes it, in one step.
    pub(crate) fn try_spend(&self) -> bool {
        self.balance.fetch_update(Relaxed, Relaxed, |balance| balance.checked_sub(TOKEN)).is_ok()
    }

    #[inline]
    pub(crate) fn is_adaptive(&self) -> bool {
        self.health.is_some()
    }

    /// Pays for a retry before its wait, if tokens are plentiful, so that the call need not keep its
    /// failure. Otherwise this gives the number of retries that have succeeded so far.
    pub(crate) fn prepay(&self, now: Moment) -> Result<(), u64> {
        let Some(mut health) = self.health.as_ref().map(lock) else { return Ok(()) };
        self.deposit(health.income(now));
        let is_paid = self.balance.load(Relaxed) > self.capacity / 2 && self.try_spend();
        if is_paid { Ok(()) } else { Err(health.successes) }
    }

    /// Lets a retry whose wait is over go, or skips it.
    pub(crate) fn admit(&self, successes_at_failure: u64, now: Moment) -> Option<Fare> {
        let mut health = lock(self.health.as_ref()?);
        self.deposit(health.income(now));
        if health.is_working(successes_at_failure) {
            return Some(Fare::Free);
        }
        self.try_spend().then_some(Fare::Paid)
    }

    /// Learns how a retry that it admitted went.
    pub(crate) fn record(&self, fare: Fare, has_worked: bool) {
        let is_refunded = self.health.as_ref().is_some_and(|it| lock(it).record(has_worked));
        if is_refunded && fare == Fare::Paid {
            self.deposit(TOKEN);
        }
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget")
            .field("adaptive", &self.is_adaptive())
            .field("ratio", &(self.income as f64 / TOKEN as f64))
            .field("burst", &(self.capacity / TOKEN))
            .field("available", &self.available())
            .finish()
    }
}

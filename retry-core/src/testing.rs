//! Test retrying code without waiting.

use crate::{
    lock::lock,
    model::{Nanos, nanos},
    time::{self, Clock, Timer},
};
use std::{
    collections::BTreeMap,
    fmt,
    future::{Future, poll_fn},
    mem,
    pin::{Pin, pin},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Context, Poll, Wake, Waker},
    time::Duration,
};

/// A clock on which waits take no real time, and jitter is seeded.
///
/// It governs every schedule, operation and annotated function inside [`run`](Self::run) or
/// [`run_async`](Self::run_async), and nothing else, so tests can run side by side. Clones share
/// one clock.
///
/// ```
/// use semantic_retry::{retry, testing::VirtualClock};
/// use std::time::Duration;
///
/// #[retry(policy = "exponential(1m).max_retries(3)", rerun)]
/// fn doomed() -> Result<(), String> {
///     Err("down".into())
/// }
///
/// let clock = VirtualClock::new();
/// assert!(clock.run(doomed).is_err());
/// assert_eq!(clock.sleeps(), [60, 120, 240].map(Duration::from_secs));
/// ```
#[derive(Clone)]
pub struct VirtualClock(Arc<Mutex<VirtualTime>>);

struct VirtualTime {
    now: Nanos,
    sleeps: Vec<Duration>,
    random: fastrand::Rng,
    /// Keyed by when each ends, then by the order in which they were made.
    timers: BTreeMap<(Nanos, u64), Waker>,
    timers_made: u64,
    /// The `run_async` calls in progress. They move the clock when their future is idle.
    drivers: Vec<Arc<Driver>>,
}

impl VirtualClock {
    /// A clock at zero, whose jitter is the same in every run.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// A clock at zero, whose jitter follows `seed`.
    pub fn with_seed(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(VirtualTime {
            now: 0,
            sleeps: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
            timers: BTreeMap::new(),
            timers_made: 0,
            drivers: Vec::new(),
        })))
    }

    /// Runs blocking code on this clock.
    pub fn run<R>(&self, code: impl FnOnce() -> R) -> R {
        time::enter(Some(Arc::new(self.clone())), code)
    }

    /// Runs a future on this clock, under any executor.
    ///
    /// Whenever the future is idle, the clock jumps to its next timer. Waiting for real I/O counts
    /// as idle, so a `timeout` around it fires at once.
    pub async fn run_async<F: Future>(&self, future: F) -> F::Output {
        let mut future = pin!(future);
        let driver = Driving::start(self);
        let waker = Waker::from(Arc::clone(&driver.driver));
        let mut was_idle = false;
        poll_fn(|cx| {
            lock(&driver.driver.task).clone_from(cx.waker());
            // The second look lets the executor deliver wake-ups that it had put off.
            if !driver.driver.woken.swap(false, SeqCst) && was_idle {
                self.jump_to_next_timer();
                driver.driver.woken.store(false, SeqCst);
            }
            let poll = self.run(|| future.as_mut().poll(&mut Context::from_waker(&waker)));
            was_idle = poll.is_pending() && !lock(&self.0).timers.is_empty();
            if was_idle {
                cx.waker().wake_by_ref();
            }
            poll
        })
        .await
    }

    /// Every wait before a retry so far, in order.
    pub fn sleeps(&self) -> Vec<Duration> {
        lock(&self.0).sleeps.clone()
    }

    /// The time on the clock.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(lock(&self.0).now)
    }

    /// Moves the clock on, as a slow blocking attempt would.
    pub fn advance(&self, duration: Duration) {
        let mut state = lock(&self.0);
        state.now = state.now.saturating_add(nanos(duration));
        let first_later = (state.now, u64::MAX);
        let later = state.timers.split_off(&first_later);
        let due = mem::replace(&mut state.timers, later);
        drop(state);
        due.into_values().for_each(Waker::wake);
    }

    /// Ends after `duration` on this clock, as a slow async attempt would. It is not listed in
    /// [`sleeps`](Self::sleeps).
    pub fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + Sync + use<> {
        let mut state = lock(&self.0);
        state.timers_made += 1;
        Sleep {
            clock: self.clone(),
            key: (state.now.saturating_add(nanos(duration)), state.timers_made),
        }
    }

    fn jump_to_next_timer(&self) {
        let state = lock(&self.0);
        let gap = state.timers.first_key_value().map(|((end, _), _)| end - state.now);
        drop(state);
        self.advance(Duration::from_nanos(gap.unwrap_or(0)));
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> Duration {
        self.elapsed()
    }

    fn sleep(&self, time: Duration) {
        self.advance(time);
    }

    fn timer(&self, time: Duration) -> Timer {
        Box::pin(VirtualClock::sleep(self, time))
    }

    fn random(&self) -> u64 {
        lock(&self.0).random.u64(..)
    }

    fn before_retry(&self, wait: Duration) {
        lock(&self.0).sleeps.push(wait);
    }
}

impl Default for VirtualClock {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for VirtualClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VirtualClock").field("elapsed", &self.elapsed()).finish_non_exhaustive()
    }
}

/// The waker that `run_async` lends its future, to learn whether it is idle.
struct Driver {
    woken: AtomicBool,
    task: Mutex<Waker>,
}

impl Driver {
    fn wake_task(&self) {
        let task = lock(&self.task).clone();
        task.wake();
    }
}

impl Wake for Driver {
    fn wake(self: Arc<Self>) {
        self.woken.store(true, SeqCst);
        self.wake_task();
    }
}

struct Driving<'a> {
    clock: &'a VirtualClock,
    driver: Arc<Driver>,
}

impl<'a> Driving<'a> {
    fn start(clock: &'a VirtualClock) -> Self {
        let task = Mutex::new(Waker::noop().clone());
        let driver = Arc::new(Driver { woken: AtomicBool::new(false), task });
        lock(&clock.0).drivers.push(Arc::clone(&driver));
        Self { clock, driver }
    }
}

impl Drop for Driving<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.clock.0);
        state.drivers.retain(|driver| !Arc::ptr_eq(driver, &self.driver));
        // Timers of spawned tasks that outlive us must now move the clock themselves.
        let orphans: Vec<_> = state.timers.values().cloned().collect();
        drop(state);
        orphans.into_iter().for_each(Waker::wake);
    }
}

struct Sleep {
    clock: VirtualClock,
    key: (Nanos, u64),
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let mut state = lock(&self.clock.0);
        if state.now >= self.key.0 {
            return Poll::Ready(());
        }
        let polled_before = state.timers.insert(self.key, cx.waker().clone()).is_some();
        let driver = state.drivers.first().cloned();
        drop(state);
        match driver {
            // It may belong to another task, and be parked.
            Some(driver) => driver.wake_task(),
            // Inside `run`, around a `block_on`.
            None if polled_before => {
                self.clock.jump_to_next_timer();
                cx.waker().wake_by_ref();
            }
            None => cx.waker().wake_by_ref(),
        }
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        // Dropping a waker can drop a task, so it waits until the lock is free.
        let _waker = lock(&self.clock.0).timers.remove(&self.key);
    }
}

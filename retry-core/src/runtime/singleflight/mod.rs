//! [`Singleflight`]: callers of one key share one call.

mod flights;

use super::{context::layers::Deadline, lock};
use crate::TimedOut;
use flights::{Flights, Ticket};
use std::{
    fmt,
    future::poll_fn,
    hash::{BuildHasher, Hash, RandomState},
    mem,
    pin::pin,
    sync::{Arc, Mutex, OnceLock},
    task::{Poll, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

const SHARDS: usize = 16;

/// Lets the callers of one key share one call in flight, in one process.
///
/// The first caller leads: it runs its own operation. Those who come before it ends wait, and get a
/// clone of its result, be that an `Ok` or an `Err`. If the leader is cancelled or panics, exactly
/// one of them takes over with its own operation. Nothing is cached: the next caller starts afresh.
///
/// Blocking and async callers can share a flight. The key must hold all that the result depends on,
/// the caller's identity included. An operation that asks for its own key waits for ever.
///
/// ```
/// use semantic_retry::Singleflight;
/// use std::time::Duration;
///
/// static PRICES: Singleflight<&str, u32> = Singleflight::new();
///
/// async fn look_up(price: u32) -> u32 {
///     tokio::time::sleep(Duration::from_millis(5)).await;
///     price
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let first = PRICES.run_async("tea", || look_up(3));
/// let second = PRICES.run_async("tea", || look_up(4));
/// assert_eq!(tokio::join!(first, second), (3, 3));
/// # }
/// ```
pub struct Singleflight<K, V> {
    hasher: OnceLock<RandomState>,
    shards: [Shard<K, V>; SHARDS],
}

/// A cache line to itself, so that threads with different keys seldom meet.
#[repr(align(64))]
struct Shard<K, V>(Mutex<Flights<K, V>>);

impl<K, V> Singleflight<K, V> {
    /// No call in flight.
    #[must_use]
    pub const fn new() -> Self {
        let shards = [const { Shard(Mutex::new(Flights::new())) }; SHARDS];
        Self { hasher: OnceLock::new(), shards }
    }

    /// The number of keys that have a call in flight.
    pub fn in_flight(&self) -> usize {
        self.shards.iter().map(|shard| lock(&shard.0).len()).sum()
    }
}

impl<K: Hash + Eq, V: Clone> Singleflight<K, V> {
    /// Runs `operation`, or blocks for the result of the call that is in flight for `key`.
    #[inline]
    pub fn run(&self, key: K, operation: impl FnOnce() -> V) -> V {
        self.run_until(key, None, operation).expect("only a deadline ends the wait")
    }

    /// [`run`](Self::run) for a caller that waits at most `limit` for another's call. Its own
    /// `operation`, once started, cannot be cancelled.
    ///
    /// # Errors
    ///
    /// [`TimedOut`] if the limit passes first. The flight goes on for the others.
    pub fn run_within(
        &self,
        key: K,
        limit: Duration,
        operation: impl FnOnce() -> V,
    ) -> Result<V, TimedOut> {
        self.run_until(key, Instant::now().checked_add(limit), operation)
    }

    /// [`run`](Self::run) for async code, on any executor.
    ///
    /// The operation runs inside the leader's future, so it can borrow. Dropping a caller's future,
    /// as a timeout around it does, takes that caller alone out of the flight.
    pub async fn run_async<F: Future<Output = V>>(
        &self,
        key: K,
        operation: impl FnOnce() -> F,
    ) -> V {
        let mut key = Some(key);
        let join =
            poll_fn(|cx| key.take().map_or(Poll::Pending, |key| self.join(key, cx.waker()).into()));
        let mut ticket = join.await;
        // `join` has left the waker, so the first look would only take the lock again.
        let mut has_just_joined = true;
        let wait = poll_fn(|cx| match mem::take(&mut has_just_joined) && !ticket.leads() {
            true => Poll::Pending,
            false => ticket.poll_result(cx.waker()),
        });
        if let Some(shared) = wait.await {
            return shared;
        }
        // The leader's deadline must end the leader alone, and not the retries that others await.
        let mut shared_call = pin!(operation());
        let value = poll_fn(|cx| {
            let _lifted = Deadline::lift();
            shared_call.as_mut().poll(cx)
        })
        .await;
        ticket.land(&value);
        value
    }

    #[inline]
    fn run_until(
        &self,
        key: K,
        deadline: Option<Instant>,
        operation: impl FnOnce() -> V,
    ) -> Result<V, TimedOut> {
        let mut ticket = self.join(key, Waker::noop());
        let shared = if ticket.leads() {
            None
        } else {
            park_until(deadline, |waker| ticket.poll_result(waker))?
        };
        Ok(shared.unwrap_or_else(|| {
            let value = operation();
            ticket.land(&value);
            value
        }))
    }

    #[inline]
    fn join(&self, key: K, waker: &Waker) -> Ticket<'_, K, V> {
        let hash = self.hasher.get_or_init(RandomState::new).hash_one(&key);
        Ticket::join(&self.shards[hash as usize % SHARDS].0, hash, key, waker)
    }
}

/// Blocks the thread until `poll` is ready.
fn park_until<T>(
    deadline: Option<Instant>,
    mut poll: impl FnMut(&Waker) -> Poll<T>,
) -> Result<T, TimedOut> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        if let Poll::Ready(ready) = poll(&waker) {
            return Ok(ready);
        }
        match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            None => thread::park(),
            Some(Duration::ZERO) => return Err(TimedOut),
            Some(left) => thread::park_timeout(left),
        }
    }
}

impl<K, V> Default for Singleflight<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

/// Shows no key, since a key can hold a secret.
impl<K, V> fmt::Debug for Singleflight<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Singleflight").field("in_flight", &self.in_flight()).finish()
    }
}

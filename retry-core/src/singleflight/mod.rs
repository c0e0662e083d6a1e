//! [`Singleflight`]: callers of one key share one call.

mod flight;
mod work;

use crate::{Scope, TimedOut, lock::lock};
use flight::{Flight, Seat};
use std::{
    collections::BTreeMap,
    fmt,
    future::poll_fn,
    hash::{BuildHasher, Hash, RandomState},
    sync::{Arc, Mutex, OnceLock},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::Duration,
};

// std's clock panics in a browser.
#[cfg(not(all(target_family = "wasm", target_os = "unknown", not(feature = "golem"))))]
use std::time::Instant;
#[cfg(all(target_family = "wasm", target_os = "unknown", not(feature = "golem")))]
use web_time::Instant;
use work::Work;

const SHARDS: usize = 16;

/// Lets the callers of one key share one call in flight, in one process.
///
/// The first caller starts its operation. Those who come before it ends get a clone of its result,
/// be that an `Ok` or an `Err`. Nothing is cached: the next caller starts afresh.
///
/// The flight owns the work, which goes on while anyone waits, and inherits no caller's scoped
/// rules, retry layers or deadline. Once the starter has left, the work may have hung, so a new
/// caller starts a second run, and the first result of either goes to everyone. A flight never has
/// more than two runs at once. A panic unwinds only the caller whose operation it was.
///
/// Blocking and async callers can share a flight. The key must hold all that the result depends on,
/// the caller's identity included. An operation must not ask for its own key.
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
///
/// An `Arc` serves an error that is not `Clone`. Only the result reaches the callers, so a hint
/// that they should honour must be in the error, as it is after `check_status()`.
///
/// # When callers leave
///
/// | When | Then |
/// |---|---|
/// | a caller is dropped, or nobody polls it, even the starter | the work goes on for the others |
/// | every caller is dropped | the work is dropped, the key is gone, and the next caller starts afresh |
/// | a caller has a deadline | put it around `run_async`, and it ends that caller alone. A blocking waiter has `run_within` |
/// | the operation panics | only its starter unwinds, or nobody if the starter has left. A waiter starts its own operation |
///
/// Dropping the work asks it to stop. A request that was sent may still be served.
///
/// # Slow and hung operations
///
/// A flight cannot tell a slow operation from a hung one, so it keeps the first run and allows one
/// more beside it.
///
/// | A new caller finds | It |
/// |---|---|
/// | that the newest run's starter is still waiting | joins that run |
/// | one run, whose starter has left | starts a second run |
/// | two runs whose starters have left | waits, or replaces the second if all who joined it have left too |
///
/// The first result of either run goes to every caller, and the other run is dropped. A blocking
/// run cannot be dropped, and its starter counts as having left once the limit of `run_within` has
/// passed.
///
/// With steady callers who each wait 1 s, an operation of 1.2 s serves about five in six of them.
/// One hung run is passed after 1 s, and a hung second run is replaced after 2 s. A caller with no
/// deadline never leaves, so where there are such callers, give the operation a timeout of its own.
pub struct Singleflight<K, V> {
    hasher: OnceLock<RandomState>,
    /// Several, so that threads with different keys seldom meet.
    shards: [Shard<K, V>; SHARDS],
}

/// A tree gives its memory back as it empties.
type Shard<K, V> = Mutex<BTreeMap<FlightKey, (K, Arc<Flight<V>>)>>;

/// A key's hash and its flight's address, by which a flight is found without a copy of its key.
type FlightKey = (u64, usize);

impl<K, V> Singleflight<K, V> {
    /// No call in flight.
    #[must_use]
    pub const fn new() -> Self {
        let shards = [const { Mutex::new(BTreeMap::new()) }; SHARDS];
        Self { hasher: OnceLock::new(), shards }
    }

    /// The number of keys that have a call in flight.
    pub fn in_flight(&self) -> usize {
        self.shards.iter().map(|shard| lock(shard).len()).sum()
    }
}

impl<K: Hash + Eq, V: Clone> Singleflight<K, V> {
    /// Runs `operation`, or blocks for the result of the call that is in flight for `key`.
    ///
    /// The operation runs on its starter's thread, so it can borrow.
    pub fn run(&self, key: K, operation: impl FnOnce() -> V) -> V {
        self.run_until(key, None, operation).expect("only a deadline ends the wait")
    }

    /// [`run`](Self::run) for a caller that waits at most `limit` for another's call. Its own
    /// `operation`, once started, cannot be cancelled, but past the limit a new caller may start
    /// a second run.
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
    /// Nothing is spawned: the callers that are waiting poll the operation's future, which can
    /// therefore outlive this call and move between threads. Dropping a caller's future, as a
    /// timeout around it does, takes that caller alone out of the flight.
    ///
    /// The work runs inside the starter's Tokio runtime, if it had one, and keeps the starter's
    /// registry and virtual clock. Move into it any task-local value or tracing span that it needs.
    ///
    /// # Panics
    ///
    /// If this caller's operation panics, or its future asks for its own key.
    pub async fn run_async<F>(&self, key: K, operation: impl FnOnce() -> F) -> V
    where
        F: Future<Output = V> + Send + 'static,
        V: Send + 'static,
    {
        let Caller { flight, seat, .. } = &mut self.join(key, None);
        if !seat.is_starter
            && let Some(value) = poll_fn(|cx| flight.poll(seat, cx)).await
        {
            return value;
        }
        flight.start(seat, || Work::new(operation, Arc::clone(flight).into()));
        poll_fn(|cx| flight.poll(seat, cx)).await.expect("a caller starts at most one run")
    }

    fn run_until(
        &self,
        key: K,
        deadline: Option<Instant>,
        operation: impl FnOnce() -> V,
    ) -> Result<V, TimedOut> {
        let Caller { flight, seat, .. } = &mut self.join(key, deadline);
        if !seat.is_starter
            && let Some(value) = park_until(deadline, |cx| flight.poll(seat, cx))?
        {
            return Ok(value);
        }
        flight.start_blocking(seat, || Scope::detached().run(operation));
        Ok(park_until(None, |cx| flight.poll(seat, cx))?.expect("a caller starts at most one run"))
    }

    fn join(&self, key: K, deadline: Option<Instant>) -> Caller<'_, K, V> {
        let hash = self.hasher.get_or_init(RandomState::new).hash_one(&key);
        let shard = &self.shards[hash as usize % SHARDS];
        let mut seat = Seat::until(deadline);
        let mut listed = lock(shard);
        let mut alike = listed.range((hash, 0)..).take_while(|(place, _)| place.0 == hash);
        if let Some((&place, (_, flight))) =
            alike.find(|(_, (other, flight))| *other == key && flight.board())
        {
            return Caller { shard, place, flight: Arc::clone(flight), seat };
        }
        let flight = Arc::new(Flight::new(&mut seat));
        let place = (hash, Arc::as_ptr(&flight).addr());
        listed.insert(place, (key, Arc::clone(&flight)));
        Caller { shard, place, flight, seat }
    }
}

/// Leaves the flight when dropped: on return, cancellation or a panic.
struct Caller<'a, K, V> {
    shard: &'a Shard<K, V>,
    place: FlightKey,
    flight: Arc<Flight<V>>,
    seat: Seat,
}

impl<K, V> Drop for Caller<'_, K, V> {
    fn drop(&mut self) {
        self.flight.leave(&self.seat, || {
            // Named, so that the key is dropped after the lock is released.
            let _entry = lock(self.shard).remove(&self.place);
        });
    }
}

/// Blocks the thread until `poll` is ready.
fn park_until<T>(
    deadline: Option<Instant>,
    mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>,
) -> Result<T, TimedOut> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        if let Poll::Ready(ready) = poll(&mut Context::from_waker(&waker)) {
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

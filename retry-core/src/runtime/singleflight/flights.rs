//! Who leads a flight, and who takes over. The loom tests compile this file with their own `Mutex`.
//!
//! A flight is listed for as long as some [`Ticket`] is on it and its result is not in. Apart from a
//! key's `==` and a waker's `clone`, no code of the caller's runs under the list's lock.

use super::{Mutex, lock};
use std::{
    collections::BTreeMap,
    mem,
    sync::Arc,
    task::{Poll, Waker},
};

/// A key's hash, then a number that no other flight has had.
type Place = (u64, u64);

/// The calls in flight. A tree gives its memory back as it empties, and by [`Place`] a flight is
/// found again without a copy of its key.
pub struct Flights<K, V> {
    listed: BTreeMap<Place, Flight<K, V>>,
    tickets_issued: u64,
}

struct Flight<K, V> {
    key: K,
    /// Made for the first caller that has to wait.
    queue: Option<Box<Queue<V>>>,
}

struct Queue<V> {
    has_leader: bool,
    /// By ticket number, so the longest wait comes first.
    waiters: BTreeMap<u64, Waker>,
    result: Shared<V>,
}

type Shared<V> = Arc<Mutex<Option<V>>>;

impl<K, V> Flights<K, V> {
    pub const fn new() -> Self {
        Self { listed: BTreeMap::new(), tickets_issued: 0 }
    }

    pub fn len(&self) -> usize {
        self.listed.len()
    }

    fn queue(&mut self, place: Place) -> Option<&mut Queue<V>> {
        self.listed.get_mut(&place)?.queue.as_deref_mut()
    }
}

/// One caller's part in a flight. Dropping it, by cancellation or a panic, hands the lead on.
pub struct Ticket<'a, K, V> {
    flights: &'a Mutex<Flights<K, V>>,
    place: Place,
    role: Role<V>,
}

enum Role<V> {
    Leader,
    Waiter { number: u64, result: Shared<V> },
    Done,
}

impl<'a, K: Eq, V: Clone> Ticket<'a, K, V> {
    /// Joins the flight of `key`, or starts it. A caller that has to wait is woken through `waker`.
    #[inline]
    pub fn join(flights: &'a Mutex<Flights<K, V>>, hash: u64, key: K, waker: &Waker) -> Self {
        let mut locked = lock(flights);
        locked.tickets_issued += 1;
        let number = locked.tickets_issued;
        let mut alike = locked.listed.range_mut((hash, 0)..).take_while(|(at, _)| at.0 == hash);
        let Some((&place, flight)) = alike.find(|(_, flight)| flight.key == key) else {
            locked.listed.insert((hash, number), Flight { key, queue: None });
            return Self { flights, place: (hash, number), role: Role::Leader };
        };
        let queue = flight.queue.get_or_insert_with(|| {
            let result = Arc::new(Mutex::new(None));
            Box::new(Queue { has_leader: true, waiters: BTreeMap::new(), result })
        });
        if !mem::replace(&mut queue.has_leader, true) {
            return Self { flights, place, role: Role::Leader };
        }
        queue.waiters.insert(number, waker.clone());
        Self { flights, place, role: Role::Waiter { number, result: Arc::clone(&queue.result) } }
    }

    #[inline]
    pub fn leads(&self) -> bool {
        matches!(self.role, Role::Leader)
    }

    /// Waits for the leader's result. `None` means that this caller leads, and must [`land`](Self::land).
    #[inline]
    pub fn poll_result(&mut self, waker: &Waker) -> Poll<Option<V>> {
        let Role::Waiter { number, result } = &self.role else { return Poll::Ready(None) };
        let shared = lock(result).clone();
        if shared.is_some() {
            self.role = Role::Done;
            return Poll::Ready(shared);
        }
        let mut locked = lock(self.flights);
        let Some(queue) = locked.queue(self.place) else {
            // It has landed since the look above.
            drop(locked);
            return self.poll_result(waker);
        };
        let (_old_waker, poll) = if mem::replace(&mut queue.has_leader, true) {
            (queue.waiters.insert(*number, waker.clone()), Poll::Pending)
        } else {
            let old_waker = queue.waiters.remove(number);
            self.role = Role::Leader;
            (old_waker, Poll::Ready(None))
        };
        drop(locked);
        poll
    }

    /// Ends the flight with the leader's result, which is cloned only if another caller has joined.
    #[inline]
    pub fn land(mut self, value: &V) {
        let mut locked = lock(self.flights);
        if let Some(queue) = locked.queue(self.place) {
            let result = Arc::clone(&queue.result);
            drop(locked);
            // If this panics, the ticket still leads, and so hands over.
            let shared = value.clone();
            // Under the list's lock, so that no caller who has the result can join this flight again.
            locked = lock(self.flights);
            *lock(&result) = Some(shared);
        }
        let flight = locked.listed.remove(&self.place);
        drop(locked);
        self.role = Role::Done;
        if let Some(queue) = flight.and_then(|flight| flight.queue) {
            queue.waiters.into_values().for_each(Waker::wake);
        }
    }
}

impl<K, V> Ticket<'_, K, V> {
    #[cold]
    fn leave(&mut self) {
        let mut locked = lock(self.flights);
        let (mut _own_waker, mut heirs) = (None, Vec::new());
        if let Some(queue) = locked.queue(self.place) {
            match &self.role {
                Role::Waiter { number, .. } => _own_waker = queue.waiters.remove(number),
                // All are woken, since any one of them may belong to a future that nobody polls.
                _ => (queue.has_leader, heirs) = (false, queue.waiters.values().cloned().collect()),
            }
            if queue.has_leader || !queue.waiters.is_empty() {
                drop(locked);
                return heirs.into_iter().for_each(Waker::wake);
            }
        }
        let _flight = locked.listed.remove(&self.place);
        drop(locked);
    }
}

impl<K, V> Drop for Ticket<'_, K, V> {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.role, Role::Done) {
            self.leave();
        }
    }
}

//! What the callers of one key share: one or two runs of an operation, and the first result.
//!
//! No operation is polled or dropped under the lock, because either can wake the flight.

use super::Instant;
use super::work::Work;
use crate::lock::lock;
use event_listener::{Event, EventListener, Listener};
use std::{
    any::Any,
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, Wake},
    thread::{self, ThreadId},
};

pub struct Flight<V> {
    state: Mutex<FlightState<V>>,
    changed: Event,
}

struct FlightState<V> {
    callers: usize,
    /// The oldest first. The second is there in case the first has hung.
    runs: [Option<Run<V>>; 2],
    runs_started: u64,
    /// Set by the first result, or when the last caller leaves.
    is_over: bool,
    result: Option<V>,
    /// By run, each waiting to unwind that run's starter.
    panics: Vec<(u64, Box<dyn Any + Send>)>,
}

struct Run<V> {
    id: u64,
    /// The callers whose [`Seat`] names this run.
    callers: usize,
    has_starter: bool,
    /// A blocking starter cannot leave its operation, so it counts as gone from this moment.
    starter_deadline: Option<Instant>,
    /// Absent while it is being polled, and from a blocking run.
    work: Option<Work<V>>,
    is_woken: bool,
    polled_by: Option<ThreadId>,
}

/// One caller's part in a flight. It must be handed to [`Flight::leave`].
pub struct Seat {
    deadline: Option<Instant>,
    /// The run that this caller started or joined, or 0 at first. It takes either's result.
    run: u64,
    pub is_starter: bool,
    listener: Option<EventListener>,
}

impl Seat {
    pub fn until(deadline: Option<Instant>) -> Self {
        Self { deadline, run: 0, is_starter: false, listener: None }
    }
}

impl<V> FlightState<V> {
    fn run(&mut self, id: u64) -> Option<&mut Run<V>> {
        self.runs.iter_mut().flatten().find(|run| run.id == id)
    }

    /// Joins a run or starts one. Returns the run that had to make room, if any.
    fn assign(&mut self, seat: &mut Seat) -> Option<Run<V>> {
        let slot = match &mut self.runs {
            [_, Some(run)] | [Some(run), None] if run.starter_waits() => return run.join(seat),
            // Newcomers stay off the second, so that its callers dwindle and it can be replaced.
            [Some(first), Some(second)] if second.callers > 0 => return first.join(seat),
            [slot @ None, _] | [_, slot] => slot,
        };
        self.runs_started += 1;
        (seat.run, seat.is_starter) = (self.runs_started, true);
        slot.replace(Run {
            id: seat.run,
            callers: 1,
            has_starter: true,
            starter_deadline: seat.deadline,
            work: None,
            is_woken: true,
            polled_by: None,
        })
    }
}

impl<V> Run<V> {
    fn starter_waits(&self) -> bool {
        self.has_starter && self.starter_deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    fn join(&mut self, seat: &mut Seat) -> Option<Self> {
        self.callers += 1;
        seat.run = self.id;
        None
    }
}

impl<V> Flight<V> {
    /// A flight whose first run `seat` must start.
    pub fn new(seat: &mut Seat) -> Self {
        let (runs, runs_started, is_over, result, panics) = Default::default();
        let mut state = FlightState { callers: 1, runs, runs_started, is_over, result, panics };
        state.assign(seat);
        Self { state: Mutex::new(state), changed: Event::new() }
    }

    /// Adds a caller, unless the flight is over. Its first poll gives it a run.
    pub fn board(&self) -> bool {
        let mut state = lock(&self.state);
        let is_polled_here =
            |run: &Run<V>| run.polled_by.is_some_and(|id| id == thread::current().id());
        assert!(
            !state.runs.iter().flatten().any(is_polled_here),
            "a singleflight operation asked for its own key, and would wait for itself"
        );
        state.callers += usize::from(!state.is_over);
        !state.is_over
    }

    /// Removes a caller. If the flight is over, calls `unlist` before any work is dropped.
    pub fn leave(&self, seat: &Seat, unlist: impl FnOnce()) {
        let mut state = lock(&self.state);
        state.callers -= 1;
        if let Some(run) = state.run(seat.run) {
            run.callers -= 1;
            run.has_starter &= !seat.is_starter;
        }
        state.panics.retain(|&(run, _)| !(seat.is_starter && run == seat.run));
        let is_last = state.callers == 0;
        let _unwanted = is_last.then(|| (mem::take(&mut state.runs), state.result.take()));
        state.is_over |= is_last;
        let is_over = state.is_over;
        drop(state);
        if is_over {
            unlist();
        }
    }

    /// Runs a starter's blocking operation.
    pub fn start_blocking(&self, seat: &Seat, operation: impl FnOnce() -> V) {
        self.finish(seat.run, catch_unwind(AssertUnwindSafe(operation)));
    }

    /// Takes over a starter's async operation.
    pub fn start(&self, seat: &Seat, work: impl FnOnce() -> Work<V>) {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(work) => self.put_back(seat.run, work),
            Err(panic) => self.finish(seat.run, Err(panic)),
        }
    }

    /// Polls the run in `slot`, if it has been woken and no other caller is polling it.
    fn advance(&self, slot: usize) {
        let mut state = lock(&self.state);
        let Some(run) = state.runs[slot].as_mut().filter(|run| run.is_woken) else { return };
        let Some(mut work) = run.work.take() else { return };
        (run.is_woken, run.polled_by) = (false, Some(thread::current().id()));
        let id = run.id;
        drop(state);
        match catch_unwind(AssertUnwindSafe(|| work.poll())) {
            Ok(Poll::Pending) => self.put_back(id, work),
            Ok(Poll::Ready(value)) => self.finish(id, Ok(value)),
            Err(panic) => self.finish(id, Err(panic)),
        }
    }

    fn put_back(&self, id: u64, work: Work<V>) {
        let mut state = lock(&self.state);
        let Some(run) = state.run(id) else { return };
        (run.work, run.polled_by) = (Some(work), None);
        // Callers who were woken during the poll found no work, and have gone back to sleep.
        if run.is_woken && state.callers > 1 {
            drop(state);
            self.changed.notify(usize::MAX);
        }
    }

    /// A value ends the flight. A panic ends only its run.
    fn finish(&self, id: u64, outcome: thread::Result<V>) {
        let mut state = lock(&self.state);
        let mut _other_runs = None;
        match outcome {
            Ok(_) if state.is_over => return,
            Ok(value) => {
                (state.is_over, state.result) = (true, Some(value));
                _other_runs = Some(mem::take(&mut state.runs));
            }
            Err(panic) => {
                if state.run(id).is_none_or(|run| run.has_starter) {
                    state.panics.push((id, panic));
                }
                let mut others = mem::take(&mut state.runs).into_iter().flatten();
                let mut next = || others.find(|run| run.id != id);
                state.runs = [next(), next()];
            }
        }
        let has_others = state.callers > 1;
        drop(state);
        if has_others {
            self.changed.notify(usize::MAX);
        }
    }

    /// Drives the work and waits for a result. `None` means that this caller has become a starter.
    pub fn poll(&self, seat: &mut Seat, cx: &mut Context<'_>) -> Poll<Option<V>>
    where
        V: Clone,
    {
        // Dropping it would pass its notification on, and callers would wake each other for ever.
        seat.listener.take().map(Listener::discard);
        (0..2).for_each(|slot| self.advance(slot));
        let mut state = lock(&self.state);
        if let Some(at) = state.panics.iter().position(|it| seat.is_starter && it.0 == seat.run) {
            let (_, panic) = state.panics.swap_remove(at);
            drop(state);
            resume_unwind(panic);
        }
        if state.is_over {
            let is_last = state.callers == 1;
            return Poll::Ready(if is_last { state.result.take() } else { state.result.clone() });
        }
        // This caller is new, or its run has panicked.
        if state.run(seat.run).is_none() {
            let _replaced = state.assign(seat);
            if seat.is_starter {
                drop(state);
                return Poll::Ready(None);
            }
        }
        // Listening begins under the lock, so no later change is missed.
        let listener = seat.listener.insert(self.changed.listen());
        let is_due = state.runs.iter().flatten().any(|run| run.is_woken && run.work.is_some());
        drop(state);
        if is_due || Pin::new(listener).poll(cx).is_ready() {
            cx.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

impl<V> Wake for Flight<V> {
    fn wake(self: Arc<Self>) {
        lock(&self.state).runs.iter_mut().flatten().for_each(|run| run.is_woken = true);
        self.changed.notify(usize::MAX);
    }
}

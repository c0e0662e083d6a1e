//! A clock that only waits advance, and that records them.

use alloc::{boxed::Box, vec::Vec};
use core::{future::poll_fn, mem, task::Poll, time::Duration};
use semantic_retry::time::{Clock, Timer};
use spin::Mutex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    Sleep(Duration),
    Timer(Duration),
}

struct State {
    now: Duration,
    waits: Vec<Wait>,
    random: u64,
}

static STATE: Mutex<State> =
    Mutex::new(State { now: Duration::ZERO, waits: Vec::new(), random: 0 });

/// The waits since the last call.
pub fn take_waits() -> Vec<Wait> {
    mem::take(&mut STATE.lock().waits)
}

/// Makes the clock give `number` whenever it is asked for a random one.
pub fn set_random(number: u64) {
    STATE.lock().random = number;
}

fn pass(wait: Wait) {
    let (Wait::Sleep(duration) | Wait::Timer(duration)) = wait;
    let mut state = STATE.lock();
    state.now += duration;
    state.waits.push(wait);
}

pub struct RecordingClock;

impl Clock for RecordingClock {
    fn now(&self) -> Duration {
        STATE.lock().now
    }

    fn sleep(&self, duration: Duration) {
        pass(Wait::Sleep(duration));
    }

    /// It is pending once, so the wait is recorded only if the timer is awaited to its end.
    fn timer(&self, duration: Duration) -> Timer {
        let mut is_started = false;
        Box::pin(poll_fn(move |context| {
            if mem::replace(&mut is_started, true) {
                pass(Wait::Timer(duration));
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        }))
    }

    fn random(&self) -> u64 {
        STATE.lock().random
    }
}

//! From a verdict to the next attempt: the pause for a halt, the wait, and the budget's last word.

use super::{
    Call,
    progress::{Meter, Progress},
};
use crate::runtime::{
    Budget,
    registry::halt,
    time::{self, Timer},
};
use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

/// How often a paused call looks whether its halt has ended.
const HALT_POLL: Duration = Duration::from_millis(250);

impl Call {
    /// Blocks for the wait that was last decided.
    #[cold]
    pub fn sleep(&mut self) {
        let progress = self.progress();
        while progress.is_paused() {
            time::sleep(HALT_POLL);
        }
        time::sleep_before_retry(Duration::from_nanos(progress.wait));
        progress.end_wait();
    }

    /// Waits for the time that was last decided.
    #[inline]
    pub fn wait(&mut self) -> Wait<'_> {
        Wait(self)
    }

    /// Whether an adaptive budget has yet to judge the coming retry. The caller then keeps the last
    /// failure through the wait, and asks [`is_skipped`](Self::is_skipped) after it.
    pub fn may_be_skipped(&mut self) -> bool {
        matches!(self.progress().meter, Meter::Waiting(..))
    }

    /// Asks the budget about the retry whose wait is over. After true, the caller makes no attempt,
    /// and settles the last failure again.
    #[cold]
    pub fn is_skipped(&mut self, budget: Option<&Budget>) -> bool {
        let progress = self.progress();
        let (Meter::Waiting(clock, successes), Some(budget)) = (progress.meter, budget) else {
            return false;
        };
        let fare = budget.admit(successes, clock.now());
        progress.meter = fare.map_or(Meter::Skipped(successes), Meter::Admitted);
        if fare.is_some() {
            progress.begin_attempt();
        }
        fare.is_none()
    }
}

impl Progress {
    fn is_paused(&mut self) -> bool {
        self.paused_on.take_if(|failure| !halt::is_halted(&&*failure));
        self.paused_on.is_some()
    }

    fn end_wait(&mut self) {
        if !matches!(self.meter, Meter::Waiting(..)) {
            self.begin_attempt();
        }
    }

    fn begin_attempt(&mut self) {
        (self.held_until, self.description) = (None, None);
        if let Some((clock, started)) = &mut self.attempt_started {
            *started = clock.now();
        }
        if let Some(ledger) = &self.ledger {
            ledger.next_attempt(self.cuts_on.map(|clock| (clock, clock.now())));
        }
    }
}

/// See [`Call::wait`]. The timer lives in the call's boxed state, and adds nothing to the future.
#[derive(Debug)]
#[must_use = "futures do nothing unless they are awaited"]
pub struct Wait<'a>(&'a mut Call);

impl Future for Wait<'_> {
    type Output = ();

    #[cold]
    #[inline(never)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let progress = self.0.progress();
        loop {
            let timer = match progress.timer.take() {
                Some(timer) => timer,
                None if progress.is_paused() => Timer::after(HALT_POLL),
                None => Timer::before_retry(Duration::from_nanos(progress.wait)),
            };
            ready!(Pin::new(progress.timer.insert(timer)).poll(cx));
            progress.timer = None;
            if progress.paused_on.is_none() {
                progress.end_wait();
                return Poll::Ready(());
            }
        }
    }
}

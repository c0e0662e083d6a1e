//! From a verdict to the next attempt: a pause while a halt lasts, then the wait, and then an
//! adaptive budget lets the retry go or skips it.

use super::{Budget, Call, call::Progress};
use crate::{
    Properties,
    step::Lookup,
    time::{self, Countdown, StopCheck},
};
use core::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

/// How often a paused call looks whether its halt has ended.
const HALT_POLL: Duration = Duration::from_millis(250);

/// If a halt stops retries of this failure, the properties that halts test.
#[inline]
pub(super) fn halted(_subject: &dyn Lookup) -> Option<Properties> {
    #[cfg(feature = "rules")]
    return crate::rules::halted(_subject);
    #[cfg(not(feature = "rules"))]
    None
}

impl Call {
    /// Blocks for the wait that was last decided.
    #[cold]
    pub fn sleep(&mut self) {
        let progress = self.progress();
        while progress.is_paused() {
            time::sleep(HALT_POLL, false);
        }
        time::sleep(progress.wait, true);
        progress.begin_attempt();
    }

    /// [`sleep`](Self::sleep) that ends once `is_stopped`, and tells whether it did.
    pub(crate) fn sleep_unless(&mut self, is_stopped: StopCheck<'_>) -> bool {
        let progress = self.progress();
        while progress.is_paused() {
            if time::sleep_unless(HALT_POLL, false, is_stopped) {
                return true;
            }
        }
        if time::sleep_unless(progress.wait, true, is_stopped) {
            return true;
        }
        progress.begin_attempt();
        false
    }

    /// Keeps the time since the wait out of the coming attempt's.
    pub(crate) fn note_attempt_start(&mut self) {
        self.progress().note_attempt_start();
    }

    /// Forgets a wait whose future was dropped.
    pub(crate) fn abandon_wait(&mut self) {
        let progress = self.progress();
        (progress.countdown, progress.paused_on) = (None, None);
    }

    /// Waits for the time that was last decided. The timer lives in the call's boxed state, and
    /// adds nothing to the future.
    #[inline]
    pub fn wait(&mut self) -> impl Future<Output = ()> {
        core::future::poll_fn(move |cx| self.poll_wait(cx))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn poll_wait(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let progress = self.progress();
        loop {
            let countdown = match progress.countdown.take() {
                Some(countdown) => countdown,
                None if progress.is_paused() => Countdown::start(HALT_POLL, false),
                None => Countdown::start(progress.wait, true),
            };
            ready!(Pin::new(progress.countdown.insert(countdown)).poll(cx));
            progress.countdown = None;
            if progress.paused_on.is_none() {
                progress.begin_attempt();
                return Poll::Ready(());
            }
        }
    }

    /// Whether an adaptive budget has yet to judge the coming retry. The caller then keeps the last
    /// failure through the wait, and asks [`is_skipped`](Self::is_skipped) after it.
    pub(crate) fn may_be_skipped(&mut self) -> bool {
        self.progress().meter.is_waiting()
    }

    /// Asks the budget about the retry whose wait is over. After true, the caller makes no attempt,
    /// and settles the last failure again.
    #[cold]
    pub(crate) fn is_skipped(&mut self, budget: Option<&Budget>) -> bool {
        let progress = self.progress();
        progress.meter.admit(budget);
        progress.begin_attempt();
        progress.meter.was_skipped()
    }
}

impl Progress {
    #[inline]
    fn is_paused(&mut self) -> bool {
        self.paused_on.take_if(|failure| halted(&&*failure).is_none());
        self.paused_on.is_some()
    }

    /// Does nothing until the budget has let the retry go.
    #[inline]
    fn begin_attempt(&mut self) {
        if self.meter.is_waiting() || self.meter.was_skipped() {
            return;
        }
        (self.held_until, self.description) = (None, None);
        self.note_attempt_start();
        self.nesting.begin_attempt();
    }

    fn note_attempt_start(&mut self) {
        if let Some((mode, started)) = &mut self.attempt_started {
            *started = mode.now();
        }
    }
}

//! One call, from its first attempt to its result.

use super::{
    Budget, Description, Ending, Expiry,
    attempt::{RunningAttempt, TimedAttempt},
    metering::Meter,
    nesting::{self, Nesting},
};
use crate::{
    Properties,
    decide::CallState,
    model::{Nanos, nanos},
    time::{Countdown, Mode, Moment},
};
use alloc::boxed::Box;
use core::{
    mem::{self, ManuallyDrop},
    time::Duration,
};

/// The state of one call. Every retrying future holds one, so it is three words.
#[derive(Debug)]
pub struct Call {
    pub(super) started: Moment,
    pub(super) deadline: Moment,
    /// Made at the first failure: this call's, or that of a call inside it.
    pub(super) progress: ManuallyDrop<Option<Box<Progress>>>,
}

/// The state of a call that has failed at least once.
#[derive(Debug, Default)]
pub(super) struct Progress {
    pub state: CallState,
    pub nesting: Nesting,
    pub meter: Meter,
    /// The attempts that have failed, and the hedges that no failure led to.
    pub attempts: u32,
    /// When the latest retry began. It is kept only where an option needs it.
    pub attempt_started: Option<(Mode, Moment)>,
    pub attempt_took: Nanos,
    /// The running attempt was cancelled at its timeout.
    pub timed_out: bool,
    /// The end of a hint that one attempt of a hedged call was given, on the async clock.
    pub held_until: Option<Moment>,
    pub wait: Duration,
    pub countdown: Option<Countdown>,
    /// While a halt holds the call: what to test halts against.
    pub paused_on: Option<Properties>,
    /// What the options said of the last failure, in case its retry is skipped.
    pub description: Option<Description>,
}

/// By hand, because the compiler's own drop is one call that is too large to inline.
impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn release(call: &mut Call) {
            call.progress.take();
        }
        if self.progress.is_some() {
            release(self);
        }
    }
}

impl Call {
    /// A call that has no need of its start time. The attribute names this directly where it can,
    /// which leaves the optimiser less to do.
    pub const UNTIMED: Self =
        Self { started: Moment::ZERO, deadline: Moment::NEVER, progress: ManuallyDrop::new(None) };

    /// Starts a call that knows its start time.
    #[inline]
    pub(crate) fn timed(mode: Mode, deadline: Option<Duration>) -> Self {
        let started = mode.now();
        let deadline = deadline.map_or(Moment::NEVER, |deadline| started.plus(nanos(deadline)));
        Self { started, deadline, progress: ManuallyDrop::default() }
    }

    /// Runs a part of an async attempt, under the call's deadline.
    #[inline]
    pub(crate) fn run_timed<R>(&mut self, part: impl FnOnce() -> R) -> R {
        nesting::run_as_layer(self, self.deadline, part)
    }

    /// Runs a blocking attempt, or a part of an async one that has no deadline.
    #[inline]
    pub fn run<R>(&mut self, attempt: impl FnOnce() -> R) -> R {
        nesting::run_as_layer(self, Moment::NEVER, attempt)
    }

    /// Runs one async attempt, with no deadline to enforce.
    #[inline]
    pub fn attempt<F: Future>(&mut self, attempt: F) -> RunningAttempt<'_, F> {
        RunningAttempt { call: self, future: attempt }
    }

    /// Runs one async attempt, and gives `expired()` instead at `timeout` or the call's deadline.
    #[inline]
    pub fn attempt_timed<F: Future>(
        &mut self,
        timeout: Option<Duration>,
        expired: fn() -> F::Output,
        attempt: F,
    ) -> TimedAttempt<'_, F> {
        TimedAttempt {
            expiry: Expiry::at(self.expiry(timeout)),
            call: self,
            expired,
            future: attempt,
        }
    }

    /// When an attempt that starts now is cancelled.
    #[inline]
    pub(crate) fn expiry(&self, timeout: Option<Duration>) -> Moment {
        timeout.map_or(Moment::NEVER, |it| Mode::Async.now().plus(nanos(it))).min(self.deadline)
    }

    /// Tells an adaptive budget of a success, if that was a retry that it had admitted.
    #[inline]
    pub(crate) fn report_success_to<'b>(&self, budget: impl FnOnce() -> Option<&'b Budget>) {
        if let Some(progress) = &*self.progress {
            progress.meter.succeeded(budget);
        }
    }

    /// Lends `decide` the description of the attempt that has ended. After a skipped retry that is
    /// the same one again, so that the user's closures see each failure once.
    #[inline]
    pub(crate) fn with_description<R>(
        &mut self,
        is_poll: bool,
        describe: impl FnOnce(&mut Description),
        decide: impl FnOnce(&mut Self, &Description) -> R,
    ) -> R {
        let progress = self.progress();
        let description = progress.description.take().unwrap_or_else(|| {
            if is_poll {
                return Description::of(Ending::NotReady);
            }
            let timed_out = mem::take(&mut progress.timed_out);
            let mut new = Description::of(if timed_out { Ending::TimedOut } else { Ending::Error });
            describe(&mut new);
            new
        });
        let output = decide(self, &description);
        if self.progress().meter.is_waiting() {
            self.progress().description = Some(description);
        }
        output
    }

    /// Whether the failure that is being settled has been settled before, and its retry skipped.
    pub(crate) fn follows_skip(&mut self) -> bool {
        self.progress().meter.was_skipped()
    }

    /// Makes the next failure to be settled take this description, which it had before.
    pub(crate) fn restore_description(&mut self, description: Option<Description>) {
        self.progress().description = description;
    }

    #[inline]
    pub(crate) fn failed_attempts(&self) -> u32 {
        self.progress.as_ref().map_or(0, |progress| progress.attempts)
    }

    /// The time since a [`timed`](Self::timed) call began.
    pub(crate) fn elapsed(&self, mode: Mode) -> Duration {
        Duration::from_nanos(mode.now().since(self.started))
    }

    pub(crate) fn note_timed_out(&mut self) {
        self.progress().timed_out = true;
    }

    /// When the call must end, which may be never.
    #[inline]
    pub(crate) fn deadline(&self) -> Moment {
        self.deadline
    }

    #[inline]
    pub(super) fn progress(&mut self) -> &mut Progress {
        #[cold]
        fn new() -> Box<Progress> {
            Box::default()
        }
        self.progress.get_or_insert_with(new)
    }
}

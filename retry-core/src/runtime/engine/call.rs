//! One call, from its first attempt to its result.

use super::{
    Attempt, Description, Ending, Expiry, TimedAttempt,
    progress::{Meter, Progress},
};
use crate::{
    model::nanos,
    runtime::{
        Budget,
        context::{
            layers::{Deadline, Layer, LedgerOwner},
            ledger::Ledger,
        },
        time::{Clock, Moment},
    },
};
use std::{
    mem::{self, ManuallyDrop},
    sync::Arc,
    time::Duration,
};

/// The state of one call. Every retrying future holds one, so it is three words.
#[derive(Debug)]
pub struct Call {
    pub(super) started: Moment,
    pub(super) deadline: Moment,
    /// Made at the first failure: this call's, or that of a call inside it.
    progress: ManuallyDrop<Option<Box<Progress>>>,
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
    pub(crate) fn timed(clock: Clock, deadline: Option<Duration>) -> Self {
        let started = clock.now();
        let deadline = deadline.map_or(Moment::NEVER, |deadline| started.plus(nanos(deadline)));
        Self { started, deadline, progress: ManuallyDrop::default() }
    }

    /// Runs a part of an async attempt, under the call's deadline.
    #[inline]
    pub(crate) fn run_timed<R>(&mut self, part: impl FnOnce() -> R) -> R {
        let _deadline = Deadline::set(self.deadline);
        self.run(part)
    }

    /// Runs a blocking attempt.
    #[inline]
    pub fn run<R>(&mut self, attempt: impl FnOnce() -> R) -> R {
        let layer = Layer::enter(self);
        let output = attempt();
        layer.leave();
        output
    }

    /// Runs one async attempt, with no deadline to enforce.
    #[inline]
    pub fn attempt<F: Future>(&mut self, attempt: F) -> Attempt<'_, F> {
        Attempt { call: self, future: attempt }
    }

    /// Runs one async attempt, and gives `expired()` instead at `timeout` or the call's deadline.
    #[inline]
    pub fn attempt_timed<F: Future>(
        &mut self,
        timeout: Option<Duration>,
        expired: fn() -> F::Output,
        attempt: F,
    ) -> TimedAttempt<'_, F> {
        TimedAttempt { expiry: Expiry::new(self, timeout), call: self, expired, future: attempt }
    }

    /// Tells an adaptive budget of a success, if that was a retry that it had admitted.
    #[inline]
    pub(crate) fn report_success_to<'b>(&self, budget: impl FnOnce() -> Option<&'b Budget>) {
        if let Some(Meter::Admitted(fare)) = self.progress.as_ref().map(|it| it.meter) {
            budget().into_iter().for_each(|budget| budget.record(fare, true));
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
        if self.may_be_skipped() {
            self.progress().description = Some(description);
        }
        output
    }

    /// Whether the failure that is being settled has been settled before, and its retry skipped.
    pub(crate) fn follows_skip(&mut self) -> bool {
        matches!(self.progress().meter, Meter::Skipped(_))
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

impl LedgerOwner for Call {
    #[inline]
    fn ledger(&self) -> Option<&Arc<Ledger>> {
        self.progress.as_ref()?.ledger.as_ref()
    }

    fn keep_ledger(&mut self, ledger: Arc<Ledger>) {
        if self.ledger().is_none() {
            ledger.tighten_deadline(self.deadline);
            self.progress().ledger = Some(ledger);
        }
    }
}

//! The loops that run a call: [`blocking`], [`Retrying`] for async code, and the race in `hedge`.
//!
//! A loop knows nothing of policies or rules. It asks a [`Judge`], of which there are two:
//! [`Scheduled`] for a call with a policy of its own, and `Managed` for one that follows the rules.

mod funding;
mod hooks;
mod retrying;
mod scheduled;
mod site;
mod timing;

pub use funding::{Funding, Keep, Unbudgeted, WithBudget};
#[cfg(feature = "rules")]
pub use hooks::FollowRule;
pub use hooks::{AnyError, HintFrom, Hooks, OnEvent, OnRetry, Until, When, WithProperties};
pub(crate) use retrying::Retrying;
pub(crate) use scheduled::{NoOptions, Scheduled, settle};
pub use site::{CallSite, Site};
#[cfg(feature = "hedge")]
pub use timing::Expired;
pub use timing::{Timed, Timing, Untimed};

use crate::{
    engine::{Budget, Call, Expiry, Failure, Plan, nesting},
    time::{Mode, Moment},
};
use core::{
    ops::ControlFlow,
    task::{Context, Poll},
    time::Duration,
};

/// Judges the attempts of one call, each of which ends in an `O`.
pub(crate) trait Judge<O> {
    /// What is left of a failed attempt.
    type Failed;
    /// Holds that through a wait, if the call can have a budget that skips retries.
    type Kept: Keep<Self::Failed>;
    /// Room for one attempt's timer, or for none if the call has no timeout and no deadline.
    type Expiry: Default + AsMut<[Expiry]>;

    fn start(&self, mode: Mode) -> Call;

    /// Breaks with the call's result, or continues if `decide` gives a wait.
    fn settle(
        &self,
        call: &mut Call,
        mode: Mode,
        outcome: O,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<O, Self::Failed>;

    /// The outcome that `failed` was, for settling again.
    fn outcome(failed: Self::Failed) -> O;

    /// Lends the plan for a hedge beside an attempt that is only slow.
    #[cfg(feature = "hedge")]
    fn plan_for_slow<R>(&self, act: impl FnOnce(&Plan<'_>, &Failure<'_>) -> R) -> R;

    fn budget(&self) -> Option<&Budget>;

    /// When an attempt that starts now is cancelled, which may be never.
    fn expiry(&self, call: &Call) -> Moment;

    /// The outcome of an attempt that was cancelled.
    fn expired(&self) -> Option<O>;

    /// Called with what is kept, each time that the wait is polled.
    fn poll_kept(&self, _: &mut Self::Failed, _: &mut Context<'_>) {}

    /// Keeps a failure through the wait only if its retry may be skipped.
    #[inline]
    fn keep(call: &mut Call, failed: Self::Failed) -> Self::Kept {
        Self::Kept::keep(call, failed)
    }

    /// Polls the wait that was last decided.
    #[inline]
    fn poll_wait(&self, call: &mut Call, kept: &mut Self::Kept, cx: &mut Context<'_>) -> Poll<()> {
        kept.get_mut().into_iter().for_each(|kept| self.poll_kept(kept, cx));
        call.poll_wait(cx)
    }

    /// The kept failure, if the budget skips the retry whose wait is over.
    #[inline]
    fn skipped(&self, call: &mut Call, kept: &mut Self::Kept) -> Option<O> {
        kept.take().filter(|_| call.is_skipped(self.budget())).map(Self::outcome)
    }
}

/// Runs a blocking call. Each attempt is given the call's deadline.
#[inline]
pub(crate) fn blocking<O, J: Judge<O>>(judge: &J, mut attempt: impl FnMut(Moment) -> O) -> O {
    let (mut call, mut kept) = (judge.start(Mode::Blocking), J::Kept::default());
    let deadline = call.deadline();
    loop {
        let outcome = match judge.skipped(&mut call, &mut kept) {
            Some(outcome) => outcome,
            None => nesting::run_as_layer(&mut call, deadline, || attempt(deadline)),
        };
        match judge.settle(&mut call, Mode::Blocking, outcome, Call::decide) {
            ControlFlow::Break(result) => return result,
            ControlFlow::Continue(failed) => kept = J::keep(&mut call, failed),
        }
        call.sleep();
    }
}

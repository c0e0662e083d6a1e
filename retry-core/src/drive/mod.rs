//! The loops that run a call: [`blocking`], [`Retrying`] for async code, and the race in `hedge`.
//!
//! A loop knows nothing of policies or rules. It asks a [`Judge`], of which there are two:
//! [`Scheduled`] for a call with a policy of its own, and `Managed` for one that follows the rules.

mod funding;
mod gave_up;
mod hooks;
mod keep;
mod options;
mod recall;
mod retrying;
mod scheduled;
pub(crate) mod settle;
mod site;
mod timing;

pub use funding::{Funding, Unbudgeted, WithBudget};
pub use gave_up::{GaveUp, Report, Reported, Unreported};
pub use hooks::Hooks;
pub use keep::{Keep, Memory};
pub use options::{
    AnyError, HintFrom, LogError, Observe, OnEvent, OnRetry, ResetWhen, Until, UntilOrLast,
    WaitFrom, When, WithProperties,
};
#[cfg(feature = "rules")]
pub use options::{FollowOverride, FollowRule};
pub use recall::Recall;
pub(crate) use retrying::Retrying;
pub(crate) use scheduled::{NoOptions, Scheduled};
use settle::Terms;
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
    /// What the call holds on to between its attempts.
    type Kept: Keep<O>;
    /// Room for one attempt's timer, or for none if the call has no timeout and no deadline.
    type Expiry: Default + AsMut<[Expiry]>;

    fn start(&self, mode: Mode) -> Call;

    /// Breaks with the outcome that ends the call, or continues if `decide` gives a wait.
    fn settle(
        &self,
        state: (&mut Call, &mut Self::Kept),
        mode: Mode,
        outcome: O,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<O, O>;

    /// Lends the plan for a hedge beside an attempt that is only slow.
    #[cfg(feature = "hedge")]
    fn plan_for_slow<R>(&self, act: impl FnOnce(&Plan<'_>, &Failure<'_>) -> R) -> R;

    fn budget(&self) -> Option<&Budget>;

    /// When an attempt that starts now is cancelled, which may be never.
    fn expiry(&self, call: &Call) -> Moment;

    /// The outcome of an attempt that was cancelled.
    fn expired(&self) -> Option<O>;

    /// Called with what is kept, each time that the wait is polled.
    fn poll_kept(&self, _: &mut O, _: &mut Context<'_>) {}

    /// Polls the wait that was last decided.
    #[inline]
    fn poll_wait(&self, call: &mut Call, kept: &mut Self::Kept, cx: &mut Context<'_>) -> Poll<()> {
        kept.get_mut().into_iter().for_each(|kept| self.poll_kept(kept, cx));
        kept.poll_wait(call, cx)
    }
}

/// What a call that `J` judges returns.
pub(crate) type Output<J, O> = <<J as Judge<O>>::Kept as Keep<O>>::Output;

/// Runs a blocking call. Each attempt is given the call's deadline.
#[inline]
pub(crate) fn blocking<O, J: Judge<O>>(
    judge: &J,
    mut kept: J::Kept,
    mut attempt: impl FnMut(Moment) -> O,
) -> Output<J, O> {
    let mut call = judge.start(Mode::Blocking);
    let deadline = call.deadline();
    loop {
        let outcome = match kept.in_place_of_attempt(&mut call, || judge.budget()) {
            Some(outcome) => outcome,
            None => nesting::run_as_layer(&mut call, deadline, || attempt(deadline)),
        };
        match judge.settle((&mut call, &mut kept), Mode::Blocking, outcome, Call::decide) {
            ControlFlow::Break(last) => return kept.finish(&call, last),
            ControlFlow::Continue(failed) => kept.keep(&mut call, failed),
        }
        kept.sleep(&mut call);
    }
}

//! One call's dealings with its budget. A hard cap is paid when a retry is decided. An adaptive
//! budget may leave its answer until the wait is over, and learns how the retry went.

use super::{Failure, Plan};
use crate::{
    Budget, Prop, Reason, Value, budget::Fare, classify::is_conflict, decide::Verdict, time::Mode,
};

/// Where the call's latest retry stands with an adaptive budget.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Meter {
    /// The budget has no say in it.
    #[default]
    Off,
    /// It is judged when its wait is over. The number is the budget's successes at the failure.
    Waiting(Mode, u64),
    Skipped(u64),
    Admitted(Fare),
}

/// Credits a call that is starting.
#[inline]
pub(crate) fn begin(budget: Option<&Budget>) {
    budget.into_iter().for_each(Budget::earn);
}

#[inline]
pub(crate) fn is_adaptive(budget: Option<&Budget>) -> bool {
    budget.is_some_and(Budget::is_adaptive)
}

/// Takes a token for a retry. Another thread may have taken the last one since the decision.
pub(super) fn pay(verdict: Verdict, budget: &Budget) -> Verdict {
    let is_settled = matches!(verdict, Verdict::GiveUp(_)) || budget.try_spend();
    if is_settled { verdict } else { Verdict::GiveUp(Reason::Budget) }
}

impl Meter {
    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Waiting(..))
    }

    pub fn was_skipped(&self) -> bool {
        matches!(self, Self::Skipped(_))
    }

    /// Tells `decide` whether a retry can be paid for, and pays for one that it gives.
    #[inline]
    pub fn charge(
        &mut self,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        decide: impl FnOnce(bool) -> Verdict,
    ) -> Verdict {
        let hard_cap = plan.budget.filter(|budget| !budget.is_adaptive());
        let verdict = decide(hard_cap.is_none_or(|budget| budget.available() > 0));
        match plan.budget {
            None => verdict,
            Some(budget) if hard_cap.is_some() => pay(verdict, budget),
            Some(budget) => {
                *self = self.next(budget, plan, failure, &verdict);
                verdict
            }
        }
    }

    /// Tells an adaptive budget how the last retry went, and says how the next one stands.
    fn next(
        self,
        budget: &Budget,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        verdict: &Verdict,
    ) -> Self {
        // A job that is not ready and a conflict between transactions come from a healthy server.
        let is_conflict = |state: Value<'_>| state.as_text().is_some_and(is_conflict);
        let is_healthy =
            failure.is_poll() || plan.subject.get(&Prop::SQL_STATE).is_some_and(is_conflict);
        if let Self::Admitted(fare) = self {
            // So does an answer such as a 404.
            let status = plan.subject.get(&Prop::STATUS_CODE).and_then(|it| it.to_integer());
            let is_answer =
                matches!(verdict, Verdict::GiveUp(Reason::Filtered | Reason::Permanent))
                    || matches!(status, Some(400..500));
            budget.record(fare, is_healthy || is_answer && !failure.is_transient());
        }
        match self {
            _ if is_healthy || matches!(verdict, Verdict::GiveUp(_)) => Self::Off,
            Self::Skipped(successes) => Self::Waiting(plan.mode, successes),
            _ => match budget.prepay(plan.mode.now()) {
                Ok(()) => Self::Admitted(Fare::Paid),
                Err(successes) => Self::Waiting(plan.mode, successes),
            },
        }
    }

    /// Asks the budget about the retry whose wait is over.
    pub fn admit(&mut self, budget: Option<&Budget>) {
        if let (Self::Waiting(mode, successes), Some(budget)) = (*self, budget) {
            let fare = budget.admit(successes, mode.now());
            *self = fare.map_or(Self::Skipped(successes), Self::Admitted);
        }
    }

    /// Tells the budget of a success, if that was a retry that it had admitted.
    #[inline]
    pub fn succeeded<'b>(&self, budget: impl FnOnce() -> Option<&'b Budget>) {
        if let Self::Admitted(fare) = *self {
            budget().into_iter().for_each(|budget| budget.record(fare, true));
        }
    }
}

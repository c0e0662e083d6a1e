//! The judge of a call that follows the rules: an `Operation`, or an adapter's request.

use crate::{
    Budget, Classify, Reason,
    decide::CallState,
    drive::{Judge, Keep},
    engine::{Call, Description, Expiry, Failure, Plan, View, nesting},
    event::Decision,
    operation::Particulars,
    rules::with_rules,
    scope::advice,
    time::{Mode, Moment},
};
use std::{ops::ControlFlow, task::Context, time::Duration};

/// What is known of a managed call, whose attempts each end in an `O`.
pub(crate) trait ManagedCall<O> {
    /// See [`Judge::Kept`].
    type Kept: Keep<O, Output = O>;

    /// Credits the call to its budget, and gives the time that it has.
    fn begin(&self) -> Option<Duration>;

    /// What went wrong, or `None` for a success.
    fn failure(&self, outcome: &O) -> Option<impl Classify>;

    fn with_particulars<R>(&self, act: impl FnOnce(&Particulars<'_>) -> R) -> R;

    fn budget(&self) -> Option<&Budget>;

    /// See [`Judge::poll_kept`].
    fn poll_kept(&self, _: &mut O, _: &mut Context<'_>) {}
}

pub(crate) struct Managed<D>(pub D);

impl<O, D: ManagedCall<O>> Judge<O> for Managed<D> {
    type Kept = D::Kept;
    type Expiry = [Expiry; 1];

    /// The clock is always read, since the rule that will apply is not known yet.
    #[inline]
    fn start(&self, mode: Mode) -> Call {
        advice::note_managed_operation();
        Call::timed(mode, self.0.begin())
    }

    #[inline]
    fn settle(
        &self,
        (call, _): (&mut Call, &mut D::Kept),
        mode: Mode,
        outcome: O,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<O, O> {
        let wait = match self.0.failure(&outcome) {
            Some(error) => {
                let (view, description) = (View::Classified(&error), &Description::default());
                let failure = &Failure { view, description, function: None };
                self.with_plan(mode, failure, |plan| decide(call, plan, failure))
            }
            None => {
                nesting::report_success(|| self.0.with_particulars(|it| it.name()));
                call.report_success_to(|| self.0.budget());
                None
            }
        };
        if wait.is_some() { ControlFlow::Continue(outcome) } else { ControlFlow::Break(outcome) }
    }

    #[cfg(feature = "hedge")]
    fn plan_for_slow<R>(&self, act: impl FnOnce(&Plan<'_>, &Failure<'_>) -> R) -> R {
        let description = &Description::of(crate::engine::Ending::Slow);
        let failure = &Failure { view: View::OPAQUE, description, function: None };
        self.with_plan(Mode::Async, failure, |plan| act(plan, failure))
    }

    fn budget(&self) -> Option<&Budget> {
        self.0.budget()
    }

    fn expiry(&self, _: &Call) -> Moment {
        Moment::NEVER
    }

    fn expired(&self) -> Option<O> {
        None
    }

    fn poll_kept(&self, kept: &mut O, cx: &mut Context<'_>) {
        self.0.poll_kept(kept, cx);
    }
}

impl<D> Managed<D> {
    /// Chooses the rule for `failure`, and checks that the call is safe to repeat.
    #[cold]
    fn with_plan<O, R>(
        &self,
        mode: Mode,
        failure: &Failure<'_>,
        act: impl FnOnce(&Plan<'_>) -> R,
    ) -> R
    where
        D: ManagedCall<O>,
    {
        self.0.with_particulars(|particulars| {
            let subject = &particulars.subject(failure);
            let choice = with_rules(|rules| {
                rules.choose(subject, particulars.default).map(Option::<&_>::cloned)
            });
            let rule = choice.as_ref().ok().and_then(Option::as_ref);
            let policy = match &choice {
                Ok(Some(rule)) => particulars.may_repeat(failure).map(|()| rule.strategy()),
                Ok(None) => Err(Reason::Filtered),
                Err(mismatch) => Err(Reason::Mismatch(mismatch.property().into())),
            };
            let observer = (particulars.observer.as_ref())
                .map(|observer| |decision: &Decision<'_>| observer(&decision.event()));
            act(&Plan {
                policy: policy.as_deref(),
                rule,
                follow: Some(CallState::follow),
                subject,
                host: subject.target.as_ref().and_then(|target| target.host()),
                name: &|| particulars.name(),
                options: &particulars.options,
                mode,
                budget: self.0.budget(),
                wait_from: None,
                error: None,
                observer: observer.as_ref().map(|observer| observer as _),
            })
        })
    }
}

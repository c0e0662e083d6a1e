//! Gathers the inputs of the pure decision, and acts on its verdict.

use super::{
    Call, Failure, Plan,
    call::Progress,
    metering::{self, Meter},
    nesting,
};
use crate::{
    Classify, Reason,
    decide::{Inputs, Occasion, Verdict, decide},
    event::Decision,
    model::{Nanos, nanos},
    time::{self, Mode, Moment},
};
use core::{mem, time::Duration};

impl Call {
    /// Decides what follows a failure and reports it. `Some` is the wait that
    /// [`wait`](Self::wait) or [`sleep`](Self::sleep) will now make.
    #[cold]
    #[inline(never)]
    pub fn decide(&mut self, plan: &Plan<'_>, failure: &Failure<'_>) -> Option<Duration> {
        let mut meter: Meter = mem::take(&mut self.progress().meter);
        let occasion = match (meter.was_skipped(), failure.is_poll()) {
            (true, _) => Occasion::Skip,
            (false, true) => Occasion::NotReady,
            (false, false) => Occasion::Failure,
        };
        let verdict =
            meter.charge(plan, failure, |can_pay| self.ask(occasion, plan, failure, can_pay));
        let progress = self.progress();
        progress.meter = meter;
        progress.nesting.report(plan, failure, &verdict, progress.state.retries() > 0);
        #[cfg(feature = "std")]
        if let Verdict::GiveUp(reason) = &verdict {
            crate::scope::advice::gave_up(reason, plan.name, || {
                failure.is_blank_to(plan.policy.ok())
            });
        }
        self.publish(occasion, plan, &verdict)
    }

    /// Gives up between two attempts, and reports that.
    pub(crate) fn interrupt(&mut self, plan: &Plan<'_>, failure: &Failure<'_>, reason: Reason) {
        let occasion = if failure.is_poll() { Occasion::NotReady } else { Occasion::Failure };
        self.tell(occasion, plan, &Verdict::GiveUp(reason));
    }

    /// Starts the policy afresh, since the attempt that has just failed made progress.
    pub(crate) fn start_afresh(&mut self, mode: Mode) {
        let elapsed = mode.now().since(self.started);
        self.progress().start_afresh(elapsed);
    }

    /// Decides on a hedge, after a failure or beside an attempt that is only slow. `Ok` is the wait
    /// that a hint asks for, or zero.
    ///
    /// The hedge is made if that wait `is_wanted`: it then counts as a retry, and is paid for from
    /// `own_budget` as well. Otherwise the policy stays as it was, for the retries that may follow.
    #[cfg(feature = "hedge")]
    #[cold]
    pub(crate) fn decide_hedge(
        &mut self,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        own_budget: &crate::Budget,
        is_wanted: &dyn Fn(Duration) -> bool,
    ) -> Result<Duration, Reason> {
        let before = self.progress().state.clone();
        let budgets = || plan.budget.into_iter().chain([own_budget]);
        let can_pay = budgets().all(|budget| budget.available() > 0);
        let mut verdict = self.ask(Occasion::Hedge, plan, failure, can_pay);
        let is_made = |verdict: &Verdict| verdict.wait().is_some_and(is_wanted);
        if is_made(&verdict) {
            verdict = budgets().fold(verdict, metering::pay);
        }
        let progress = self.progress();
        if is_made(&verdict) {
            if metering::is_adaptive(plan.budget) {
                progress.meter = Meter::Admitted(crate::budget::Fare::Paid);
            }
            match (failure.is_slow(), failure.is_poll()) {
                (true, _) => progress.attempts = progress.attempts.saturating_add(1),
                (false, true) => _ = self.publish(Occasion::NotReady, plan, &verdict),
                (false, false) => _ = self.publish(Occasion::Failure, plan, &verdict),
            }
        } else {
            progress.state = before;
            // What the other side said to one attempt binds the retry after another.
            let hint_ends = failure.retry_hint().map(|hint| Mode::Async.now().plus(nanos(hint)));
            progress.held_until = progress.held_until.max(hint_ends);
        }
        match verdict {
            Verdict::GiveUp(reason) => Err(reason),
            verdict => Ok(verdict.wait().unwrap_or_default()),
        }
    }

    /// Reads the clock, the halts and the enclosing layers, and asks the pure decision.
    #[inline]
    fn ask(
        &mut self,
        occasion: Occasion,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        can_pay: bool,
    ) -> Verdict {
        let (started, deadline) = (self.started, self.deadline.min(nesting::deadline()));
        let progress = self.progress();
        if let (Some(follow), Ok(policy)) = (plan.follow, plan.policy) {
            follow(&mut progress.state, policy, plan.rule.is_some());
        }
        let times_attempts =
            plan.options.reset_after.is_some() || metering::is_adaptive(plan.budget);
        let is_timed = deadline != Moment::NEVER || plan.policy.is_ok_and(|it| it.is_timed());
        let now = if is_timed || times_attempts { plan.mode.now() } else { started };
        if times_attempts && matches!(occasion, Occasion::Failure | Occasion::NotReady) {
            progress.time_attempt(started, now, plan, failure);
        }
        let own_hint = failure.retry_hint().map(nanos);
        let hint = own_hint.or_else(|| progress.nesting.inherited_hint(plan, failure));
        let halted_on = super::wait::halted(plan.subject);

        let mut inputs = Inputs {
            occasion,
            policy: plan.policy,
            failure: failure.is_error().then_some(plan.subject),
            is_permanent: failure.is_permanent(),
            hint: hint.max(progress.held_until.map(|end| end.since(Mode::Async.now()))),
            hints: plan.options.hints(),
            wait_from: plan.wait_from.filter(|_| occasion != Occasion::Skip),
            elapsed: now.since(started),
            attempt_took: progress.attempt_took,
            until_deadline: deadline.time_left().map(nanos),
            seed: 0,
            is_halted: halted_on.is_some(),
            is_cut_short: false,
            is_affordable: can_pay,
        };
        if inputs.hint.is_some()
            || occasion == Occasion::Skip
            || plan.policy.is_ok_and(|it| it.has_jitter())
        {
            inputs.seed = time::seed();
        }
        let verdict = progress.nesting.offer_cut(plan, progress.state.retries() == 0, |is_cut| {
            inputs.is_cut_short = is_cut;
            decide(&mut progress.state, &inputs)
        });
        if let Verdict::Pause(_) = verdict {
            progress.paused_on = halted_on;
        }
        verdict
    }

    /// Counts the attempt, keeps the wait, and tells whoever listens.
    #[inline]
    fn publish(
        &mut self,
        occasion: Occasion,
        plan: &Plan<'_>,
        verdict: &Verdict,
    ) -> Option<Duration> {
        let progress = self.progress();
        progress.attempts = progress.attempts.saturating_add((occasion != Occasion::Skip).into());
        progress.wait = verdict.wait().unwrap_or_default();
        self.tell(occasion, plan, verdict);
        verdict.wait()
    }

    #[inline]
    fn tell(&self, occasion: Occasion, plan: &Plan<'_>, verdict: &Verdict) {
        let Plan { rule, subject, host, name, error, observer, mode, .. } = *plan;
        let (attempt, started) = (self.failed_attempts(), (mode, self.started));
        let policy = plan.policy.ok();
        Decision { attempt, occasion, verdict, rule, policy, subject, host, name, error, started }
            .publish(observer);
    }
}

impl Progress {
    fn start_afresh(&mut self, elapsed: Nanos) {
        self.state.start_afresh(elapsed);
        self.nesting.forget_attempt();
    }

    /// Notes how long the attempt took. One that lasted `reset_after` starts the policy afresh.
    fn time_attempt(
        &mut self,
        call_started: Moment,
        now: Moment,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
    ) {
        self.attempt_took =
            now.since(self.attempt_started.get_or_insert((plan.mode, call_started)).1);
        let healthy: Option<Nanos> = plan.options.reset_after.map(nanos);
        if healthy.is_some_and(|it| self.attempt_took >= it) && !failure.never_got_going() {
            self.start_afresh(now.since(call_started));
        }
    }
}

//! Gathers the inputs of the pure decision, and acts on its verdict.

use super::{Call, Failure, Plan, progress::Meter};
use crate::{
    Classify, Predicate, Prop, Value,
    decide::{Inputs, Occasion, Verdict, decide},
    model::{Nanos, nanos},
    runtime::{
        Budget, Reason, advice,
        budget::Fare,
        context::{layers, ledger::HintedFailure},
        event::Decision,
        registry::halt,
        time::{self, Clock, Moment},
    },
    step::{Lookup, Truth},
};
use std::{mem, time::Duration};

impl Call {
    /// Decides what follows a failure and reports it. `Some` is the wait that
    /// [`wait`](Self::wait) or [`sleep`](Self::sleep) will now make.
    #[cold]
    #[inline(never)]
    pub fn decide(&mut self, plan: &Plan<'_>, failure: &Failure<'_>) -> Option<Duration> {
        let meter = mem::take(&mut self.progress().meter);
        let occasion = match meter {
            Meter::Skipped(_) => Occasion::Skip,
            _ if failure.is_poll() => Occasion::NotReady,
            _ => Occasion::Failure,
        };
        // A hard cap is paid now, and an adaptive budget after the wait.
        let hard_cap = plan.budget.filter(|budget| !budget.is_adaptive());
        let verdict = self.ask(occasion, plan, failure, hard_cap.as_slice());
        let verdict = pay(verdict, hard_cap.as_slice());
        if let Some(budget) = plan.budget.filter(|budget| budget.is_adaptive()) {
            self.progress().meter = next_meter(meter, budget, plan, failure, &verdict);
        }
        match &verdict {
            Verdict::Retry(wait) if layers::depth() > 0 && failure.retry_hint().is_some() => {
                let end = Clock::Async.now().plus(*wait);
                layers::ledgers().iter().for_each(|ledger| ledger.waits_out_hint(end));
            }
            Verdict::Retry(_) => {}
            Verdict::Pause(_) => {
                self.progress().paused_on = Some(halt::tested_properties(plan.subject));
            }
            Verdict::GiveUp(reason) => self.give_up(reason, plan, failure),
        }
        self.report(occasion, plan, &verdict)
    }

    /// Decides on a hedge, after a failure or beside an attempt that is only slow. `Ok` is the wait
    /// that a hint asks for, or zero.
    ///
    /// The hedge is made if that wait `is_wanted`: it then counts as a retry, and is paid for from
    /// `own_budget` as well. Otherwise the policy stays as it was, for the retries that may follow.
    #[cold]
    pub(crate) fn decide_hedge(
        &mut self,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        own_budget: &Budget,
        is_wanted: &dyn Fn(Duration) -> bool,
    ) -> Result<Duration, Reason> {
        let before = self.progress().state.clone();
        let budgets = Vec::from_iter(plan.budget.into_iter().chain([own_budget]));
        let mut verdict = self.ask(Occasion::Hedge, plan, failure, &budgets);
        let is_made = |verdict: &Verdict| matches!(*verdict, Verdict::Retry(wait) if is_wanted(Duration::from_nanos(wait)));
        if is_made(&verdict) {
            verdict = pay(verdict, &budgets);
        }
        let progress = self.progress();
        if !is_made(&verdict) {
            progress.state = before;
            // What the other side said to one attempt binds the retry after another.
            let hint_ends = failure.retry_hint().map(|hint| Clock::Async.now().plus(nanos(hint)));
            progress.held_until = progress.held_until.max(hint_ends);
        } else if failure.is_slow() {
            progress.attempts = progress.attempts.saturating_add(1);
        } else {
            self.report(Occasion::Hedge, plan, &verdict);
        }
        match verdict {
            Verdict::Retry(wait) | Verdict::Pause(wait) => Ok(Duration::from_nanos(wait)),
            Verdict::GiveUp(reason) => Err(reason),
        }
    }

    /// Reads the clock, the halts and the enclosing layers, and asks the pure decision.
    #[inline]
    fn ask(
        &mut self,
        occasion: Occasion,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        payers: &[&Budget],
    ) -> Verdict {
        if let (Some(follow), Ok(policy)) = (plan.follow, plan.policy) {
            follow(&mut self.progress().state, policy, plan.rule.is_some());
        }
        let elapsed = self.read_clock(occasion, plan, failure);
        let deadline = self.deadline.min(layers::deadline());
        let hint = self.hint(plan, failure);
        let progress = self.progress();

        // Taken before the decision, so that two threads cannot both take the last one.
        let may_be_cut = progress.state.retries() == 0 && !plan.options.independent;
        let cut = (may_be_cut && !progress.is_cut_short && layers::any_ledger()).then(plan.name);
        let cut = cut.and_then(|name| {
            layers::ledgers().into_iter().rfind(|it| it.take_cut(&name)).zip(Some(name))
        });

        let inputs = Inputs {
            occasion,
            policy: plan.policy,
            failure: failure.is_error().then_some(plan.subject),
            is_permanent: failure.is_permanent() || is_explicit_trap(plan.subject),
            hint,
            hints: plan.options.hints(),
            elapsed,
            attempt_took: progress.attempt_took,
            until_deadline: deadline.time_left().map(nanos),
            seed: time::seed(),
            is_halted: halt::is_halted(plan.subject),
            is_cut_short: progress.is_cut_short || cut.is_some(),
            is_affordable: payers.iter().all(|budget| budget.available() > 0),
        };
        let verdict = decide(&mut progress.state, &inputs);
        if let Some((ledger, name)) = cut {
            progress.is_cut_short = matches!(verdict, Verdict::GiveUp(Reason::Nested));
            if !progress.is_cut_short {
                ledger.return_cut(&name);
            }
        }
        verdict
    }

    /// The time since the call began, or zero where nothing depends on it. An attempt that lasted
    /// `reset_after` starts the policy afresh.
    fn read_clock(&mut self, occasion: Occasion, plan: &Plan<'_>, failure: &Failure<'_>) -> Nanos {
        let Plan { options, clock, .. } = *plan;
        let times_attempts =
            options.reset_after.is_some() || plan.budget.is_some_and(Budget::is_adaptive);
        let has_deadline = self.deadline.min(layers::deadline()) != Moment::NEVER;
        let is_needed =
            times_attempts || has_deadline || plan.policy.is_ok_and(|policy| policy.is_timed());
        let (started, progress) = (self.started, self.progress());
        // The value that a poll waits for may well come from a call that failed last time.
        let cuts_inner_calls = !options.independent && !failure.is_poll();
        if occasion != Occasion::Skip {
            progress.cuts_on = cuts_inner_calls.then_some(clock);
        }
        if !is_needed {
            return 0;
        }
        let now = clock.now();
        if times_attempts && matches!(occasion, Occasion::Failure | Occasion::NotReady) {
            progress.attempt_took =
                now.since(progress.attempt_started.get_or_insert((clock, started)).1);
            let was_long = options.reset_after.is_some_and(|it| progress.attempt_took >= nanos(it));
            if was_long && !failure.never_got_going() {
                progress.state.start_afresh(now.since(started));
                progress.cuts_on = None;
            }
        }
        now.since(started)
    }

    /// The longest of the failure's own hint, one that it lost on its way out of an inner call, and
    /// one that another attempt of a hedged call was given.
    fn hint(&mut self, plan: &Plan<'_>, failure: &Failure<'_>) -> Option<Nanos> {
        let progress = self.progress();
        let inherited = progress.ledger.as_ref().and_then(|ledger| match failure.is_slow() {
            true => ledger.hint_being_waited_out(),
            false => ledger.hint_for(&code(plan.subject)?),
        });
        let left = inherited.max(progress.held_until).map(|end| end.since(Clock::Async.now()));
        failure.retry_hint().map(nanos).max(left)
    }

    /// Tells the enclosing layers, and warns of a filter that had nothing to test.
    fn give_up(&mut self, reason: &Reason, plan: &Plan<'_>, failure: &Failure<'_>) {
        let is_filtered = matches!(reason, Reason::Filtered | Reason::MissingProperty(_));
        if is_filtered && advice::ENABLED && failure.is_blank_to(plan.policy.ok()) {
            advice::filtered_a_blank_failure();
        }
        if layers::depth() == 0 {
            return;
        }
        let has_retried = self.progress().state.retries() > 0 && !failure.is_poll();
        let is_used_up = match reason {
            Reason::Nested => true,
            Reason::Exhausted | Reason::Deadline | Reason::Budget => has_retried,
            // The last stage of a policy can be a filter. An answer such as a 404 uses nothing up.
            _ => has_retried && is_filtered && is_transient(plan.subject),
        };
        let name = is_used_up.then(plan.name);
        let hint = self.hint(plan, failure).filter(|_| !plan.options.ignore_hints);
        let hinted = hint.zip(code(plan.subject)).map(|(hint, code)| HintedFailure {
            code: code.into_owned(),
            until: Clock::Async.now().plus(hint),
        });
        for ledger in layers::ledgers() {
            ledger.gave_up(name.as_ref(), hinted.clone());
        }
    }

    /// Counts the attempt, keeps the wait, and publishes the verdict.
    fn report(
        &mut self,
        occasion: Occasion,
        plan: &Plan<'_>,
        verdict: &Verdict,
    ) -> Option<Duration> {
        let progress = self.progress();
        progress.attempts = progress.attempts.saturating_add((occasion != Occasion::Skip).into());
        let Plan { rule, subject, host, .. } = *plan;
        let decision =
            Decision { attempt: progress.attempts, occasion, verdict, rule, subject, host };
        #[cfg(any(feature = "metrics", feature = "tracing"))]
        crate::runtime::telemetry::publish(&decision);
        if let Some(observer) = plan.observer {
            observer(&decision);
        }
        let (Verdict::Retry(wait) | Verdict::Pause(wait)) = *verdict else { return None };
        progress.wait = wait;
        Some(Duration::from_nanos(wait))
    }
}

/// Takes a token of each budget for a retry. Another thread may have taken the last one meanwhile.
fn pay(verdict: Verdict, payers: &[&Budget]) -> Verdict {
    let is_settled =
        matches!(verdict, Verdict::GiveUp(_)) || payers.iter().all(|budget| budget.try_spend());
    if is_settled { verdict } else { Verdict::GiveUp(Reason::Budget) }
}

/// Tells an adaptive budget how the last retry went, and says whether it will judge the next.
fn next_meter(
    last: Meter,
    budget: &Budget,
    plan: &Plan<'_>,
    failure: &Failure<'_>,
    verdict: &Verdict,
) -> Meter {
    // A job that is not ready and a conflict between transactions come from a healthy server.
    let is_conflict = |state: Value<'_>| state.as_text().is_some_and(crate::classify::is_conflict);
    let is_healthy =
        failure.is_poll() || plan.subject.get(&Prop::SQL_STATE).is_some_and(is_conflict);
    if let Meter::Admitted(fare) = last {
        // So does an answer such as a 404.
        let status = plan.subject.get(&Prop::STATUS_CODE).and_then(|it| it.to_integer());
        let is_answer = matches!(verdict, Verdict::GiveUp(Reason::Filtered | Reason::Permanent))
            || matches!(status, Some(400..500));
        budget.record(fare, is_healthy || is_answer && !is_transient(plan.subject));
    }
    match last {
        _ if is_healthy || matches!(verdict, Verdict::GiveUp(_)) => Meter::Off,
        Meter::Skipped(successes) => Meter::Waiting(plan.clock, successes),
        _ => match budget.prepay(plan.clock.now()) {
            Ok(()) => Meter::Admitted(Fare::Paid),
            Err(successes) => Meter::Waiting(plan.clock, successes),
        },
    }
}

fn code(subject: &dyn Lookup) -> Option<Value<'_>> {
    subject.get(&Prop::STATUS_CODE).or_else(|| subject.get(&Prop::GRPC_CODE))
}

fn is_transient(subject: &dyn Lookup) -> bool {
    matches!(Predicate::transient().truth(subject), Truth::Known(true))
}

fn is_explicit_trap(subject: &dyn Lookup) -> bool {
    subject.get(&Prop::TRAP_TYPE).is_some_and(|kind| kind.as_text() == Some("explicit"))
}

//! The one decision: after this failure, wait this long, or give up for this reason. A hedge
//! is a retry that does not wait for the policy, and often not for a failure either.

use super::{
    Call, Failure, Plan, Source,
    hint::{honour_hint, pass_hint_outward},
    ledger::LayerName,
};
use crate::{
    Classify, NamedPolicy, Policy, Prop, Value,
    model::{Builtin, Nanos, PredicateNode, nanos},
    runtime::{
        Budget, Event, Reason, advice,
        context::layers,
        event,
        registry::{Subject, with_rules},
        target::Target,
        time::{self, Clock, Moment},
    },
    step::{Lookup, cursor::Stop},
};
use std::time::Duration;

/// The kind of attempt that is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Retry,
    Hedge,
}

impl Call {
    /// Decides what follows a failure and reports it. `Some` is the wait that
    /// [`wait`](Self::wait) or [`sleep`](Self::sleep) will now make.
    #[cold]
    #[inline(never)]
    pub fn decide(&mut self, plan: Plan<'_>, failure: &Failure<'_>) -> Option<Duration> {
        let subject = subject_of(plan, failure);
        let mut rule = None;
        let verdict = self.judge(Next::Retry, plan, failure, &subject, &mut rule);
        // Last, so that a token is never taken for a retry that is not made.
        let verdict = verdict.and_then(|wait| pay(plan.budget).map(|()| wait));
        self.report(plan, &subject, rule, verdict)
    }

    /// Decides on a hedge, after `failure` or beside an attempt that is only slow. `Ok` is the wait
    /// that a hint asks for, or zero.
    ///
    /// The hedge is made if that wait `is_wanted`: it then counts as a retry, and is paid for from
    /// `own_budget` as well. Otherwise the policy stays as it was, for the retries that may follow.
    #[cold]
    pub(crate) fn decide_hedge(
        &mut self,
        plan: Plan<'_>,
        failure: Option<&Failure<'_>>,
        own_budget: &Budget,
        is_wanted: &dyn Fn(Duration) -> bool,
    ) -> Result<Duration, Reason> {
        let slow = Failure::not_ready();
        let cause = failure.unwrap_or(&slow);
        let subject = subject_of(plan, cause);
        let (mut rule, tracks) = (None, self.progress().tracks.clone());
        let verdict = self.judge(Next::Hedge, plan, cause, &subject, &mut rule).and_then(|wait| {
            if is_wanted(wait) {
                pay_both(own_budget, plan.budget)?;
            }
            Ok(wait)
        });
        match verdict {
            Ok(wait) if is_wanted(wait) && failure.is_some() => {
                self.report(plan, &subject, rule, Ok(wait));
            }
            Ok(wait) if is_wanted(wait) => {
                let progress = self.progress();
                progress.early_hedges = progress.early_hedges.saturating_add(1);
                progress.retries = progress.retries.saturating_add(1);
            }
            _ => {
                self.progress().tracks = tracks;
                // What the other side said to one attempt binds the retry after another.
                if let Some(hint) = cause.retry_hint().map(nanos) {
                    let held_until = &mut self.progress().held_until;
                    *held_until = (*held_until).max(Some(Clock::Async.now().plus(hint)));
                }
            }
        }
        verdict
    }

    /// Counts a failure, and publishes what follows it.
    #[inline]
    fn report(
        &mut self,
        plan: Plan<'_>,
        subject: &Subject<'_>,
        rule: Option<NamedPolicy>,
        verdict: Result<Duration, Reason>,
    ) -> Option<Duration> {
        let progress = self.progress();
        progress.failures = progress.failures.saturating_add(1);
        let wait = verdict.as_ref().ok().copied();
        if let Some(wait) = wait {
            progress.retries = progress.retries.saturating_add(1);
            progress.wait = wait;
        }
        let text = |prop| subject.get(&prop)?.as_text().map(str::to_owned);
        event::publish(plan.observer, || Event {
            attempt: progress.failures.saturating_add(progress.early_hedges),
            verdict,
            rule: rule.map(|rule| rule.name().to_owned()),
            function: text(Prop::FUNCTION),
            verb: text(Prop::VERB),
            host: text(Prop::URI_HOST),
            error_type: text(Prop::ERROR_TYPE),
            status_code: subject.get(&Prop::STATUS_CODE).as_ref().and_then(Value::to_integer),
            grpc_code: text(Prop::GRPC_CODE),
            sql_state: text(Prop::SQL_STATE),
            db_type: text(Prop::DB_TYPE),
        });
        wait
    }

    fn judge(
        &mut self,
        next: Next,
        plan: Plan<'_>,
        failure: &Failure<'_>,
        subject: &Subject<'_>,
        rule: &mut Option<NamedPolicy>,
    ) -> Result<Duration, Reason> {
        let own_hint = pass_hint_outward(plan.options, failure);
        if failure.is_permanent() || is_explicit_trap(subject) {
            return Err(Reason::Permanent);
        }
        let is_halted;
        (*rule, is_halted) = consult_rules(plan, subject)?;
        let (policy, name) = match (plan.source, &*rule) {
            (Source::Policy(own), rule) => {
                let policy = rule.as_ref().map_or(own, NamedPolicy::strategy);
                (policy, LayerName::Policy(own, plan.options.function))
            }
            (Source::Rules(_), None) => return Err(filtered(Reason::Filtered, None, failure)),
            (Source::Rules(operation), Some(rule)) => {
                operation.may_repeat(failure)?;
                (
                    rule.strategy(),
                    LayerName::Host(operation.destination(subject.host()), Some(rule.name())),
                )
            }
        };
        if is_halted {
            return Err(Reason::Halted);
        }
        // A job that is not ready says nothing of its dependency's health, or of the next job.
        let is_poll = failure.is_poll && next == Next::Retry;
        let was_spent =
            || layers::outermost_ledger().is_some_and(|it| it.is_spent(name, layers::depth()));
        if !is_poll && self.progress().failures == 0 && was_spent() {
            return Err(Reason::Nested);
        }

        let verdict = self.ask_policy(next, plan, policy, failure, subject, own_hint);
        // A filter or a deadline can be what ends the retries. Beside a hedge, a running attempt
        // may yet succeed.
        let is_used_up = match verdict {
            Err(Reason::Exhausted) => true,
            Err(_) => self.progress().retries > 0,
            Ok(_) => false,
        };
        if is_used_up
            && !is_poll
            && next == Next::Retry
            && let Some(outermost) = layers::ledgers().first()
        {
            outermost.spend(name, layers::depth());
        }
        verdict
    }

    /// The policy's wait, fitted to the deadlines and hints.
    fn ask_policy(
        &mut self,
        next: Next,
        plan: Plan<'_>,
        policy: &Policy,
        failure: &Failure<'_>,
        subject: &Subject<'_>,
        own_hint: Option<Nanos>,
    ) -> Result<Duration, Reason> {
        let (elapsed, stalled) =
            self.elapsed(next == Next::Retry && !failure.timed_out, plan, policy);
        let tested = (!failure.is_poll).then_some(subject as &dyn Lookup);
        let step = self.progress().cursor(policy).step(policy, elapsed, tested, &mut time::random);
        let mut grant = step.map_err(|stop| match stop {
            Stop::Exhausted => Reason::Exhausted,
            Stop::Filtered => filtered(Reason::Filtered, Some(policy), failure),
            Stop::Missing(prop) => {
                filtered(Reason::MissingProperty(prop.to_string()), Some(policy), failure)
            }
            Stop::Mismatch(prop) => Reason::Mismatch(prop.to_string()),
        })?;
        if next == Next::Hedge {
            grant.wait = 0;
        }

        let until_deadline =
            self.any_deadline().map(|end| end.since(Clock::Async.now()).saturating_sub(stalled));
        if until_deadline.is_some_and(|left| grant.wait >= left) {
            return Err(Reason::Deadline);
        }
        let wait = match own_hint.max(self.inner_hint(policy, plan.options)) {
            Some(hint) => honour_hint(hint, grant, elapsed, until_deadline, plan.options)?,
            None => grant.wait,
        };
        Ok(Duration::from_nanos(wait))
    }

    /// The time since the policy started, and how much of it stands in for a clock that has
    /// stopped. An attempt that lasted `reset_after` starts the policy afresh first, unless it
    /// hung until its timeout.
    fn elapsed(&mut self, may_reset: bool, plan: Plan<'_>, policy: &Policy) -> (Nanos, Nanos) {
        let reset_after = plan.options.reset_after.filter(|_| may_reset);
        if !policy.is_timed() && reset_after.is_none() && self.any_deadline().is_none() {
            return (0, 0);
        }
        let (now, started) = (plan.clock.now(), self.started);
        if let Some(reset_after) = reset_after {
            let progress = self.progress();
            let (_, attempt_started) =
                *progress.attempt_started.get_or_insert((plan.clock, started));
            if now.since(attempt_started) >= nanos(reset_after) {
                progress.start_afresh();
                self.started = now;
            }
        }
        let on_the_clock = now.since(self.started);
        let elapsed = self.progress().stall.correct(on_the_clock);
        (elapsed, elapsed - on_the_clock)
    }

    /// The first of this call's deadline and the enclosing ones. Only async calls have them.
    fn any_deadline(&self) -> Option<Moment> {
        Some(self.deadline.min(layers::deadline())).filter(|first| *first != Moment::NEVER)
    }
}

fn pay(budget: Option<&Budget>) -> Result<(), Reason> {
    if budget.is_none_or(Budget::try_spend) { Ok(()) } else { Err(Reason::Budget) }
}

/// Looks at `own` first, so that only a race for its last token can waste one of `shared`.
fn pay_both(own: &Budget, shared: Option<&Budget>) -> Result<(), Reason> {
    if own.available() == 0 {
        return Err(Reason::Budget);
    }
    pay(shared).and_then(|()| pay(Some(own)))
}

fn subject_of<'a>(plan: Plan<'a>, failure: &'a Failure<'a>) -> Subject<'a> {
    let mut subject = Subject::new(failure);
    subject.function = plan.options.function.and_then(|place| place.split(' ').next());
    if let Source::Rules(operation) = plan.source {
        subject.target = Some(Target::new(operation.verb(), operation.uri()));
        subject.extra = operation.properties();
    }
    subject
}

/// The rule to follow, if any, and whether an operator has halted this retry.
fn consult_rules(
    plan: Plan<'_>,
    subject: &Subject<'_>,
) -> Result<(Option<NamedPolicy>, bool), Reason> {
    with_rules(|rules| {
        let rule = match plan.source {
            Source::Policy(_) => plan.options.rule.and_then(|name| rules.by_name(name)),
            Source::Rules(_) => {
                rules.choose(subject).map_err(|it| Reason::Mismatch(it.property().into()))?
            }
        };
        let rule = rule.cloned();
        #[cfg(feature = "golem")]
        let rule = rule.or_else(|| crate::runtime::golem::tuned_rule(plan.options.rule?));
        Ok((rule, rules.is_halted(subject)))
    })
}

fn is_explicit_trap(subject: &Subject<'_>) -> bool {
    subject.get(&Prop::TRAP_TYPE).is_some_and(|kind| kind.as_text() == Some("explicit"))
}

/// Passes `reason` on, with advice if the failure has nothing that any filter could have tested.
fn filtered(reason: Reason, policy: Option<&Policy>, failure: &Failure<'_>) -> Reason {
    if advice::ENABLED {
        let has = |name: &str| failure.property(name).is_some();
        let mut has_any = Builtin::ALL.iter().any(|builtin| has(builtin.name()));
        policy.unwrap_or(const { &Policy::never() }).visit_filters(&mut |filter| {
            filter.visit_tests(false, &mut |node, _| {
                has_any |= matches!(node, PredicateNode::Test(test) if has(test.prop.name()));
            });
        });
        if !has_any {
            advice::filtered_a_blank_failure();
        }
    }
    reason
}

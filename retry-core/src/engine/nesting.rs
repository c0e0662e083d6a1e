//! One call among nested layers: what it tells the layers around it, and what it learns from the
//! calls inside it. `scope/ledger.rs` has an example.

use super::{Call, Failure, Plan};
use crate::{
    Classify, Prop, Reason, Value,
    decide::Verdict,
    model::{CallName, Nanos, nanos},
    scope::{
        layers::{self, Deadline, Layer, LedgerOwner},
        ledger::Ledger,
    },
    time::{Mode, Moment},
};
use std::sync::Arc;

pub(crate) use layers::deadline;

#[derive(Debug, Default)]
pub(crate) struct Nesting {
    /// Made by the first inner call that has something to tell.
    ledger: Option<Arc<Ledger>>,
    /// The depth of the enclosing layer that allows this call a single attempt.
    cut_by: Option<usize>,
    /// How to tell the time, if the next attempt is to cut the calls inside it short.
    cuts_on: Option<Mode>,
    /// The last attempt was a healthy session, so what failed in it is forgotten.
    is_afresh: bool,
}

/// Runs an attempt, or one poll of it, so that the calls inside find this call and its `deadline`.
#[inline]
pub(crate) fn run_as_layer<R>(call: &mut Call, deadline: Moment, attempt: impl FnOnce() -> R) -> R {
    let _deadline = Deadline::set(deadline);
    let layer = Layer::enter(call);
    let output = attempt();
    layer.leave();
    output
}

/// Tells the enclosing layers that a call succeeded. Its name is worked out only if it can matter.
#[inline]
pub(crate) fn report_success(name: impl Fn() -> CallName) {
    #[cold]
    #[inline(never)]
    fn report(name: impl Fn() -> CallName) {
        layers::report_success(&name);
    }
    if layers::any_ledger() {
        report(name);
    }
}

impl Nesting {
    /// A hint that the failure lost on its way out of an inner call. For an attempt that is only
    /// slow, it is one that an inner call is waiting out.
    #[inline]
    pub fn inherited_hint(&self, plan: &Plan<'_>, failure: &Failure<'_>) -> Option<Nanos> {
        let (ledger, now) = (self.ledger.as_ref()?, Mode::Async.now());
        match failure.is_slow() {
            true => ledger.hint_being_waited_out().map(|end| end.since(now)),
            false => ledger.hint_for(&code(plan)?, now),
        }
    }

    /// Tells `decide` whether an enclosing layer cuts this call short. That can only happen at its
    /// first retry, which `is_first`.
    #[inline]
    pub fn offer_cut(
        &mut self,
        plan: &Plan<'_>,
        is_first: bool,
        decide: impl FnOnce(bool) -> Verdict,
    ) -> Verdict {
        // Taken before the decision, so that two threads cannot both take the last one.
        let may_be_cut = is_first && !plan.options.independent && self.cut_by.is_none();
        let cut = (may_be_cut && layers::any_ledger()).then(|| take_cut(plan)).flatten();
        let verdict = decide(self.cut_by.is_some() || cut.is_some());
        match (cut, &verdict) {
            (Some(depth), Verdict::GiveUp(Reason::Nested)) => self.cut_by = Some(depth),
            (Some(depth), _) => layers::ledgers()[depth].return_cut(&(plan.name)()),
            (None, _) => {}
        }
        verdict
    }

    /// Notes the verdict on a failure, and tells the enclosing layers what they need of it.
    #[inline]
    pub fn report(
        &mut self,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        verdict: &Verdict,
        has_retried: bool,
    ) {
        // The value that a poll waits for may well come from a call that failed last time.
        self.cuts_on = (!plan.options.independent && !failure.is_poll()).then_some(plan.mode);
        if layers::depth() > 0 {
            self.report_outward(plan, failure, verdict, has_retried && !failure.is_poll());
        }
    }

    fn report_outward(
        &self,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        verdict: &Verdict,
        has_retried: bool,
    ) {
        let hint = failure.retry_hint().map(nanos).or_else(|| self.inherited_hint(plan, failure));
        let hint = hint.filter(|_| !plan.options.ignore_hints);
        let reason = match (verdict, hint) {
            (Verdict::GiveUp(reason), _) => reason,
            (Verdict::Retry(wait), Some(_)) => {
                let end = Mode::Async.now().plus(*wait);
                return layers::ledgers().iter().for_each(|ledger| ledger.waits_out_hint(end));
            }
            _ => return,
        };
        // The outermost layer that is to count this call as having used up its retries. Say that
        // A encloses B, and B cut this call short because it gave up in B's last attempt. A counted
        // it then, so now only B and the layers inside B count it.
        let counts_from = match reason {
            Reason::Nested => self.cut_by,
            Reason::Exhausted | Reason::Deadline | Reason::Budget => has_retried.then_some(0),
            // The last stage of a policy can be a filter. An answer such as a 404 uses nothing up.
            Reason::Filtered | Reason::MissingProperty(_) => {
                (has_retried && failure.is_transient()).then_some(0)
            }
            _ => None,
        };
        let name = counts_from.map(|_| (plan.name)());
        let hinted = code(plan).zip(hint).map(|(code, hint)| (code, hint, Mode::Async.now()));
        for (depth, ledger) in layers::ledgers().iter().enumerate() {
            ledger.gave_up(name.as_ref().filter(|_| counts_from <= Some(depth)), hinted.as_ref());
        }
    }

    /// Gives the calls inside their retries back, since the policy has started afresh.
    pub fn forget_attempt(&mut self) {
        self.is_afresh = true;
    }

    #[inline]
    pub fn begin_attempt(&mut self) {
        let is_afresh = std::mem::take(&mut self.is_afresh);
        let cuts_on = self.cuts_on.filter(|_| !is_afresh);
        if let Some(ledger) = &self.ledger {
            ledger.next_attempt(cuts_on.map(|mode| (mode, mode.now())));
        }
    }
}

/// The depth of the innermost layer that cuts this call short. A layer in whose failed attempt two
/// calls of this name gave up does so for the next two, and this uses up one of those.
fn take_cut(plan: &Plan<'_>) -> Option<usize> {
    let name = (plan.name)();
    layers::ledgers().iter().rposition(|ledger| ledger.take_cut(&name))
}

fn code<'a>(plan: &Plan<'a>) -> Option<Value<'a>> {
    plan.subject.get(&Prop::STATUS_CODE).or_else(|| plan.subject.get(&Prop::GRPC_CODE))
}

/// An attached task can outlive the call, and must then be free of it.
impl Drop for Nesting {
    fn drop(&mut self) {
        if let Some(ledger) = &self.ledger {
            ledger.close();
        }
    }
}

impl LedgerOwner for Call {
    #[inline]
    fn ledger(&self) -> Option<&Arc<Ledger>> {
        self.progress.as_ref()?.nesting.ledger.as_ref()
    }

    fn keep_ledger(&mut self, ledger: Arc<Ledger>) {
        if self.ledger().is_none() {
            ledger.tighten_deadline(self.deadline);
            self.progress().nesting.ledger = Some(ledger);
        }
    }
}

//! When a call's next hedge starts. Nothing here is generic, or touches a future.

use super::{Hedge, Trigger};
use crate::{
    engine::{Call, Failure, Plan},
    model::nanos,
    time::{Mode, Moment},
};
use std::time::Duration;

/// What a failure leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequel {
    /// The other attempts run on.
    RunOn,
    /// They run on, and a hedge joins them.
    Hedge,
    /// The group is over. The call returns, or waits and starts another.
    End,
}

/// The hedging state of one call. A retry starts a new group of attempts, under the same cap.
pub(super) struct Group<'a> {
    pub hedge: &'a Hedge,
    /// False for a hedge alone, which has no policy to fall back on.
    retries: bool,
    hedges_left: u32,
    started: Moment,
    pub next_hedge: Moment,
    /// The group began with a hedge, because every attempt before it had failed.
    began_with_hedge: bool,
}

impl<'a> Group<'a> {
    #[inline]
    pub fn new(hedge: &'a Hedge, retries: bool) -> Self {
        hedge.counters.calls.count();
        hedge.budget.earn();
        Self {
            hedge,
            retries,
            hedges_left: hedge.settings.max_hedges,
            started: Moment::default(),
            next_hedge: Moment::NEVER,
            began_with_hedge: false,
        }
    }

    /// The group's first attempt starts now.
    #[inline]
    pub fn begin(&mut self) {
        self.started = Mode::Async.now();
        self.plan_next_hedge(self.started);
    }

    #[inline]
    fn plan_next_hedge(&mut self, now: Moment) {
        let delay = self.hedge.delay_nanos().filter(|_| self.hedges_left > 0);
        self.next_hedge = delay.map_or(Moment::NEVER, |delay| now.plus(delay));
    }

    #[inline]
    pub fn succeeded(&self, by_hedge: bool) {
        self.measure();
        if by_hedge || self.began_with_hedge {
            self.hedge.counters.won.count();
        }
    }

    /// Measures from the first attempt's start, whichever attempt answered. A hedged call so stays
    /// above the percentile, where a hedge's own time would pull the delay ever lower.
    #[inline]
    fn measure(&self) {
        if let Trigger::Percentile(percentile) = self.hedge.settings.trigger {
            self.hedge.latencies.record(Mode::Async.now().since(self.started), percentile);
        }
    }

    /// The call makes no further hedge.
    pub fn end_hedging(&mut self) {
        (self.hedges_left, self.next_hedge) = (0, Moment::NEVER);
    }

    /// The delay has passed. True if a hedge is to start.
    #[cold]
    pub fn after_delay(&mut self, call: &mut Call, plan: &Plan<'_>, slow: &Failure<'_>) -> bool {
        self.ask(call, plan, slow, false).is_some()
    }

    /// An attempt has failed. The wait is `Some` if another attempt follows from that.
    #[cold]
    pub fn after_failure(
        &mut self,
        call: &mut Call,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        others_run: bool,
    ) -> (Sequel, Option<Duration>) {
        if call.follows_skip() {
            // The group has dealt with this failure already.
        } else if !failure.is_transient() {
            // It is an answer, as a 404 is. An outage's quick failures say nothing of latency.
            self.measure();
        } else if others_run {
            // Asked even past the cap, so that the call learns of a hint.
            let wait = self.ask(call, plan, failure, false);
            return (if wait.is_some() { Sequel::Hedge } else { Sequel::RunOn }, wait);
        } else if self.hedges_left > 0 {
            // Where there are retries, it is they that wait out a hint.
            let wait = self.ask(call, plan, failure, !self.retries);
            if wait.is_some() {
                self.began_with_hedge = true;
                return (Sequel::End, wait);
            }
        }
        self.began_with_hedge = false;
        (Sequel::End, if self.retries { call.decide(plan, failure) } else { None })
    }

    /// Asks for a hedge. `Some` is the wait before it, which is zero unless it `may_wait`.
    fn ask(
        &mut self,
        call: &mut Call,
        plan: &Plan<'_>,
        failure: &Failure<'_>,
        may_wait: bool,
    ) -> Option<Duration> {
        let Hedge { budget, counters, .. } = self.hedge;
        let is_under_cap = self.hedges_left > 0;
        let is_wanted = |wait: Duration| is_under_cap && (may_wait || wait.is_zero());
        let verdict = call.decide_hedge(plan, failure, budget, &is_wanted);
        if !is_under_cap {
            return None;
        }
        match verdict {
            Ok(wait) if is_wanted(wait) => {
                counters.issued.count();
                self.hedges_left -= 1;
                self.plan_next_hedge(Mode::Async.now());
                return Some(wait);
            }
            Ok(hint) => self.next_hedge = Mode::Async.now().plus(nanos(hint)),
            Err(_) => {
                counters.suppressed.count();
                self.end_hedging();
            }
        }
        None
    }
}

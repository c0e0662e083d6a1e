//! The loop of a hedged call.

use super::{
    Hedge,
    attempts::{Attempts, Ended},
    group::{Group, Sequel},
};
use crate::{
    drive::{Judge, Keep, Output},
    engine::Call,
    time::{Countdown, Mode, Moment},
};
use std::{
    future::poll_fn,
    ops::ControlFlow,
    pin::{Pin, pin},
    task::{Context, Poll, ready},
};

impl Hedge {
    /// Runs one group of attempts after another, until the call has its result. Without `retries`,
    /// only a hedge can follow a failure. `attempt` is given the call's deadline.
    #[expect(clippy::manual_async_fn, reason = "an `async fn` would keep two copies of the judge")]
    #[inline]
    pub(crate) fn race<J: Judge<F::Output>, F: Future>(
        &self,
        judge: J,
        mut kept: J::Kept,
        retries: bool,
        mut attempt: impl FnMut(Moment) -> F,
    ) -> impl Future<Output = Output<J, F::Output>> {
        async move {
            let (call, group) = (judge.start(Mode::Async), Group::new(self, retries));
            let mut race =
                Race { group, call, kept: &mut kept, judge: &judge, attempt: &mut attempt };
            loop {
                let is_settled = match race.settle_skipped() {
                    ControlFlow::Break(result) => return result,
                    ControlFlow::Continue(is_settled) => is_settled,
                };
                // The losers are dropped with this block: before the wait, and before the return.
                if !is_settled {
                    race.group.begin();
                    let expires = judge.expiry(&race.call);
                    let mut attempts = pin!(Attempts::new(race.start_attempt(), expires));
                    let mut alarm = Alarm(None);
                    let step =
                        poll_fn(|cx| race.poll_group(attempts.as_mut(), &mut alarm, cx)).await;
                    if let Some(result) = race.take(step) {
                        return result;
                    }
                }
                poll_fn(|cx| judge.poll_wait(&mut race.call, race.kept, cx)).await;
            }
        }
    }
}

/// One hedged call.
struct Race<'a, J, K, A> {
    group: Group<'a>,
    call: Call,
    kept: &'a mut K,
    judge: &'a J,
    attempt: &'a mut A,
}

impl<J: Judge<F::Output>, A: FnMut(Moment) -> F, F: Future> Race<'_, J, J::Kept, A> {
    /// Gives the call's result, or keeps the failure for the wait.
    #[inline]
    fn take(&mut self, step: ControlFlow<F::Output, F::Output>) -> Option<Output<J, F::Output>> {
        match step {
            ControlFlow::Break(last) => return Some(self.kept.finish(&self.call, last)),
            ControlFlow::Continue(failed) => self.kept.keep(&mut self.call, failed),
        }
        None
    }

    /// Settles the last failure again if it stands in for the next group, and tells whether it did.
    #[inline]
    fn settle_skipped(&mut self) -> ControlFlow<Output<J, F::Output>, bool> {
        let Some(outcome) = self.kept.in_place_of_attempt(&mut self.call, || self.judge.budget())
        else {
            return ControlFlow::Continue(false);
        };
        let step = self.settle(outcome, false).1;
        self.take(step).map_or(ControlFlow::Continue(true), ControlFlow::Break)
    }

    /// Judges one outcome. The sequel is `None` for a success.
    #[inline]
    fn settle(
        &mut self,
        outcome: F::Output,
        others_run: bool,
    ) -> (Option<Sequel>, ControlFlow<F::Output, F::Output>) {
        self.heed_stop();
        let mut sequel = None;
        let step = self.judge.settle(
            (&mut self.call, self.kept),
            Mode::Async,
            outcome,
            |call, plan, failure| {
                let (next, wait) = self.group.after_failure(call, plan, failure, others_run);
                sequel = Some(next);
                wait
            },
        );
        (sequel, step)
    }

    /// Runs the group until the call has its result, or must wait and start another.
    #[inline]
    fn poll_group(
        &mut self,
        mut attempts: Pin<&mut Attempts<F>>,
        alarm: &mut Alarm,
        cx: &mut Context<'_>,
    ) -> Poll<ControlFlow<F::Output, F::Output>> {
        loop {
            let (ended, outcome) = match self.call.run_timed(|| attempts.as_mut().take_finished(cx))
            {
                Some(finished) => finished,
                None => match ready!(self.poll_time(attempts.as_mut(), alarm, cx)) {
                    Some(expired) => expired,
                    None => continue,
                },
            };
            let others_run = !attempts.is_empty();
            let (sequel, step) = self.settle(outcome, others_run);
            match sequel {
                None => self.group.succeeded(matches!(ended, Ended::Hedge(_))),
                Some(Sequel::End) => {}
                Some(sequel @ (Sequel::RunOn | Sequel::Hedge)) => {
                    let (ControlFlow::Break(failed) | ControlFlow::Continue(failed)) = step;
                    self.kept.keep(&mut self.call, failed);
                    if sequel == Sequel::Hedge {
                        self.start_hedge(attempts.as_mut());
                    }
                    continue;
                }
            }
            if others_run {
                self.call
                    .run_timed(|| attempts.count_losers(ended, &self.group.hedge.counters, cx));
            }
            return Poll::Ready(step);
        }
    }

    /// Waits until an attempt expires, which gives its outcome, or until a hedge is due.
    fn poll_time(
        &mut self,
        attempts: Pin<&mut Attempts<F>>,
        alarm: &mut Alarm,
        cx: &mut Context<'_>,
    ) -> Poll<Option<(Ended, F::Output)>> {
        let expiry = attempts.next_expiry();
        ready!(alarm.poll_until(expiry.min(self.group.next_hedge), cx));
        if expiry <= self.group.next_hedge
            && let Some(expired) = self.judge.expired()
        {
            self.call.note_timed_out();
            return Poll::Ready(Some((attempts.cancel_oldest(), expired)));
        }
        self.heed_stop();
        if self.judge.plan_for_slow(|plan, slow| self.group.after_delay(&mut self.call, plan, slow))
        {
            self.start_hedge(attempts);
        }
        Poll::Ready(None)
    }

    #[inline]
    fn heed_stop(&mut self) {
        if self.kept.is_stopped() {
            self.group.end_hedging();
        }
    }

    #[cold]
    fn start_hedge(&mut self, attempts: Pin<&mut Attempts<F>>) {
        let expires = self.judge.expiry(&self.call);
        attempts.add(self.start_attempt(), expires);
    }

    #[inline]
    fn start_attempt(&mut self) -> F {
        let deadline = self.call.deadline();
        self.call.run_timed(|| (self.attempt)(deadline))
    }
}

/// The group's one timer, started only once an attempt is pending.
struct Alarm(Option<(Moment, Countdown)>);

impl Alarm {
    fn poll_until(&mut self, moment: Moment, cx: &mut Context<'_>) -> Poll<()> {
        self.0.take_if(|(set_for, _)| *set_for != moment);
        if moment == Moment::NEVER {
            return Poll::Pending;
        }
        let (_, timer) = self.0.get_or_insert_with(|| (moment, Countdown::until(moment)));
        ready!(Pin::new(timer).poll(cx));
        self.0 = None;
        Poll::Ready(())
    }
}

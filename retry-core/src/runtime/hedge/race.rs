//! The loop of a hedged call.

use super::{
    attempts::{Attempts, Ended},
    group::{Group, Sequel},
};
use crate::{
    model::nanos,
    runtime::{
        engine::{Call, Failure, Plan},
        time::{Clock, Moment, Timer},
    },
};
use std::{
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll, ready},
    time::Duration,
};

/// Judges the outcomes of a call's attempts.
pub(super) trait Referee<O> {
    /// The outcome of an attempt that runs out of time, if attempts can.
    fn expired(&self) -> Option<fn() -> O> {
        None
    }

    /// The time that each attempt has.
    fn timeout(&self) -> Option<Duration> {
        None
    }

    /// As [`Call::settle`], with `decide` in the place of [`Call::decide`].
    fn settle(
        &self,
        call: &mut Call,
        outcome: O,
        decide: impl FnOnce(&mut Call, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<O>;

    /// Lends the plan for a hedge that no failure has led to.
    fn with_plan<R>(&self, act: impl FnOnce(Plan<'_>) -> R) -> R;
}

/// One hedged call. `attempt` makes each attempt's future.
pub(super) struct Race<'a, R, A> {
    pub group: Group<'a>,
    pub call: &'a mut Call,
    pub referee: R,
    pub attempt: A,
}

impl<'a, R, A, F> Race<'a, R, A>
where
    R: Referee<F::Output>,
    A: FnMut(Moment) -> F,
    F: Future,
{
    /// Runs one group of attempts after another, until the call has its result.
    #[expect(clippy::manual_async_fn, reason = "an `async fn` would keep two copies of `self`")]
    #[inline]
    pub fn run(mut self) -> impl Future<Output = F::Output> + use<'a, R, A, F> {
        async move {
            loop {
                // The losers are dropped with this block: before the wait, and before the return.
                {
                    self.group.begin();
                    let expires = self.expiry(self.group.started);
                    let mut attempts = pin!(Attempts::new(self.start_attempt(), expires));
                    let mut alarm = Alarm(None);
                    let group = poll_fn(|cx| self.poll_group(attempts.as_mut(), &mut alarm, cx));
                    if let Some(result) = group.await {
                        return result;
                    }
                }
                self.call.wait().await;
            }
        }
    }

    /// `Some` is the call's result; after `None`, wait and start another group.
    #[inline]
    fn poll_group(
        &mut self,
        mut attempts: Pin<&mut Attempts<F>>,
        alarm: &mut Alarm,
        cx: &mut Context<'_>,
    ) -> Poll<Option<F::Output>> {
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
            let mut sequel = None;
            let result = self.referee.settle(self.call, outcome, |call, plan, failure| {
                let (next, wait) = self.group.after_failure(call, plan, failure, others_run);
                sequel = Some(next);
                wait
            });
            match sequel {
                None => self.group.succeeded(matches!(ended, Ended::Hedge(_))),
                Some(Sequel::End) => {}
                Some(Sequel::RunOn) => continue,
                Some(Sequel::Hedge) => {
                    self.start_hedge(attempts.as_mut());
                    continue;
                }
            }
            if others_run {
                self.call
                    .run_timed(|| attempts.count_losers(ended, &self.group.hedge.counters, cx));
            }
            return Poll::Ready(result);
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
        if let Some(expired) = self.referee.expired().filter(|_| expiry <= self.group.next_hedge) {
            self.call.note_timed_out();
            return Poll::Ready(Some((attempts.cancel_oldest(), expired())));
        }
        if self.referee.with_plan(|plan| self.group.after_delay(self.call, plan)) {
            self.start_hedge(attempts);
        }
        Poll::Ready(None)
    }

    #[cold]
    fn start_hedge(&mut self, attempts: Pin<&mut Attempts<F>>) {
        let expires = self.expiry(Clock::Async.now());
        attempts.add(self.start_attempt(), expires);
    }

    #[inline]
    fn start_attempt(&mut self) -> F {
        let deadline = self.call.deadline();
        self.call.run_timed(|| (self.attempt)(deadline))
    }

    #[inline]
    fn expiry(&self, started: Moment) -> Moment {
        if self.referee.expired().is_none() {
            return Moment::NEVER;
        }
        let timeout = self.referee.timeout();
        timeout.map_or(Moment::NEVER, |it| started.plus(nanos(it))).min(self.call.deadline())
    }
}

/// The group's one timer, started only once an attempt is pending.
struct Alarm(Option<(Moment, Timer)>);

impl Alarm {
    fn poll_until(&mut self, moment: Moment, cx: &mut Context<'_>) -> Poll<()> {
        self.0.take_if(|(set_for, _)| *set_for != moment);
        if moment == Moment::NEVER {
            return Poll::Pending;
        }
        let (_, timer) = self.0.get_or_insert_with(|| (moment, Timer::until(moment)));
        ready!(Pin::new(timer).poll(cx));
        self.0 = None;
        Poll::Ready(())
    }
}

//! The async loop.

use super::{Judge, Keep};
use crate::{
    engine::{Call, Expiry},
    time::{Mode, Moment},
};
use core::{
    mem,
    ops::ControlFlow,
    pin::Pin,
    task::{Context, Poll, ready},
};
use pin_project_lite::pin_project;

pin_project! {
    /// The loop as a state machine. An async block is larger, and a third slower.
    pub(crate) struct Retrying<J, A, F, K, X> {
        judge: J,
        // Makes an attempt, given the call's deadline.
        attempt: A,
        stage: Stage,
        // `None` between attempts.
        #[pin]
        running: Option<F>,
        kept: K,
        expiry: X,
    }
}

enum Stage {
    Unpolled,
    Started(Call),
    Finished,
}

impl<J, A, F: Future> Retrying<J, A, F, J::Kept, J::Expiry>
where
    J: Judge<F::Output>,
    A: FnMut(Moment) -> F,
{
    #[inline]
    pub fn new(judge: J, kept: J::Kept, attempt: A) -> Self {
        let expiry = Default::default();
        Self { judge, attempt, stage: Stage::Unpolled, running: None, kept, expiry }
    }
}

impl<J, A, F: Future, K, X> Future for Retrying<J, A, F, K, X>
where
    J: Judge<F::Output, Kept = K, Expiry = X>,
    A: FnMut(Moment) -> F,
    K: Keep<F::Output>,
    X: AsMut<[Expiry]>,
{
    type Output = K::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<K::Output> {
        let mut this = self.project();
        let judge = &*this.judge;
        let mut is_waiting = this.running.is_none();
        if let Stage::Unpolled = this.stage {
            // There is nothing to drop, which the optimiser cannot see after `start`.
            mem::forget(mem::replace(this.stage, Stage::Started(judge.start(Mode::Async))));
            is_waiting = false;
        }
        let Stage::Started(call) = this.stage else {
            panic!("a retrying future was polled after it had finished")
        };
        loop {
            let mut skipped = None;
            if is_waiting {
                ready!(judge.poll_wait(call, this.kept, cx));
                skipped = this.kept.in_place_of_attempt(call, || judge.budget());
            }
            let outcome = match skipped {
                Some(outcome) => outcome,
                None => {
                    let (is_new, deadline) = (this.running.is_none(), call.deadline());
                    let mut poll_attempt = |cx: &mut Context<'_>| {
                        if is_new {
                            this.running.set(Some((this.attempt)(deadline)));
                        }
                        this.running.as_mut().as_pin_mut().map_or(Poll::Pending, |it| it.poll(cx))
                    };
                    let outcome = ready!(match this.expiry.as_mut() {
                        [expiry] => {
                            if is_new {
                                *expiry = Expiry::at(judge.expiry(call));
                            }
                            expiry.poll(call, cx, poll_attempt, || judge.expired())
                        }
                        _ => call.run(|| poll_attempt(cx)),
                    });
                    this.running.set(None);
                    outcome
                }
            };
            match judge.settle((call, this.kept), Mode::Async, outcome, Call::decide) {
                ControlFlow::Continue(failed) => this.kept.keep(call, failed),
                ControlFlow::Break(last) => {
                    let result = this.kept.finish(call, last);
                    *this.stage = Stage::Finished;
                    return Poll::Ready(result);
                }
            }
            is_waiting = true;
        }
    }
}

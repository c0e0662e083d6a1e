//! The future of `retry_async`.

use super::{Classifier, Hooks, Timing};
use crate::{
    Policy,
    runtime::{
        engine::{Call, Expiry, Options, Site},
        time::Clock,
    },
};
use pin_project_lite::pin_project;
use std::{
    marker::PhantomData,
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

pin_project! {
    /// The engine's loop as a state machine. An async block is larger, and a third slower.
    pub(super) struct Retrying<'a, H, A, F, X, C, M> {
        policy: &'a Policy,
        options: &'a Options,
        hooks: &'a H,
        attempt: A,
        call: Option<Call>,
        stage: Stage,
        // `None` between attempts.
        #[pin]
        running: Option<F>,
        expiry: X,
        state: PhantomData<fn(C, M)>,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unpolled,
    Started,
    Finished,
}

#[inline]
pub(super) fn retrying<'a, T, E, C, M: Timing<T, E>, H, A, F>(
    policy: &'a Policy,
    options: &'a Options,
    hooks: &'a H,
    attempt: A,
) -> Retrying<'a, H, A, F, M::Expiry, C, M> {
    let expiry = M::Expiry::default();
    Retrying {
        policy,
        options,
        hooks,
        attempt,
        call: None,
        stage: Stage::Unpolled,
        running: None,
        expiry,
        state: PhantomData,
    }
}

impl<T, E, H, A, F, X, C, M> Future for Retrying<'_, H, A, F, X, C, M>
where
    H: Hooks<T, E>,
    A: FnMut() -> F,
    F: Future<Output = Result<T, E>>,
    X: AsMut<[Expiry]>,
    C: Classifier<E>,
    M: Timing<T, E>,
{
    type Output = Result<T, E>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T, E>> {
        let mut this = self.project();
        let site = || Site { policy: this.policy, options: this.options, clock: Clock::Async };
        let (call, mut is_waiting) = match (mem::replace(this.stage, Stage::Started), this.call) {
            (Stage::Unpolled, call) => (call.insert(Call::start(&site(), *this.hooks)), false),
            (Stage::Started, Some(call)) => (call, this.running.is_none()),
            _ => panic!("a retrying future was polled after it had finished"),
        };
        loop {
            if is_waiting {
                ready!(Pin::new(&mut call.wait()).poll(cx));
            }
            let is_new = this.running.is_none();
            let mut poll_attempt = |cx: &mut Context<'_>| {
                if is_new {
                    this.running.set(Some((this.attempt)()));
                }
                this.running.as_mut().as_pin_mut().map_or(Poll::Pending, |it| it.poll(cx))
            };
            let outcome = ready!(match (this.expiry.as_mut(), M::EXPIRED) {
                ([expiry], Some(expired)) => {
                    if is_new {
                        *expiry = Expiry::new(call, this.options.timeout);
                    }
                    expiry.poll(call, cx, poll_attempt, expired)
                }
                _ => call.run(|| poll_attempt(cx)),
            });
            this.running.set(None);
            if let Some(result) = call.settle(&site(), *this.hooks, C::view, outcome) {
                *this.stage = Stage::Finished;
                return Poll::Ready(result);
            }
            is_waiting = true;
        }
    }
}

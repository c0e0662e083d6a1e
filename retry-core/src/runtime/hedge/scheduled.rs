//! Hedging under a policy of the call's own.

use super::{
    Hedge,
    group::Group,
    race::{Race, Referee},
};
use crate::{
    Policy,
    runtime::{
        engine::{Call, Failure, Options, Plan, Site, View},
        schedule::Hooks,
        time::Clock,
    },
};
use std::time::Duration;

/// The result of an attempt that runs out of time, if attempts can.
pub type Expired<T, E> = Option<fn() -> Result<T, E>>;

/// Runs a hedged call of a schedule or a `rerun` function.
#[inline]
pub fn drive_hedged<'a, T, E, F: Future<Output = Result<T, E>>>(
    hedge: &'a Hedge,
    policy: &'a Policy,
    options: &'a Options,
    hooks: &'a impl Hooks<T, E>,
    view: fn(&E) -> View<'_>,
    expired: Expired<T, E>,
    attempt: impl FnMut() -> F,
) -> impl Future<Output = Result<T, E>> {
    let site = Site { policy, options, clock: Clock::Async };
    Scheduled { site, hooks, view, expired }.run(hedge, true, attempt)
}

pub(super) struct Scheduled<'a, H, T, E> {
    pub site: Site<'a>,
    pub hooks: &'a H,
    pub view: fn(&E) -> View<'_>,
    pub expired: Expired<T, E>,
}

impl<'a, H, T, E> Scheduled<'a, H, T, E> {
    #[expect(clippy::manual_async_fn, reason = "an `async fn` would keep two copies of `self`")]
    #[inline]
    pub fn run<F>(
        self,
        hedge: &'a Hedge,
        retries: bool,
        mut attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        H: Hooks<T, E>,
        F: Future<Output = Result<T, E>>,
    {
        async move {
            let call = &mut Call::start(&self.site, self.hooks);
            let group = Group::new(hedge, retries);
            Race { group, call, referee: &self, attempt: |_| attempt() }.run().await
        }
    }
}

impl<T, E, H: Hooks<T, E>> Referee<Result<T, E>> for &Scheduled<'_, H, T, E> {
    #[inline]
    fn expired(&self) -> Expired<T, E> {
        self.expired
    }

    fn timeout(&self) -> Option<Duration> {
        self.site.options.timeout
    }

    #[inline]
    fn settle(
        &self,
        call: &mut Call,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Call, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<Result<T, E>> {
        call.settle_by(&self.site, self.hooks, self.view, outcome, decide)
    }

    fn with_plan<R>(&self, act: impl FnOnce(Plan<'_>) -> R) -> R {
        act(Plan { budget: self.hooks.budget(), ..self.site.into() })
    }
}

//! [`Schedule`], and the types that its options add to it. They are seldom named.

mod hooks;
mod options;
mod retrying;
mod state;

pub use hooks::{
    AnyError, HintFrom, Hooks, OnEvent, OnRetry, Until, When, WithBudget, WithProperties,
};
pub use state::{
    Blocking, ByClassify, ByOption, Classifier, Timed, Timing, Unhedged, Untimed, WithHedge,
};

use super::{
    engine::{Call, Options, Site},
    hedge::{Hedge, drive_hedged},
    time::Clock,
};
use crate::{Classify, Fault, Policy};
use retrying::retrying;
use std::{borrow::Borrow, marker::PhantomData};

/// A policy with options, ready to retry your own code.
///
/// A schedule is reusable and shareable: every call starts the policy afresh. The closure runs at
/// least once, and the last error comes back unchanged, without a final sleep. A permanent failure
/// and a panic are never retried.
///
/// ```
/// use semantic_retry::retry_policy;
/// use std::num::ParseIntError;
///
/// let schedule = retry_policy!(immediate().max_retries(3))
///     .schedule()
///     .any_error()
///     .on_retry(|error: &ParseIntError, wait| println!("{error}; again in {wait:?}"));
///
/// let mut answers = ["", "?", "42"].into_iter();
/// assert_eq!(schedule.retry(|| answers.next().unwrap().parse::<u8>()), Ok(42));
/// ```
///
/// The type parameters record the options, so that those not in use cost nothing. To keep a
/// schedule in a struct, keep the [`Policy`] and add the options where you call it: that is cheap.
#[derive(Clone, Debug)]
#[must_use = "a schedule does nothing until `retry` or `retry_async` is called"]
pub struct Schedule<H = (), C = ByClassify, M = Untimed, G = Unhedged> {
    policy: Policy,
    options: Options,
    hooks: H,
    hedge: G,
    state: PhantomData<(C, M)>,
}

impl Policy {
    /// A [`Schedule`] with no options.
    ///
    /// # Panics
    ///
    /// If the policy is invalid, which a literal or a parsed one never is.
    #[inline]
    #[track_caller]
    pub fn schedule(&self) -> Schedule {
        self.expect_valid();
        Schedule {
            policy: self.clone(),
            options: Options::NONE,
            hooks: (),
            hedge: Unhedged,
            state: PhantomData,
        }
    }

    /// [`schedule`](Self::schedule) for a policy built from values that may be bad.
    ///
    /// # Errors
    ///
    /// The policy's [`Fault`].
    pub fn try_schedule(&self) -> Result<Schedule, Fault> {
        self.validate().map(|()| self.schedule())
    }

    /// [`Schedule::retry`] with no options.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    ///
    /// # Panics
    ///
    /// If the policy is invalid, which a literal or a parsed one never is.
    #[inline]
    pub fn retry<T, E: Classify>(&self, attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        drive::<_, _, ByClassify>(self, &Options::NONE, &(), attempt)
    }

    /// [`Schedule::retry_async`] with no options.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    ///
    /// # Panics
    ///
    /// If the policy is invalid, which a literal or a parsed one never is.
    #[inline]
    pub fn retry_async<T, E, F>(
        &self,
        attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        retrying::<T, E, ByClassify, Untimed, _, _, F>(self, &Options::NONE, &(), attempt)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn expect_valid(&self) {
        #[cold]
        #[track_caller]
        fn refuse(fault: Fault) -> ! {
            panic!("invalid retry policy: {fault}")
        }
        if let Err(fault) = self.validate() {
            refuse(fault);
        }
    }
}

impl<H, C, M, G> Schedule<H, C, M, G> {
    /// Runs `attempt` until it succeeds or the policy gives up, sleeping in between.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    #[inline]
    pub fn retry<T, E>(&self, attempt: impl FnMut() -> Result<T, E>) -> Result<T, E>
    where
        H: Hooks<T, E>,
        C: Classifier<E>,
        M: Blocking,
        G: Blocking,
    {
        drive::<_, _, C>(&self.policy, &self.options, &self.hooks, attempt)
    }
}

impl<H, C, M> Schedule<H, C, M> {
    /// [`retry`](Self::retry) for async code.
    ///
    /// It works on any executor: inside Tokio on its clock, paused time included. Even a zero wait
    /// yields. Dropping the future ends the call.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let schedule = semantic_retry::retry_policy!(periodic(1m).max_retries(2)).schedule();
    /// let outcome: Result<(), &str> = schedule.retry_async(|| async { Err("down") }).await;
    /// assert_eq!(outcome, Err("down"));
    /// # }
    /// ```
    #[inline]
    pub fn retry_async<T, E, F>(
        &self,
        attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E>,
        C: Classifier<E>,
        M: Timing<T, E>,
    {
        retrying::<T, E, C, M, _, _, F>(&self.policy, &self.options, &self.hooks, attempt)
    }
}

impl<H, C, M, B: Borrow<Hedge>> Schedule<H, C, M, WithHedge<B>> {
    /// Runs `attempt` with [hedges](Self::hedged) and retries, until one succeeds or the policy
    /// gives up.
    ///
    /// # Errors
    ///
    /// The error of the attempt that ended the call, unchanged.
    #[inline]
    pub fn retry_async<T, E, F>(
        &self,
        attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E>,
        C: Classifier<E>,
        M: Timing<T, E>,
    {
        let Self { policy, options, hooks, hedge, .. } = self;
        drive_hedged(hedge.0.borrow(), policy, options, hooks, C::view, M::EXPIRED, attempt)
    }
}

#[inline]
fn drive<T, E, C: Classifier<E>>(
    policy: &Policy,
    options: &Options,
    hooks: &impl Hooks<T, E>,
    mut attempt: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    let site = Site { policy, options, clock: Clock::Blocking };
    let mut call = Call::start(&site, hooks);
    loop {
        let outcome = call.run(&mut attempt);
        if let Some(result) = call.settle(&site, hooks, C::view, outcome) {
            return result;
        }
        call.sleep();
    }
}

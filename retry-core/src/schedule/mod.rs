//! [`Schedule`], and the types that its options add to it. They are seldom named.

mod boxed;
mod classifier;
mod fallback;
#[cfg(feature = "hedge")]
mod hedged;
mod options;
mod settings;

pub use crate::drive::{
    AnyError, Funding, HintFrom, Hooks, OnEvent, OnRetry, Timed, Timing, Unbudgeted, Until,
    Untimed, When, WithBudget, WithProperties,
};
pub use boxed::{AnyValue, BoxedSchedule, Serves};
pub use classifier::{ByClassify, ByClosure, ByOption, Classifier, Fits};
pub use fallback::Fallback;
pub use settings::{Blocking, Hedging, Unhedged};
#[cfg(feature = "hedge")]
pub use {
    hedged::Hedged,
    settings::{OnlyHedge, WithHedge},
};

use crate::{
    Classify, Fault, Policy,
    drive::{self, Judge, NoOptions, Retrying, Scheduled},
};
use core::{ops::Deref, panic::Location};
use fallback::{Fallbacks, HasSettings};
use settings::Settings;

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
/// schedule with closures in a struct, make it [`boxed`](Self::boxed).
#[derive(Clone, Debug)]
#[must_use = "a schedule does nothing until `retry` or `retry_async` is called"]
pub struct Schedule<H = (), C = ByClassify, M = Untimed, G = Unhedged, B = Unbudgeted>(
    Fallbacks<Settings<H, M, G, B>, C, G>,
);

/// For errors without `Classify`, whose `retry` and `retry_async` are those of a [`Fallback`].
impl<H, E, M, G, B> Deref for Schedule<H, ByClosure<E>, M, G, B> {
    type Target = Fallbacks<Settings<H, M, G, B>, ByClosure<E>, G>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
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
        Schedule(Fallbacks::new(Settings::new(self.clone())))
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
    #[track_caller]
    pub fn retry<T, E: Classify>(&self, mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        drive::blocking(&self.judge(), |_| attempt())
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
    #[track_caller]
    pub fn retry_async<T, E, F>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        Retrying::new(self.judge(), move |_| attempt())
    }

    /// The judge of a call with no options.
    #[inline]
    #[track_caller]
    fn judge<T, E: Classify>(
        &self,
    ) -> impl Judge<Result<T, E>, Kept = (), Failed = E, Expiry = <Untimed as Timing<T, E>>::Expiry>
    {
        Scheduled {
            policy: self,
            place: Location::caller(),
            options: NoOptions,
            hooks: (),
            funding: Unbudgeted,
            view: ByClassify::view,
            timing: Untimed,
        }
    }
}

impl<H, C: Fits, M, G, B: Funding> Schedule<H, C, M, G, B> {
    /// Runs `attempt` until it succeeds or the policy gives up, sleeping in between.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    #[inline]
    #[track_caller]
    pub fn retry<T, E>(&self, mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E>
    where
        H: Hooks<T, E>,
        C: Classifier<E>,
        M: Timing<T, E> + Blocking,
        G: Blocking,
    {
        drive::blocking(&self.0.settings().judge::<T, E, C>(), |_| attempt())
    }
}

impl<H, C: Fits, M, B: Funding> Schedule<H, C, M, Unhedged, B> {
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
    #[track_caller]
    pub fn retry_async<T, E, F>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E>,
        C: Classifier<E>,
        M: Timing<T, E>,
    {
        Retrying::new(self.0.settings().judge::<T, E, C>(), move |_| attempt())
    }
}

//! [`Schedule`], and the types that its options add to it. They are seldom named.

mod backoff;
mod boxed;
mod classifier;
mod ending;
mod erased;
mod fallback;
#[cfg(feature = "hedge")]
mod hedged;
mod options;
mod settings;

pub use crate::drive::{
    AnyError, Funding, HintFrom, Hooks, LogError, Observe, OnEvent, OnRetry, Report, Reported,
    ResetWhen, Timed, Timing, Unbudgeted, Unreported, Until, UntilOrLast, Untimed, WaitFrom, When,
    WithBudget, WithProperties,
};
pub use backoff::Backoff;
pub use boxed::{AnyValue, BoxedSchedule, Serves};
pub use classifier::{ByClassify, ByClosure, ByOption, Classifier, Fits};
pub use ending::{Ending, ErrorOf, LastAttempt, Recalling, StopSignal};
pub use fallback::Fallback;
pub use settings::{Blocking, Copyable, Hedging, Unhedged};
#[cfg(feature = "hedge")]
pub use {
    hedged::Hedged,
    settings::{OnlyHedge, WithHedge},
};

use crate::{
    Classify, Fault, Policy,
    drive::{self, Judge, NoOptions, Retrying, Scheduled},
};
use core::{borrow::Borrow, marker::PhantomData, ops::Deref, panic::Location};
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
/// The type parameters record the options, so that those not in use cost nothing. Durations and flags
/// share one allocation, which is made with the schedule and not for each call. To keep a
/// schedule with closures in a struct, make it [`boxed`](Self::boxed).
#[derive(Clone, Debug)]
#[must_use = "a schedule does nothing until `retry` or `retry_async` is called"]
pub struct Schedule<
    H = (),
    C = ByClassify,
    M = Untimed,
    G = Unhedged,
    B = Unbudgeted,
    X = LastAttempt,
>(Fallbacks<Settings<H, M, G, B, X>, C, G>);

/// For errors without `Classify`, whose `retry` and `retry_async` are those of a [`Fallback`].
impl<H, E, M, G, B, X> Deref for Schedule<H, ByClosure<E>, M, G, B, X> {
    type Target = Fallbacks<Settings<H, M, G, B, X>, ByClosure<E>, G>;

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
        Schedule(Fallbacks::new(Settings::new(self.shared())))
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
        drive::blocking(&judge(self), (), |_| attempt())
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
    pub fn retry_async<T, E, F, A: FnMut() -> F>(
        &self,
        mut attempt: A,
    ) -> impl Future<Output = Result<T, E>> + use<T, E, F, A>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        Retrying::new(judge(self.shared()), (), move |_| attempt())
    }
}

/// The judge of a call with no options.
#[inline]
#[track_caller]
fn judge<T, E: Classify>(
    policy: impl Borrow<Policy>,
) -> impl Judge<Result<T, E>, Kept = (), Expiry = <Untimed as Timing<T, E>>::Expiry> {
    Scheduled {
        policy,
        place: Location::caller(),
        options: NoOptions,
        hooks: (),
        funding: Unbudgeted,
        view: ByClassify::view,
        timing: Untimed,
        memory: PhantomData,
    }
}

impl<H, C: Fits, M, G, B: Funding, X: Ending> Schedule<H, C, M, G, B, X> {
    /// Runs `attempt` until it succeeds or the policy gives up, sleeping in between.
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    #[inline]
    #[track_caller]
    pub fn retry<T, E>(&self, attempt: impl FnMut() -> Result<T, E>) -> Result<T, ErrorOf<X, E>>
    where
        H: Hooks<T, E>,
        C: Classifier<E>,
        M: Timing<T, E> + Blocking,
        G: Blocking,
    {
        self.0.settings().run::<T, E, C>(attempt)
    }
}

impl<H, C: Fits, M, B: Funding, X: Ending> Schedule<H, C, M, Unhedged, B, X> {
    /// [`retry`](Self::retry) for async code.
    ///
    /// It works on any executor: inside Tokio on its clock, paused time included. Even a zero wait
    /// yields. Dropping the future ends the call. The future has its own copy of the schedule, so it
    /// can be stored, returned or spawned.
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
    pub fn retry_async<T, E, F, A: FnMut() -> F>(
        &self,
        attempt: A,
    ) -> impl Future<Output = Result<T, ErrorOf<X, E>>> + use<T, E, F, A, H, C, M, B, X>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E> + Copyable,
        C: Classifier<E>,
        M: Timing<T, E>,
        B: Copyable,
    {
        self.0.settings().run_async::<T, E, C, F, A>(attempt)
    }
}

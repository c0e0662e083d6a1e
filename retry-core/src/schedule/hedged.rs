//! Hedging, alone and under a schedule.

use super::{
    ByClassify, ByClosure, Classifier, Copyable, Ending, ErrorOf, Fallback, Fallbacks, Fits,
    Funding, HasSettings, Hooks, LastAttempt, OnlyHedge, Schedule, Settings, Timing, Unbudgeted,
    Until, Untimed, When, WithHedge, judge,
};
use crate::{Classify, Hedge, Policy, model::Shared};
use std::{borrow::Borrow, ops::Deref};

/// A policy that allows every hedge, which leaves the cap and the budget to limit them.
static UNLIMITED: Policy = Policy::immediate();

impl Hedge {
    /// Runs `attempt`, and runs it again beside itself if it is slow. The first success wins.
    ///
    /// A transient failure starts the next hedge at once, or after its hint. Any other failure ends
    /// the call. To retry as well, use [`Schedule::hedged`](crate::Schedule::hedged).
    ///
    /// # Errors
    ///
    /// The first error that is not transient, or else that of the last attempt to fail, unchanged.
    #[inline]
    #[track_caller]
    pub fn run<T, E, F>(&self, mut attempt: impl FnMut() -> F) -> impl Future<Output = Result<T, E>>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        self.race(judge(&UNLIMITED), (), false, move |_| attempt())
    }

    /// Lets only a value for which `is_good` is true win, as a stale replica's answer must not.
    ///
    /// Another value counts as a transient failure. If it is the last, the error is
    /// [`NotReady`](crate::NotReady), converted. Under a schedule, this is
    /// [`until`](crate::Schedule::until).
    ///
    /// ```
    /// # use std::{future::ready, io, time::Duration};
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> io::Result<()> {
    /// let hedge = semantic_retry::Hedge::after(Duration::from_millis(20));
    /// let mut versions = [6, 7].into_iter();
    /// let read = || ready(io::Result::Ok(versions.next().unwrap()));
    /// assert_eq!(hedge.accept(|version: &u32| *version >= 7).run(read).await?, 7);
    /// # Ok(()) }
    /// ```
    pub fn accept<T, F: Fn(&T) -> bool>(
        &self,
        is_good: F,
    ) -> Hedged<'_, ((), Until<F>), ByClassify> {
        Hedged(Fallbacks::new(self.settings().and(Until(is_good))))
    }

    /// Judges errors with a closure instead of [`Classify`]: true means transient.
    pub fn when<E, F: Fn(&E) -> bool>(
        &self,
        is_transient: F,
    ) -> Hedged<'_, ((), When<F>), ByClosure<E>> {
        Hedged(Fallbacks::new(self.settings().and(When(is_transient))))
    }

    fn settings(&self) -> HedgeSettings<'_, ()> {
        Settings::new(Shared::Static(&UNLIMITED)).with_hedging(OnlyHedge(self))
    }
}

/// A [`Hedge`] with closures that judge its attempts.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `run` is called"]
pub struct Hedged<'a, H, C>(Fallbacks<HedgeSettings<'a, H>, C, OnlyHedge<'a>>);

type HedgeSettings<'a, H> = Settings<H, Untimed, OnlyHedge<'a>, Unbudgeted, LastAttempt>;

/// For errors without `Classify`, whose `run` is that of a [`Fallback`](super::Fallback).
impl<'a, H, E> Deref for Hedged<'a, H, ByClosure<E>> {
    type Target = Fallbacks<HedgeSettings<'a, H>, ByClosure<E>, OnlyHedge<'a>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, H, C> Hedged<'a, H, C> {
    /// See [`Hedge::accept`].
    pub fn accept<T, F: Fn(&T) -> bool>(self, is_good: F) -> Hedged<'a, (H, Until<F>), C> {
        Hedged(Fallbacks::new(self.0.into_settings().and(Until(is_good))))
    }

    /// See [`Hedge::when`].
    pub fn when<E, F: Fn(&E) -> bool>(
        self,
        is_transient: F,
    ) -> Hedged<'a, (H, When<F>), ByClosure<E>> {
        Hedged(Fallbacks::new(self.0.into_settings().and(When(is_transient))))
    }
}

impl<H, C: Fits> Hedged<'_, H, C> {
    /// See [`Hedge::run`].
    ///
    /// # Errors
    ///
    /// The first error that is not transient, or else that of the last attempt to fail, unchanged.
    #[inline]
    #[track_caller]
    pub fn run<T, E, F>(&self, mut attempt: impl FnMut() -> F) -> impl Future<Output = Result<T, E>>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E>,
        C: Classifier<E>,
    {
        let settings = self.0.settings();
        settings.hedging.0.race(settings.judge::<T, E, C>(), (), false, move |_| attempt())
    }
}

impl<H, C, M, G, B, X> Schedule<H, C, M, G, B, X> {
    /// Starts another async attempt beside a slow one, as `hedge` says: a `&Hedge` or an
    /// `Arc<Hedge>`. This is your word that the operation is a read, safe to run twice at once.
    ///
    /// A hedge counts as one of the policy's retries, and is made only where a retry would be. The
    /// hedge's cap is for the whole call, `timeout` for each attempt, and [`until`](Self::until)
    /// says which values may win.
    ///
    /// ```
    /// use semantic_retry::{Hedge, retry_policy};
    /// use std::{io, time::Duration};
    ///
    /// static HEDGE: Hedge = Hedge::at_percentile(95.0);
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> io::Result<()> {
    /// let schedule = retry_policy!(exponential(50ms).max_retries(3))
    ///     .schedule()
    ///     .hedged(&HEDGE)
    ///     .deadline(Duration::from_secs(2));
    /// assert_eq!(schedule.retry_async(|| async { io::Result::Ok(7) }).await?, 7);
    /// # Ok(()) }
    /// ```
    pub fn hedged<P: Borrow<Hedge>>(self, hedge: P) -> Schedule<H, C, M, WithHedge<P>, B, X> {
        Schedule(Fallbacks::new(self.0.into_settings().with_hedging(WithHedge(hedge))))
    }
}

impl<H, C: Fits, M, P: Borrow<Hedge>, B: Funding, X: Ending> Schedule<H, C, M, WithHedge<P>, B, X> {
    /// Runs `attempt` with [hedges](Self::hedged) and retries, until one succeeds or the policy
    /// gives up.
    ///
    /// # Errors
    ///
    /// The error of the attempt that ended the call, unchanged.
    #[inline]
    #[track_caller]
    pub fn retry_async<T, E, F, A: FnMut() -> F>(
        &self,
        attempt: A,
    ) -> impl Future<Output = Result<T, ErrorOf<X, E>>> + use<T, E, F, A, H, C, M, P, B, X>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E> + Copyable,
        C: Classifier<E>,
        M: Timing<T, E>,
        B: Copyable,
        P: Copyable,
    {
        self.0.settings().race::<T, E, C, F, A>(attempt)
    }
}

impl<S: HasSettings<Hedging = WithHedge<P>>, C: Fits, P: Borrow<Hedge>>
    Fallback<S, C, WithHedge<P>>
{
    /// See [`Schedule::retry_async`](crate::Schedule::retry_async).
    #[inline]
    #[track_caller]
    pub fn retry_async<T, E, F, A: FnMut() -> F>(
        &self,
        attempt: A,
    ) -> impl Future<Output = Result<T, ErrorOf<S::Ending, E>>> + use<T, E, F, A, S, C, P>
    where
        F: Future<Output = Result<T, E>>,
        S: HasSettings<Hooks: Hooks<T, E> + Copyable, Timing: Timing<T, E>, Funding: Copyable>,
        C: Classifier<E>,
        P: Copyable,
    {
        self.settings().race::<T, E, C, F, A>(attempt)
    }
}

impl<H, M, P: Borrow<Hedge> + Clone, B: Funding + Clone, X: Ending>
    Settings<H, M, WithHedge<P>, B, X>
{
    #[inline]
    #[track_caller]
    fn race<T, E, C: Classifier<E>, F, A: FnMut() -> F>(
        &self,
        mut attempt: A,
    ) -> impl Future<Output = Result<T, ErrorOf<X, E>>> + use<T, E, C, F, A, H, M, P, B, X>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E> + Clone,
        M: Timing<T, E>,
    {
        let (judge, memory) = (self.owned_judge::<T, E, C>(), self.memory::<T, E, C>());
        let hedge = self.hedging.0.clone();
        async move { hedge.borrow().race(judge, memory, true, |_| attempt()).await }
    }
}

impl<
    'a,
    S: HasSettings<Hedging = OnlyHedge<'a>, Funding = Unbudgeted, Ending = LastAttempt>,
    C: Fits,
> Fallback<S, C, OnlyHedge<'a>>
{
    /// See [`Hedge::run`](crate::Hedge::run).
    #[inline]
    #[track_caller]
    pub fn run<T, E, F: Future<Output = Result<T, E>>>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        S: HasSettings<Hooks: Hooks<T, E>, Timing: Timing<T, E>>,
        C: Classifier<E>,
    {
        self.settings()
            .hedging
            .0
            .race(self.settings().judge::<T, E, C>(), (), false, move |_| attempt())
    }
}

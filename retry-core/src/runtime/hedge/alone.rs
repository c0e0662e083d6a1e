//! Hedging without retries.

use super::{Hedge, scheduled::Scheduled};
use crate::{
    Classify, Policy,
    runtime::{
        engine::{Options, Site},
        schedule::{ByClassify, ByOption, Classifier, Hooks, Until, When},
        time::Clock,
    },
};
use std::marker::PhantomData;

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
    pub fn run<T, E, F>(&self, attempt: impl FnMut() -> F) -> impl Future<Output = Result<T, E>>
    where
        E: Classify,
        F: Future<Output = Result<T, E>>,
    {
        run::<_, _, ByClassify, _>(self, &(), attempt)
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
    pub fn accept<T, F: Fn(&T) -> bool>(&self, is_good: F) -> Hedged<'_, Until<F>, ByClassify> {
        Hedged { hedge: self, hooks: Until(is_good), classifier: PhantomData }
    }

    /// Judges errors with a closure instead of [`Classify`]: true means transient.
    pub fn when<E, F: Fn(&E) -> bool>(&self, is_transient: F) -> Hedged<'_, When<F>, ByOption> {
        Hedged { hedge: self, hooks: When(is_transient), classifier: PhantomData }
    }
}

/// A [`Hedge`] with closures that judge its attempts.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until `run` is called"]
pub struct Hedged<'a, H, C> {
    hedge: &'a Hedge,
    hooks: H,
    classifier: PhantomData<C>,
}

impl<'a, H, C> Hedged<'a, H, C> {
    /// See [`Hedge::accept`].
    pub fn accept<T, F: Fn(&T) -> bool>(self, is_good: F) -> Hedged<'a, (H, Until<F>), C> {
        Hedged { hedge: self.hedge, hooks: (self.hooks, Until(is_good)), classifier: PhantomData }
    }

    /// See [`Hedge::when`].
    pub fn when<E, F: Fn(&E) -> bool>(self, is_transient: F) -> Hedged<'a, (H, When<F>), ByOption> {
        let hooks = (self.hooks, When(is_transient));
        Hedged { hedge: self.hedge, hooks, classifier: PhantomData }
    }

    /// See [`Hedge::run`].
    ///
    /// # Errors
    ///
    /// The first error that is not transient, or else that of the last attempt to fail, unchanged.
    #[inline]
    pub fn run<T, E, F>(&self, attempt: impl FnMut() -> F) -> impl Future<Output = Result<T, E>>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E>,
        C: Classifier<E>,
    {
        run::<_, _, C, _>(self.hedge, &self.hooks, attempt)
    }
}

#[inline]
fn run<'a, T, E, C: Classifier<E>, F: Future<Output = Result<T, E>>>(
    hedge: &'a Hedge,
    hooks: &'a impl Hooks<T, E>,
    attempt: impl FnMut() -> F,
) -> impl Future<Output = Result<T, E>> {
    let site = Site { policy: &UNLIMITED, options: &Options::NONE, clock: Clock::Async };
    Scheduled { site, hooks, view: C::view, expired: None }.run(hedge, false, attempt)
}

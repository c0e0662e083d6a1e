//! Where method lookup goes when a schedule's classifier does not fit its errors.

use super::{
    Copyable, Ending, ErrorOf,
    classifier::{ByOption, ByReport, BySources, Classifier, Fits},
    settings::{Blocking, Settings, Unhedged},
};
use crate::drive::{Funding, Hooks, Timing};
use core::{marker::PhantomData, ops::Deref};

/// The settings `S` of a schedule or a hedge, for errors that `C` classifies. `G` repeats their
/// hedging, since that decides which methods there are.
#[derive(Clone, Debug)]
pub struct Fallback<S, C, G>(S, PhantomData<(C, G)>);

/// What is tried when `C` does not fit, outermost first.
pub(super) type Fallbacks<S, C, G> =
    Fallback<Fallback<Fallback<S, ByOption, G>, BySources<C>, G>, ByReport<C>, G>;

impl<S, C, G> Fallbacks<S, C, G> {
    #[inline]
    pub(super) fn new(settings: S) -> Self {
        Fallback(Fallback(Fallback(settings, PhantomData), PhantomData), PhantomData)
    }

    #[inline]
    pub(super) fn into_settings(self) -> S {
        self.0.0.0
    }
}

impl<S, C, G> Deref for Fallback<S, C, G> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        &self.0
    }
}

/// [`Settings`], inside any number of [`Fallback`]s.
pub trait HasSettings {
    type Hooks;
    type Timing;
    type Hedging;
    type Funding: Funding;
    type Ending: Ending;

    fn settings(&self) -> &SettingsOf<Self>;
}

pub(super) type SettingsOf<S> = Settings<
    <S as HasSettings>::Hooks,
    <S as HasSettings>::Timing,
    <S as HasSettings>::Hedging,
    <S as HasSettings>::Funding,
    <S as HasSettings>::Ending,
>;

impl<H, M, G, B: Funding, X: Ending> HasSettings for Settings<H, M, G, B, X> {
    type Hooks = H;
    type Timing = M;
    type Hedging = G;
    type Funding = B;
    type Ending = X;

    #[inline]
    fn settings(&self) -> &Self {
        self
    }
}

impl<S: HasSettings, C, G> HasSettings for Fallback<S, C, G> {
    type Hooks = S::Hooks;
    type Timing = S::Timing;
    type Hedging = S::Hedging;
    type Funding = S::Funding;
    type Ending = S::Ending;

    #[inline]
    fn settings(&self) -> &SettingsOf<S> {
        self.0.settings()
    }
}

impl<S: HasSettings, C: Fits, G> Fallback<S, C, G> {
    /// See [`Schedule::retry`](super::Schedule::retry).
    #[inline]
    #[track_caller]
    pub fn retry<T, E>(
        &self,
        attempt: impl FnMut() -> Result<T, E>,
    ) -> Result<T, ErrorOf<S::Ending, E>>
    where
        S: HasSettings<Hooks: Hooks<T, E>, Timing: Timing<T, E> + Blocking>,
        G: Blocking,
        C: Classifier<E>,
    {
        self.settings().run::<T, E, C>(attempt)
    }
}

impl<S: HasSettings, C: Fits> Fallback<S, C, Unhedged> {
    /// See [`Schedule::retry_async`](crate::Schedule::retry_async).
    #[inline]
    #[track_caller]
    pub fn retry_async<T, E, F, A: FnMut() -> F>(
        &self,
        attempt: A,
    ) -> impl Future<Output = Result<T, ErrorOf<S::Ending, E>>> + use<T, E, F, A, S, C>
    where
        F: Future<Output = Result<T, E>>,
        S: HasSettings<Hooks: Hooks<T, E> + Copyable, Timing: Timing<T, E>, Funding: Copyable>,
        C: Classifier<E>,
    {
        self.settings().run_async::<T, E, C, F, A>(attempt)
    }
}

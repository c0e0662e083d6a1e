//! Where method lookup goes when a schedule's classifier does not fit its errors.

use super::{
    classifier::{ByOption, ByReport, BySources, Classifier, Fits},
    settings::{Blocking, Hedging, OnlyHedge, Settings},
};
use crate::runtime::drive::{self, Funding, Hooks, Timing};
use std::{marker::PhantomData, ops::Deref};

/// The settings `S` of a schedule or a hedge, for errors that `C` classifies.
#[derive(Clone, Debug)]
pub struct Fallback<S, C>(S, PhantomData<C>);

/// What is tried when `C` does not fit, outermost first.
pub(super) type Fallbacks<S, C> =
    Fallback<Fallback<Fallback<S, ByOption>, BySources<C>>, ByReport<C>>;

impl<S, C> Fallbacks<S, C> {
    #[inline]
    pub(super) fn new(settings: S) -> Self {
        Fallback(Fallback(Fallback(settings, PhantomData), PhantomData), PhantomData)
    }

    #[inline]
    pub(super) fn into_settings(self) -> S {
        self.0.0.0
    }
}

impl<S, C> Deref for Fallback<S, C> {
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

    fn settings(&self) -> &Settings<Self::Hooks, Self::Timing, Self::Hedging, Self::Funding>;
}

impl<H, M, G, B: Funding> HasSettings for Settings<H, M, G, B> {
    type Hooks = H;
    type Timing = M;
    type Hedging = G;
    type Funding = B;

    #[inline]
    fn settings(&self) -> &Self {
        self
    }
}

impl<S: HasSettings, C> HasSettings for Fallback<S, C> {
    type Hooks = S::Hooks;
    type Timing = S::Timing;
    type Hedging = S::Hedging;
    type Funding = S::Funding;

    #[inline]
    fn settings(&self) -> &Settings<S::Hooks, S::Timing, S::Hedging, S::Funding> {
        self.0.settings()
    }
}

impl<S: HasSettings, C: Fits> Fallback<S, C> {
    /// See [`Schedule::retry`](super::Schedule::retry).
    #[inline]
    #[track_caller]
    pub fn retry<T, E>(&self, attempt: impl FnMut() -> Result<T, E>) -> Result<T, E>
    where
        S: HasSettings<Hooks: Hooks<T, E>, Timing: Timing<T, E> + Blocking, Hedging: Blocking>,
        C: Classifier<E>,
    {
        drive::blocking(&self.settings().judge::<T, E, C>(), attempt)
    }

    /// See [`Schedule::retry_async`](super::Schedule::retry_async).
    #[inline]
    #[track_caller]
    pub fn retry_async<T, E, F: Future<Output = Result<T, E>>>(
        &self,
        attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        S: HasSettings<Hooks: Hooks<T, E>, Timing: Timing<T, E>, Hedging: Hedging>,
        C: Classifier<E>,
    {
        self.settings().hedging.drive(self.settings().judge::<T, E, C>(), attempt)
    }

    /// See [`Hedge::run`](crate::Hedge::run).
    #[inline]
    #[track_caller]
    pub fn run<'h, T, E, F: Future<Output = Result<T, E>>>(
        &self,
        attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<T, E>>
    where
        S: HasSettings<Hooks: Hooks<T, E>, Timing: Timing<T, E>, Hedging = OnlyHedge<'h>>,
        C: Classifier<E>,
    {
        self.retry_async(attempt)
    }
}

//! What a schedule holds, and how it becomes a call.

use super::{Classifier, Ending, ErrorOf, LastAttempt};
use crate::{
    Policy,
    drive::{self, Funding, Hooks, Judge, Retrying, Scheduled, Timing, Unbudgeted, Untimed},
    engine::Options,
    model::Shared,
};
use core::{marker::PhantomData, panic::Location};

/// A schedule, apart from the way that it classifies errors.
#[derive(Clone, Debug)]
pub struct Settings<H, M, G, B, X> {
    pub(super) policy: Shared<Policy>,
    pub(super) options: Shared<Options>,
    pub(super) hooks: H,
    pub(super) timing: M,
    #[cfg_attr(not(feature = "hedge"), allow(dead_code))]
    pub(super) hedging: G,
    pub(super) funding: B,
    pub(super) ending: X,
}

/// One attempt runs at a time.
#[derive(Clone, Copy, Debug)]
pub struct Unhedged;

/// See [`Schedule::hedged`](super::Schedule::hedged). The schedule is async.
#[cfg(feature = "hedge")]
#[derive(Clone, Copy, Debug)]
pub struct WithHedge<B>(pub(super) B);

/// Hedges and no retries. See [`Hedged`](crate::Hedged).
#[cfg(feature = "hedge")]
#[derive(Clone, Copy, Debug)]
pub struct OnlyHedge<'a>(pub(super) &'a crate::Hedge);

/// Whether a schedule has a hedge.
pub trait Hedging {
    #[doc(hidden)]
    const IS_HEDGED: bool = false;

    #[cfg(feature = "hedge")]
    #[doc(hidden)]
    fn hedge(&self) -> Option<&crate::Hedge> {
        None
    }
}

impl Hedging for Unhedged {}

#[cfg(feature = "hedge")]
impl<P: core::borrow::Borrow<crate::Hedge>> Hedging for WithHedge<P> {
    const IS_HEDGED: bool = true;

    fn hedge(&self) -> Option<&crate::Hedge> {
        Some(self.0.borrow())
    }
}

/// A schedule that blocking code can use.
#[diagnostic::on_unimplemented(
    message = "a blocking attempt cannot be cancelled, and this schedule has an option that needs it",
    label = "`timeout`, `deadline` and `hedged` are for `retry_async`",
    note = "to bound a blocking call, give its policy a `.within(…)`"
)]
pub trait Blocking {}

#[diagnostic::do_not_recommend]
impl Blocking for Untimed {}

#[diagnostic::do_not_recommend]
impl Blocking for Unhedged {}

/// What a schedule holds, where its future can own a copy.
#[diagnostic::on_unimplemented(
    message = "the future of `retry_async` owns a copy of its schedule, which cannot be cloned",
    label = "a closure, the budget or the hedge holds a value that is not `Clone`",
    note = "let the closure borrow that value, or put it in an `Arc`"
)]
pub trait Copyable: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Copyable for T {}

impl Settings<(), Untimed, Unhedged, Unbudgeted, LastAttempt> {
    #[inline]
    pub(super) fn new(policy: Shared<Policy>) -> Self {
        let (timing, hedging, funding, ending) = (Untimed, Unhedged, Unbudgeted, LastAttempt);
        let options = Shared::Static(&Options::NONE);
        Self { policy, options, hooks: (), timing, hedging, funding, ending }
    }
}

/// Each of these changes the type of one part.
impl<H, M, G, B, X> Settings<H, M, G, B, X> {
    #[inline]
    pub(super) fn and<N>(self, next: N) -> Settings<(H, N), M, G, B, X> {
        let Self { policy, options, hooks, timing, hedging, funding, ending } = self;
        Settings { policy, options, hooks: (hooks, next), timing, hedging, funding, ending }
    }

    #[inline]
    pub(super) fn with_timing<M2>(self, timing: M2) -> Settings<H, M2, G, B, X> {
        let Self { policy, options, hooks, hedging, funding, ending, .. } = self;
        Settings { policy, options, hooks, timing, hedging, funding, ending }
    }

    #[cfg(feature = "hedge")]
    #[inline]
    pub(super) fn with_hedging<G2>(self, hedging: G2) -> Settings<H, M, G2, B, X> {
        let Self { policy, options, hooks, timing, funding, ending, .. } = self;
        Settings { policy, options, hooks, timing, hedging, funding, ending }
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(super) fn with_funding<B2>(self, funding: B2) -> Settings<H, M, G, B2, X> {
        let Self { policy, options, hooks, timing, hedging, ending, .. } = self;
        Settings { policy, options, hooks, timing, hedging, funding, ending }
    }

    #[inline]
    pub(super) fn map_ending<X2>(self, change: impl FnOnce(X) -> X2) -> Settings<H, M, G, B, X2> {
        let Self { policy, options, hooks, timing, hedging, funding, ending } = self;
        Settings { policy, options, hooks, timing, hedging, funding, ending: change(ending) }
    }
}

/// Each call is known by the line of the user's code that makes it.
impl<H, M, G, B: Funding, X: Ending> Settings<H, M, G, B, X> {
    /// A judge that borrows these settings.
    #[inline]
    #[track_caller]
    pub(super) fn judge<T, E, C: Classifier<E>>(
        &self,
    ) -> impl Judge<Result<T, E>, Kept = X::Memory<T, E, B>>
    where
        H: Hooks<T, E>,
        M: Timing<T, E>,
    {
        let Self { policy, options, hooks, timing, funding, .. } = self;
        let (policy, options) = (&**policy, &**options);
        let (place, view, memory) = (Location::caller(), C::view, PhantomData);
        Scheduled { policy, place, options, hooks, funding, view, timing: *timing, memory }
    }

    /// A judge that has its own copy of them.
    #[inline]
    #[track_caller]
    pub(super) fn owned_judge<T, E, C: Classifier<E>>(
        &self,
    ) -> impl Judge<Result<T, E>, Kept = X::Memory<T, E, B>, Expiry = M::Expiry>
    + use<T, E, C, H, M, G, B, X>
    where
        H: Hooks<T, E> + Clone,
        M: Timing<T, E>,
        B: Clone,
    {
        Scheduled {
            policy: self.policy.clone(),
            place: Location::caller(),
            options: self.options.clone(),
            hooks: self.hooks.clone(),
            funding: self.funding.clone(),
            view: C::view,
            timing: self.timing,
            memory: PhantomData,
        }
    }

    #[inline]
    pub(super) fn memory<T, E, C: Classifier<E>>(&self) -> X::Memory<T, E, B> {
        self.ending.memory::<T, E, B>(C::view)
    }

    #[inline]
    #[track_caller]
    pub(super) fn run<T, E, C: Classifier<E>>(
        &self,
        mut attempt: impl FnMut() -> Result<T, E>,
    ) -> Result<T, ErrorOf<X, E>>
    where
        H: Hooks<T, E>,
        M: Timing<T, E>,
    {
        drive::blocking(&self.judge::<T, E, C>(), self.memory::<T, E, C>(), |_| attempt())
    }

    #[inline]
    #[track_caller]
    pub(super) fn run_async<T, E, C: Classifier<E>, F, A: FnMut() -> F>(
        &self,
        mut attempt: A,
    ) -> impl Future<Output = Result<T, ErrorOf<X, E>>> + use<T, E, C, F, A, H, M, G, B, X>
    where
        F: Future<Output = Result<T, E>>,
        H: Hooks<T, E> + Clone,
        M: Timing<T, E>,
        B: Clone,
    {
        Retrying::new(self.owned_judge::<T, E, C>(), self.memory::<T, E, C>(), move |_| attempt())
    }
}

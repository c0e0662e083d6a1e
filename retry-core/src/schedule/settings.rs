//! What a schedule holds, and how it becomes a call.

use super::classifier::Classifier;
use crate::{
    Policy,
    drive::{Funding, Hooks, Judge, Scheduled, Timing, Unbudgeted, Untimed},
    engine::Options,
};
use core::panic::Location;

/// A schedule, apart from the way that it classifies errors.
#[derive(Clone, Debug)]
pub struct Settings<H, M, G, B> {
    pub(super) policy: Policy,
    pub(super) options: Options,
    pub(super) hooks: H,
    pub(super) timing: M,
    #[cfg_attr(not(feature = "hedge"), allow(dead_code))]
    pub(super) hedging: G,
    pub(super) funding: B,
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

impl Settings<(), Untimed, Unhedged, Unbudgeted> {
    #[inline]
    pub(super) fn new(policy: Policy) -> Self {
        let options = Options::NONE;
        Self { policy, options, hooks: (), timing: Untimed, hedging: Unhedged, funding: Unbudgeted }
    }
}

impl<H, M, G, B> Settings<H, M, G, B> {
    /// These settings with one more hook.
    #[inline]
    pub(super) fn and<N>(self, next: N) -> Settings<(H, N), M, G, B> {
        let Self { policy, options, hooks, timing, hedging, funding } = self;
        Settings { policy, options, hooks: (hooks, next), timing, hedging, funding }
    }

    #[cfg(feature = "hedge")]
    #[inline]
    pub(super) fn with_hedging<G2>(self, hedging: G2) -> Settings<H, M, G2, B> {
        let Self { policy, options, hooks, timing, funding, .. } = self;
        Settings { policy, options, hooks, timing, hedging, funding }
    }
}

impl<H, M, G, B: Funding> Settings<H, M, G, B> {
    /// The judge of one call, which is known by the line of the user's code that makes it.
    #[inline]
    #[track_caller]
    pub(super) fn judge<T, E, C: Classifier<E>>(
        &self,
    ) -> impl Judge<Result<T, E>, Kept = B::Kept<E>, Failed = E, Expiry = M::Expiry>
    where
        H: Hooks<T, E>,
        M: Timing<T, E>,
    {
        let Self { policy, options, hooks, timing, funding, .. } = self;
        let place = Location::caller();
        Scheduled { policy, place, options, hooks, funding, view: C::view, timing: *timing }
    }
}

//! The type parameters that decide what a schedule needs of its error type.

use crate::{
    Classify, TimedOut,
    runtime::engine::{Expiry, View},
};

/// Errors describe themselves, through [`Classify`].
#[derive(Clone, Copy, Debug)]
pub struct ByClassify;

/// An option describes the errors, so they may be of any type.
#[derive(Clone, Copy, Debug)]
pub struct ByOption;

/// How a schedule learns what an `E` is: [`ByClassify`] or [`ByOption`].
pub trait Classifier<E> {
    #[doc(hidden)]
    fn view(error: &E) -> View<'_>;
}

impl<E: Classify> Classifier<E> for ByClassify {
    #[inline]
    fn view(error: &E) -> View<'_> {
        View::Classified(error)
    }
}

/// Generic code cannot ask whether `E` has `Classify`, only whether it is a type that we know.
impl<E: 'static> Classifier<E> for ByOption {
    #[inline]
    fn view(error: &E) -> View<'_> {
        crate::classify::built_in(error).map_or(View::OPAQUE, View::Classified)
    }
}

/// No attempt is ever cancelled.
#[derive(Clone, Copy, Debug)]
pub struct Untimed;

/// There is a `timeout` or a `deadline`, so the schedule is async and needs `E: From<TimedOut>`.
#[derive(Clone, Copy, Debug)]
pub struct Timed;

/// Whether attempts that fail with `E` can be cancelled: [`Untimed`] or [`Timed`].
pub trait Timing<T, E> {
    #[doc(hidden)]
    const EXPIRED: Option<fn() -> Result<T, E>>;
    /// Room for one attempt's timer, or for none.
    #[doc(hidden)]
    type Expiry: Default + AsMut<[Expiry]> + Send + Sync;
}

impl<T, E> Timing<T, E> for Untimed {
    const EXPIRED: Option<fn() -> Result<T, E>> = None;
    type Expiry = [Expiry; 0];
}

impl<T, E: From<TimedOut>> Timing<T, E> for Timed {
    const EXPIRED: Option<fn() -> Result<T, E>> = Some(|| Err(TimedOut.into()));
    type Expiry = [Expiry; 1];
}

/// One attempt runs at a time.
#[derive(Clone, Copy, Debug)]
pub struct Unhedged;

/// See [`Schedule::hedged`](super::Schedule::hedged). The schedule is async.
#[derive(Clone, Copy, Debug)]
pub struct WithHedge<B>(pub(super) B);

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

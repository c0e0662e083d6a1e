//! Whether a call has a budget, as a type.
//!
//! An adaptive budget can skip every retry that is left, and the caller then gets the last failure.
//! So a call with a budget keeps its error through each wait. One without must not, or its future
//! would be `Send` only if the error is.

use crate::engine::{Budget, Call};
use core::{borrow::Borrow, fmt};

/// The call has no budget.
#[derive(Clone, Copy, Debug)]
pub struct Unbudgeted;

/// See [`Schedule::with_budget`](crate::Schedule::with_budget).
#[derive(Clone, Copy)]
pub struct WithBudget<B>(pub(crate) B);

impl<B> fmt::Debug for WithBudget<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WithBudget")
    }
}

/// [`Unbudgeted`] or [`WithBudget`].
pub trait Funding {
    #[doc(hidden)]
    type Kept<E>: Keep<E>;

    #[doc(hidden)]
    fn budget(&self) -> Option<&Budget>;
}

impl Funding for Unbudgeted {
    type Kept<E> = ();

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        None
    }
}

impl<B: Borrow<Budget>> Funding for WithBudget<B> {
    type Kept<E> = Option<E>;

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        Some(self.0.borrow())
    }
}

impl<F: Funding> Funding for &F {
    type Kept<E> = F::Kept<E>;

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        (**self).budget()
    }
}

/// A place for a failure during a wait: an `Option`, or `()` for a call that never needs one.
pub trait Keep<E>: Default {
    /// Drops `failed` at once, unless the coming retry may be skipped.
    fn keep(call: &mut Call, failed: E) -> Self;

    /// What is kept.
    fn get_mut(&mut self) -> Option<&mut E>;

    /// Takes it out.
    fn take(&mut self) -> Option<E>;
}

impl<E> Keep<E> for () {
    #[inline]
    fn keep(_: &mut Call, _: E) {}

    #[inline]
    fn get_mut(&mut self) -> Option<&mut E> {
        None
    }

    #[inline]
    fn take(&mut self) -> Option<E> {
        None
    }
}

impl<E> Keep<E> for Option<E> {
    fn keep(call: &mut Call, failed: E) -> Self {
        call.may_be_skipped().then_some(failed)
    }

    fn get_mut(&mut self) -> Option<&mut E> {
        self.as_mut()
    }

    #[inline]
    fn take(&mut self) -> Option<E> {
        Option::take(self)
    }
}

//! Whether a call has a budget, as a type.
//!
//! An adaptive budget can skip every retry that is left, and the caller then gets the last failure.
//! So a call with a budget keeps its error through each wait. One without must not, or its future
//! would be `Send` only if the error is.

use super::Memory;
use crate::engine::Budget;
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
    type Memory<T, E>: Memory<T, E, Output = Result<T, E>> + Default;

    #[doc(hidden)]
    fn budget(&self) -> Option<&Budget>;
}

impl Funding for Unbudgeted {
    type Memory<T, E> = ();

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        None
    }
}

impl<B: Borrow<Budget>> Funding for WithBudget<B> {
    type Memory<T, E> = Option<Result<T, E>>;

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        Some(self.0.borrow())
    }
}

impl<F: Funding> Funding for &F {
    type Memory<T, E> = F::Memory<T, E>;

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        (**self).budget()
    }
}

/// For the macros, which pick the call's memory themselves.
#[doc(hidden)]
impl Funding for Option<&Budget> {
    type Memory<T, E> = Option<Result<T, E>>;

    #[inline]
    fn budget(&self) -> Option<&Budget> {
        *self
    }
}

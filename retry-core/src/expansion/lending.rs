//! Lets the macros take `FnMut` closures, though hooks are called through `&self`.

use core::cell::RefCell;

/// Holds a closure, and lends it for one call at a time.
pub trait Lend<F> {
    fn new(hook: F) -> Self;
    fn lend<R>(&self, act: impl FnOnce(&mut F) -> R) -> R;
}

/// What an `Outcome` holds in place of a result decides how long its closures live.
pub trait Lends {
    type Cell<F>: Lend<F>;
}

/// The closures are gone before the next `.await`.
impl<T, E> Lends for Result<T, E> {
    type Cell<F> = RefCell<F>;
}

impl<F> Lend<F> for RefCell<F> {
    #[inline]
    fn new(hook: F) -> Self {
        Self::new(hook)
    }

    #[inline]
    fn lend<R>(&self, act: impl FnOnce(&mut F) -> R) -> R {
        act(&mut self.borrow_mut())
    }
}

/// What makes the attempts of a `hedged` call.
#[cfg(feature = "hedge")]
#[derive(Debug)]
pub struct Attempts<A>(pub(super) A);

/// The closures last as long as the call, whose future a `RefCell` would keep from being `Send`.
#[cfg(feature = "hedge")]
impl<A> Lends for Attempts<A> {
    type Cell<F> = std::sync::Mutex<F>;
}

#[cfg(feature = "hedge")]
impl<F> Lend<F> for std::sync::Mutex<F> {
    fn new(hook: F) -> Self {
        Self::new(hook)
    }

    fn lend<R>(&self, act: impl FnOnce(&mut F) -> R) -> R {
        act(&mut crate::lock::lock(self))
    }
}

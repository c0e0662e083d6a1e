//! What `#[retry]` without `rerun` puts around a function's body.

use super::hosted::Hosted;
use crate::{
    NamedPolicy,
    scope::advice::{self, RerunAdvice},
};
use std::{fmt, thread};

/// One `#[retry]` without `rerun`. Each kind is a type of its own, so that a constant one pays
/// nothing for what a computed one has to own.
pub trait Override: Clone + fmt::Debug + Send + Sync + Unpin + 'static {
    /// Keeps the override in the thread's record until it is dropped.
    type InForce;

    /// Makes this the innermost entry of the thread's record.
    fn put_in_force(&self) -> Self::InForce;

    /// The rule for the managed operations inside.
    fn rule(&self) -> NamedPolicy;

    /// The annotated function, as `name (module:line)`.
    fn function(&self) -> &'static str;

    /// What all calls of that function share.
    fn advice(&self) -> &'static RerunAdvice;

    /// Runs the body of a blocking function.
    #[inline]
    fn run<R>(&self, body: impl FnOnce() -> R) -> R {
        let mut hosted = Hosted::default();
        hosted.begin(self);
        let _in_force = self.put_in_force();
        body()
    }

    /// [`run`](Self::run) for a `#[track_caller]` function, whose body would lose sight of the
    /// caller inside a closure. `returns_result` says that a `?` in the body returns an `Err`.
    #[inline]
    fn enter(&self, returns_result: bool) -> Entered<'_, Self> {
        let mut hosted = Hosted::default();
        hosted.begin(self);
        let _in_force = self.put_in_force();
        Entered { site: self, drop_means_error: returns_result, _in_force, _hosted: hosted }
    }

    /// Covers a future, a stream or an iterator. `then` gets its output, or each of its items.
    /// `Given` is their type, named here so that `then` needs no annotation.
    #[cfg(feature = "rules")]
    #[inline]
    fn cover<T, Given, Output, Then>(&self, lazy: T, then: Then) -> super::Overridden<Self, T, Then>
    where
        Then: Fn(&Self, Given) -> Output,
    {
        super::Overridden::new(self.clone(), lazy, then)
    }

    /// Called with whether the function's result is an `Err`.
    #[inline]
    fn returned(&self, is_error: bool) {
        if is_error {
            advice::override_returned_error(self);
        }
    }
}

/// Keeps an override in force until [`leave`](Self::leave) or the drop.
pub struct Entered<'a, O: Override> {
    site: &'a O,
    drop_means_error: bool,
    _in_force: O::InForce,
    _hosted: Hosted,
}

impl<O: Override> Entered<'_, O> {
    /// The body has given a value. Only `?`, a macro such as `bail!`, or a panic skips this.
    #[inline]
    pub fn leave(mut self) {
        self.drop_means_error = false;
    }
}

impl<O: Override> Drop for Entered<'_, O> {
    #[inline]
    fn drop(&mut self) {
        self.site.returned(self.drop_means_error && !thread::panicking());
    }
}

impl<O: Override> fmt::Debug for Entered<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entered").field("site", self.site).finish_non_exhaustive()
    }
}

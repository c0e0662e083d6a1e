//! What `#[retry]` without `rerun` puts around a function's body.

use super::{frame::Innermost, hosted::Hosted};
use crate::{
    NamedPolicy,
    scope::advice::{self, RerunAdvice},
};
use std::{fmt, thread};

/// One `#[retry]` without `rerun`.
#[derive(Debug)]
pub struct Override {
    /// Builds the rule. Only a failure calls it, so a first attempt costs the same for any policy.
    pub rule: fn() -> NamedPolicy,
    /// The annotated function, as `name (module:line)`. It names the rule too, unless `name` does.
    pub function: &'static str,
    /// Gives the function's own `static`. In Rust 1.88 a constant cannot point to one that
    /// changes.
    pub advice: fn() -> &'static RerunAdvice,
}

impl Override {
    /// Runs the body of a blocking function.
    #[inline]
    pub fn run<R>(&'static self, body: impl FnOnce() -> R) -> R {
        let mut hosted = Hosted::default();
        hosted.begin(self);
        let _innermost = Innermost::set(Some(self));
        body()
    }

    /// [`run`](Self::run) for a `#[track_caller]` function, whose body would lose sight of the
    /// caller inside a closure. `returns_result` says that a `?` in the body returns an `Err`.
    #[inline]
    pub fn enter(&'static self, returns_result: bool) -> Entered {
        let mut hosted = Hosted::default();
        hosted.begin(self);
        let _innermost = Innermost::set(Some(self));
        Entered { site: self, drop_means_error: returns_result, _innermost, _hosted: hosted }
    }

    /// Covers a future, a stream or an iterator. `then` gets its output, or each of its items.
    /// `Given` is their type, named here so that `then` needs no annotation.
    #[cfg(feature = "rules")]
    #[inline]
    pub fn cover<T, Given, Output, Then>(
        &'static self,
        lazy: T,
        then: Then,
    ) -> super::Overridden<T, Then>
    where
        Then: Fn(&'static Self, Given) -> Output,
    {
        super::Overridden::new(self, lazy, then)
    }

    /// Called with whether the function's result is an `Err`.
    #[inline]
    pub fn returned(&self, is_error: bool) {
        if is_error {
            advice::override_returned_error(self);
        }
    }
}

/// Keeps an override in force until [`leave`](Self::leave) or the drop.
pub struct Entered {
    site: &'static Override,
    drop_means_error: bool,
    _innermost: Innermost,
    _hosted: Hosted,
}

impl Entered {
    /// The body has given a value. Only `?`, a macro such as `bail!`, or a panic skips this.
    #[inline]
    pub fn leave(mut self) {
        self.drop_means_error = false;
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        self.site.returned(self.drop_means_error && !thread::panicking());
    }
}

impl fmt::Debug for Entered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entered").field("site", self.site).finish_non_exhaustive()
    }
}

//! Picks, at compile time, what an override does with a returned value whose type has a name.
//!
//! The name may be an alias, so only the compiler can tell what it stands for. The value must keep
//! its type, which rules out a wrapper unless the type is a boxed trait object.
//!
//! Each step has a `cover` method if the type fits it, and derefs to the next step. Method lookup
//! takes the first that fits: [`BoxedFuture`], then [`Cover`], then [`Refuse`], and last any type.

use super::{
    Override,
    lazy::{BoxedFuture, Cover, Lazy},
};
use std::{marker::PhantomData, ops::Deref};

/// Where the search starts for the type of `value`.
#[inline]
pub fn returned<T>(_value: &T) -> First<T> {
    First(PhantomData)
}

macro_rules! steps {
    ($step:ident $($next:ident $($rest:ident)*)?) => {
        #[derive(Debug)]
        pub struct $step<T>(PhantomData<fn(T) -> T>);

        $(
            impl<T> Deref for $step<T> {
                type Target = $next<T>;

                #[inline]
                fn deref(&self) -> &Self::Target {
                    &$next(PhantomData)
                }
            }

            steps!($next $($rest)*);
        )?
    };
}
steps!(First IfCoverable IfLazy Otherwise);

/// What to do with a future's output. For any other value it is never called.
pub type Then<O, T> = fn(&O, T) -> T;

impl<T: BoxedFuture> First<T> {
    #[inline]
    pub fn cover<O: Override>(&self, site: &O, future: T, then: Then<O, T::Output>) -> T {
        future.cover_then(site, then)
    }
}

impl<T: Cover> IfCoverable<T> {
    #[inline]
    pub fn cover<O: Override>(&self, site: &O, value: T, _: Then<O, ()>) -> T {
        value.cover(site)
    }
}

/// The step that is a compile error. `allow_uncovered` skips it, by leaving this trait out of scope.
pub trait Refuse<T, Why> {
    /// Cannot be called, since no type meets the bound.
    fn cover<O: Override>(&self, _: &O, value: T, _: Then<O, ()>) -> T
    where
        AnyOverride: CanCover<T>,
    {
        value
    }
}

impl<T: Lazy<Why>, Why> Refuse<T, Why> for IfLazy<T> {}

/// Stands for both kinds in the bound that fails.
#[derive(Debug)]
pub enum AnyOverride {}

/// Never implemented. As a bound on `T` itself, rustc would suggest adding it to a type parameter.
#[diagnostic::on_unimplemented(
    message = "this override cannot cover the `{T}` that the function returns",
    label = "it does its work after the call, and its type leaves no room for a wrapper",
    note = "return a future, stream or iterator as `impl Future`, `impl Stream` or `impl Iterator`, or as a boxed `dyn` of one",
    note = "if it makes no managed call, or should not follow this policy, add `allow_uncovered` to the attribute"
)]
pub trait CanCover<T> {}

impl<T> Otherwise<T> {
    #[inline]
    pub fn cover<O: Override>(&self, _: &O, value: T, _: Then<O, ()>) -> T {
        value
    }

    #[inline]
    pub fn is_result(&self) -> bool {
        false
    }

    #[inline]
    pub fn is_error(&self, _: &T) -> bool {
        false
    }
}

impl<T, E> First<Result<T, E>> {
    #[inline]
    pub fn is_result(&self) -> bool {
        true
    }

    #[inline]
    pub fn is_error(&self, result: &Result<T, E>) -> bool {
        result.is_err()
    }
}

/// [`returned`] before there is a value.
#[inline]
pub fn returning<T>() -> First<T> {
    First(PhantomData)
}

//! One attempt of a `rerun` function, on its way to a decision.

use super::{Call, Site, dispatch};
use crate::{
    Budget, Event, NotReady, Properties,
    runtime::{
        engine::View,
        schedule::{
            AnyError, HintFrom, Hooks, OnEvent, OnRetry, Until, When, WithBudget, WithProperties,
        },
    },
};
use std::time::Duration;

/// A `Result`, under any alias.
#[diagnostic::on_unimplemented(
    message = "`rerun` needs a function that returns a `Result`, and this one returns `{Self}`",
    label = "only an `Err` tells `rerun` to try again"
)]
pub trait IsResult {
    type Value;
    type Error;
    fn into_result(self) -> Result<Self::Value, Self::Error>;
    fn from_result(result: Result<Self::Value, Self::Error>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T, E> IsResult for Result<T, E> {
    type Value = T;
    type Error = E;

    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_result(result: Self) -> Self {
        result
    }
}

/// An attempt's result with the attribute's options. They are added after the result, so that a
/// closure among them needs no type annotation.
#[derive(Debug)]
pub struct Outcome<R, T, E, H = ()> {
    result: Result<T, E>,
    hooks: H,
    declared: fn(Result<T, E>) -> R,
}

impl<R, T, E> Outcome<R, T, E> {
    /// Takes what the body gave.
    #[inline(always)]
    pub fn new(returned: R) -> Self
    where
        R: IsResult<Value = T, Error = E>,
    {
        Self { result: returned.into_result(), hooks: (), declared: R::from_result }
    }
}

macro_rules! options {
    ($($name:ident $hook:ident ($($bounds:tt)*);)*) => {$(
        #[doc = concat!("The `", stringify!($name), "` key.")]
        #[inline(always)]
        pub fn $name<F>(self, hook: F) -> Outcome<R, T, E, (H, $hook<F>)> where $($bounds)* {
            self.with($hook(hook))
        }
    )*};
}

impl<R, T, E, H> Outcome<R, T, E, H> {
    options! {
        when When (F: Fn(&E) -> bool);
        properties WithProperties (F: Fn(&E) -> Properties);
        hint_from HintFrom (F: Fn(&E) -> Option<Duration>);
        until Until (F: Fn(&T) -> bool, E: From<NotReady>);
        on_retry OnRetry (F: Fn(&E, Duration));
        on_event OnEvent (F: Fn(&Event));
    }

    /// The `any_error` key.
    #[inline(always)]
    pub fn any_error(self) -> Outcome<R, T, E, (H, AnyError)> {
        self.with(AnyError)
    }

    /// The `budget` key.
    #[inline(always)]
    pub fn budget(self, budget: &Budget) -> Outcome<R, T, E, (H, WithBudget<&Budget>)> {
        self.with(WithBudget(budget))
    }

    #[inline(always)]
    fn with<N>(self, next: N) -> Outcome<R, T, E, (H, N)> {
        Outcome { result: self.result, hooks: (self.hooks, next), declared: self.declared }
    }

    /// Where the search for the way to classify `E` starts.
    #[inline(always)]
    pub fn classifier<Mode>(&self) -> dispatch::First<E, Mode> {
        dispatch::First::NEW
    }

    /// See [`Call::settle`].
    #[inline(always)]
    pub fn settle(self, call: &mut Call, site: Site<'_>, view: fn(&E) -> View<'_>) -> Option<R>
    where
        H: Hooks<T, E>,
    {
        call.settle(site, &self.hooks, view, self.result).map(self.declared)
    }
}

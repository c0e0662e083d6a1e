//! One attempt of a `rerun` function, on its way to a decision.

use super::{Call, Site, dispatch};
use crate::{
    Event, NotReady, Properties,
    drive::{
        self, AnyError, Funding, HintFrom, Hooks, Keep, OnEvent, OnRetry, Until, When, WithBudget,
        WithProperties,
    },
    engine::{Budget, View},
};
use core::{
    marker::PhantomData,
    ops::{ControlFlow, Deref},
    time::Duration,
};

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

    #[inline]
    fn into_result(self) -> Self {
        self
    }

    #[inline]
    fn from_result(result: Self) -> Self {
        result
    }
}

/// `From<NotReady>`, with a better message.
#[diagnostic::on_unimplemented(
    message = "a value that is never ready needs an error, and `{Self}` has none for it",
    label = "`until` returns one when the policy gives up",
    note = "add a variant for it, and `impl From<semantic_retry::NotReady> for {Self}`"
)]
pub trait CanBeUnready {}

#[diagnostic::do_not_recommend]
impl<E: From<NotReady>> CanBeUnready for E {}

/// An attempt's result with the attribute's options. They are added after the result, so that a
/// closure among them needs no type annotation. With `hedged`, `A` is what makes the attempts.
#[derive(Debug)]
pub struct Outcome<R, T, E, H = (), A = Result<T, E>> {
    result: A,
    hooks: H,
    declared: Declared<R, T, E>,
}

/// The function's return type, and the two halves of it.
#[derive(Debug)]
pub struct Declared<R, T, E>(PhantomData<fn(T, E) -> R>);

impl<R, T, E> Outcome<R, T, E> {
    /// Takes what the body gave.
    #[inline]
    pub fn new(returned: R) -> Self
    where
        R: IsResult<Value = T, Error = E>,
    {
        Self { result: returned.into_result(), hooks: (), declared: Declared(PhantomData) }
    }
}

macro_rules! options {
    ($($name:ident $hook:ident ($($bounds:tt)*);)*) => {$(
        #[doc = concat!("The `", stringify!($name), "` key.")]
        #[inline]
        pub fn $name<F>(self, hook: F) -> Outcome<R, T, E, (H, $hook<F>), A> where $($bounds)* {
            self.with($hook(hook))
        }
    )*};
}

impl<R, T, E, H, A> Outcome<R, T, E, H, A> {
    options! {
        when When (F: Fn(&E) -> bool);
        properties WithProperties (F: Fn(&E) -> Properties);
        hint_from HintFrom (F: Fn(&E) -> Option<Duration>);
        until Until (F: Fn(&T) -> bool, E: CanBeUnready);
        on_retry OnRetry (F: Fn(&E, Duration));
        on_event OnEvent (F: Fn(&Event));
    }

    /// The `any_error` key.
    #[inline]
    pub fn any_error(self) -> Outcome<R, T, E, (H, AnyError), A> {
        self.with(AnyError)
    }

    /// The `rule` key.
    #[cfg(feature = "rules")]
    #[inline]
    pub fn rule(self, name: &'static str) -> Outcome<R, T, E, (H, drive::FollowRule), A> {
        self.with(drive::FollowRule(name))
    }

    #[inline]
    fn with<N>(self, next: N) -> Outcome<R, T, E, (H, N), A> {
        Outcome { result: self.result, hooks: (self.hooks, next), declared: self.declared }
    }

    /// Where the search for the way to classify `E` starts.
    #[inline]
    pub fn classifier<Mode>(&self) -> dispatch::IfBlank<E, Mode> {
        dispatch::IfBlank::NEW
    }
}

impl<R: IsResult<Value = T, Error = E>, T, E, H: Hooks<T, E>> Outcome<R, T, E, H> {
    /// Judges the attempt. `Some` is the function's result; after `None`, wait and try again.
    #[inline]
    pub fn settle<B: Funding>(
        self,
        call: &mut Call,
        site: &Site<'_>,
        view: fn(&E) -> View<'_>,
        (funding, kept): (B, &mut B::Kept<R>),
    ) -> Option<R> {
        let terms = (&self.hooks, funding.budget());
        match drive::settle(call, move || site, terms, view, self.result, Call::decide) {
            ControlFlow::Break(result) => Some(R::from_result(result)),
            ControlFlow::Continue(error) => {
                *kept = Keep::keep(call, R::from_result(Err(error)));
                None
            }
        }
    }
}

/// The `budget` key.
#[inline]
pub fn funded(budget: &Budget) -> WithBudget<&Budget> {
    WithBudget(budget)
}

impl<R, T, E, H> Deref for Outcome<R, T, E, H> {
    type Target = Declared<R, T, E>;

    fn deref(&self) -> &Self::Target {
        &self.declared
    }
}

impl<R, T, E> Declared<R, T, E> {
    /// Method lookup gets here only past an option that does not fit. That has drawn a compile
    /// error at its own place, and this keeps it from drawing a second one.
    pub fn settle<B: Funding>(
        &self,
        _: &mut Call,
        _: &Site<'_>,
        _: fn(&E) -> View<'_>,
        _: (B, &mut B::Kept<R>),
    ) -> Option<R> {
        unreachable!("a program that calls this does not compile")
    }
}

impl<R, T, E, A> Outcome<R, T, E, (), A> {
    /// Takes the body of a `hedged` function, as a closure.
    #[inline]
    pub fn hedged<F>(body: A) -> Self
    where
        A: Fn() -> F,
        F: Future<Output = R>,
        R: IsResult<Value = T, Error = E>,
    {
        Self { result: body, hooks: (), declared: Declared(PhantomData) }
    }
}

#[cfg(feature = "hedge")]
impl<R, T, E, H: Hooks<T, E>, A: Fn() -> F, F: Future<Output = R>> Outcome<R, T, E, H, A> {
    /// Runs the whole call of a `hedged` function.
    #[inline]
    pub async fn race(
        self,
        hedge: &crate::Hedge,
        site: &Site<'_>,
        view: fn(&E) -> View<'_>,
        expired: drive::Expired<T, E>,
        funding: impl Funding,
    ) -> R
    where
        R: IsResult<Value = T, Error = E>,
    {
        let attempt = |_| async { (self.result)().await.into_result() };
        let (Site { policy, options, place, .. }, hooks) = (*site, &self.hooks);
        let judge =
            drive::Scheduled { policy, place, options, hooks, funding, view, timing: expired };
        R::from_result(hedge.race(judge, true, attempt).await)
    }
}

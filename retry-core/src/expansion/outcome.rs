//! One attempt of a `rerun` function, on its way to a decision.

use super::{
    Call, Site, dispatch,
    lending::{InCells, Shareable},
};
use crate::{
    Event, NotReady, Properties,
    drive::{
        AnyError, HintFrom, LogError, Memory, Observe, OnEvent, OnRetry, ResetWhen, Until,
        UntilOrLast, WaitFrom, When, WithProperties,
    },
    engine::{Budget, View},
};
use core::{
    fmt::Display,
    marker::PhantomData,
    ops::{ControlFlow, Deref},
    time::Duration,
};
#[cfg(feature = "hedge")]
use {super::lending::InMutexes, crate::drive::Scheduled};

/// A `Result`, under any alias.
#[diagnostic::on_unimplemented(
    message = "`rerun` needs code that gives a `Result`, and this gives `{Self}`",
    label = "only an `Err` tells `rerun` to try again",
    note = "a future needs its `.await`, and an `Option` an `.ok_or(…)`"
)]
pub trait IsResult {
    type Value;
    type Error;
    fn into_result(self) -> Result<Self::Value, Self::Error>;
}

#[diagnostic::do_not_recommend]
impl<T, E> IsResult for Result<T, E> {
    type Value = T;
    type Error = E;

    #[inline]
    fn into_result(self) -> Self {
        self
    }
}

/// `From<NotReady>`, with a better message.
#[diagnostic::on_unimplemented(
    message = "a value that is never ready needs an error, and `{Self}` has none for it",
    label = "`until` returns one when the policy gives up",
    note = "add a variant for it, and `impl From<semantic_retry::NotReady> for {Self}`",
    note = "or add `or_last`, to get the last value; `on_retry` and `observe` need an error even then, and `on_event` does not"
)]
pub trait CanBeUnready {}

#[diagnostic::do_not_recommend]
impl<E: From<NotReady>> CanBeUnready for E {}

/// `Display`, with a better message.
#[diagnostic::on_unimplemented(
    message = "`log_error` prints the error, and `{Self}` has no `Display`",
    label = "this has `log_error`",
    note = "implement `Display` for it, or remove `log_error`"
)]
pub trait CanBeLogged {}

#[diagnostic::do_not_recommend]
impl<E: Display> CanBeLogged for E {}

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

/// The types that attempts give, for closures that are made before the first one.
#[derive(Debug)]
pub struct Typed<T, E>(PhantomData<fn(T, E)>);

impl<T, E> Typed<T, E> {
    /// Takes them from an attempt, which it does not run.
    #[inline]
    pub fn blocking<R: IsResult<Value = T, Error = E>>(_: impl FnOnce() -> R) -> Self {
        Self(PhantomData)
    }

    /// The same for async code.
    #[inline]
    pub fn awaited<R: IsResult<Value = T, Error = E>>(_: impl Future<Output = R>) -> Self {
        Self(PhantomData)
    }
}

macro_rules! closures {
    ($($name:ident $hook:ident ($($bounds:tt)*);)*) => {
        impl<R, T, E, H, A> Outcome<R, T, E, H, A> {$(
            #[doc = concat!("The `", stringify!($name), "` key.")]
            #[inline]
            pub fn $name<F>(self, hook: F) -> Outcome<R, T, E, (H, $hook<F>), A> where $($bounds)* {
                self.with($hook(hook))
            }
        )*}

        impl<T, E> Typed<T, E> {$(
            /// Gives a closure that is made before the loop the types of its arguments.
            #[inline]
            pub fn $name<F>(&self, hook: F) -> F where $($bounds)* {
                hook
            }
        )*}
    };
}

closures! {
    when When (F: FnMut(&E) -> bool);
    properties WithProperties (F: FnMut(&E) -> Properties);
    hint_from HintFrom (F: FnMut(&E) -> Option<Duration>);
    reset_when ResetWhen (F: FnMut(&E) -> bool);
    wait_from WaitFrom (F: FnMut(&E, Duration) -> Option<Duration>);
    until Until (F: FnMut(&T) -> bool, E: CanBeUnready);
    until_or_last UntilOrLast (F: FnMut(&T) -> bool);
    on_retry OnRetry (F: FnMut(&E, Duration));
    on_event OnEvent (F: FnMut(&Event));
    observe Observe (F: FnMut(&E, &Event));
}

impl<R, T, E, H, A> Outcome<R, T, E, H, A> {
    /// The `log_error` key.
    #[inline]
    pub fn log_error(self) -> Outcome<R, T, E, (H, LogError), A>
    where
        E: CanBeLogged,
    {
        self.with(LogError)
    }

    /// Stands for the `policy` key that `rerun!` was not given.
    #[cfg(feature = "rules")]
    #[inline]
    pub fn follow_override(self) -> Outcome<R, T, E, (H, crate::drive::FollowOverride), A> {
        self.with(crate::drive::FollowOverride)
    }

    /// The `any_error` key.
    #[inline]
    pub fn any_error(self) -> Outcome<R, T, E, (H, AnyError), A> {
        self.with(AnyError)
    }

    /// The `rule` key.
    #[cfg(feature = "rules")]
    #[inline]
    pub fn rule(self, name: &'static str) -> Outcome<R, T, E, (H, crate::drive::FollowRule), A> {
        self.with(crate::drive::FollowRule(name))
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

impl<R: IsResult, T, E, H: Shareable<T, E>> Outcome<R, T, E, H> {
    /// Judges the attempt. `Some` is the function's result; after `None`, wait and try again.
    #[inline]
    pub fn settle<K: Memory<T, E>>(
        self,
        (call, memory): (&mut Call, &mut K),
        site: &Site<'_>,
        view: fn(&E) -> View<'_>,
        budget: Option<&Budget>,
    ) -> Option<K::Output> {
        let terms = (&self.hooks.share::<InCells>(), budget);
        match memory.settle(call, move || site, terms, view, self.result, Call::decide) {
            ControlFlow::Break(last) => return Some(memory.finish(call, last)),
            ControlFlow::Continue(failed) => memory.keep(call, failed),
        }
        None
    }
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
    pub fn settle<K: Memory<T, E>, Any>(
        &self,
        _: (&mut Call, &mut K),
        _: &Site<'_>,
        _: fn(&E) -> View<'_>,
        _: Option<&Budget>,
    ) -> Option<Any> {
        unreachable!("a program that calls this does not compile")
    }
}

#[cfg(feature = "hedge")]
impl<R, T, E, A> Outcome<R, T, E, (), A> {
    /// Takes the body of a `hedged` call, as a closure.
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
impl<R, T, E, H: Shareable<T, E>, A: Fn() -> F, F: Future<Output = R>> Outcome<R, T, E, H, A> {
    /// Runs the whole of a `hedged` call.
    #[inline]
    pub async fn race<K: Memory<T, E>>(
        self,
        (hedge, memory): (&crate::Hedge, K),
        site: &Site<'_>,
        view: fn(&E) -> View<'_>,
        timing: crate::drive::Expired<T, E>,
        budget: Option<&Budget>,
    ) -> K::Output
    where
        R: IsResult<Value = T, Error = E>,
    {
        let attempt = |_| async { (self.result)().await.into_result() };
        let (Site { policy, options, place, .. }, hooks) = (*site, self.hooks.share::<InMutexes>());
        let judge = Scheduled {
            policy,
            place,
            options,
            hooks,
            funding: budget,
            view,
            timing,
            memory: PhantomData,
        };
        hedge.race(judge, memory, true, attempt).await
    }
}

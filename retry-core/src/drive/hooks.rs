//! The options that hold a closure. Each is a type, so that one not in use costs nothing.

use crate::{
    Event, NamedPolicy, NotReady, Policy, Properties,
    engine::{Description, Failure, Follow},
};
use core::{fmt, time::Duration};

/// What a schedule's options do for attempts that give `Result<T, E>`. A pair does what both of
/// its halves do, the earlier first.
pub trait Hooks<T: ?Sized, E> {
    #[doc(hidden)]
    const OBSERVES: bool = false;
    #[doc(hidden)]
    const FOLLOW: Option<Follow> = None;

    #[doc(hidden)]
    #[inline]
    fn not_ready(&self, _: &T) -> Option<E> {
        None
    }

    #[doc(hidden)]
    #[inline]
    fn rule(&self, _: &Policy, _: &Failure<'_>) -> Option<NamedPolicy> {
        None
    }

    #[doc(hidden)]
    fn describe(&self, _: &E, _: &mut Description) {}

    #[doc(hidden)]
    fn on_retry(&self, _: &E, _: Duration) {}

    #[doc(hidden)]
    fn on_event(&self, _: &Event) {}
}

impl<T: ?Sized, E> Hooks<T, E> for () {}

impl<T: ?Sized, E, A: Hooks<T, E>, B: Hooks<T, E>> Hooks<T, E> for (A, B) {
    const OBSERVES: bool = A::OBSERVES || B::OBSERVES;
    const FOLLOW: Option<Follow> = if A::FOLLOW.is_some() { A::FOLLOW } else { B::FOLLOW };

    #[inline]
    fn not_ready(&self, value: &T) -> Option<E> {
        self.0.not_ready(value).or_else(|| self.1.not_ready(value))
    }

    #[inline]
    fn rule(&self, own: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        self.0.rule(own, failure).or_else(|| self.1.rule(own, failure))
    }

    fn describe(&self, error: &E, failure: &mut Description) {
        self.0.describe(error, failure);
        self.1.describe(error, failure);
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        self.0.on_retry(error, wait);
        self.1.on_retry(error, wait);
    }

    fn on_event(&self, event: &Event) {
        self.0.on_event(event);
        self.1.on_event(event);
    }
}

impl<T: ?Sized, E, H: Hooks<T, E>> Hooks<T, E> for &H {
    const OBSERVES: bool = H::OBSERVES;
    const FOLLOW: Option<Follow> = H::FOLLOW;

    #[inline]
    fn not_ready(&self, value: &T) -> Option<E> {
        (**self).not_ready(value)
    }

    #[inline]
    fn rule(&self, own: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        (**self).rule(own, failure)
    }

    fn describe(&self, error: &E, failure: &mut Description) {
        (**self).describe(error, failure);
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        (**self).on_retry(error, wait);
    }

    fn on_event(&self, event: &Event) {
        (**self).on_event(event);
    }
}

macro_rules! hook_types {
    ($($name:ident $method:ident),*) => {$(
        #[doc = concat!("See [`Schedule::", stringify!($method), "`](crate::Schedule::", stringify!($method), ").")]
        #[derive(Clone, Copy)]
        pub struct $name<F>(#[doc(hidden)] pub F);

        impl<F> fmt::Debug for $name<F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }
    )*};
}
hook_types!(
    When when, WithProperties with_properties, HintFrom hint_from, Until until,
    OnRetry on_retry, OnEvent on_event
);

/// See [`Schedule::any_error`](crate::Schedule::any_error).
#[derive(Clone, Copy, Debug)]
pub struct AnyError;

impl<T: ?Sized, E> Hooks<T, E> for AnyError {
    fn describe(&self, _: &E, failure: &mut Description) {
        failure.transient.get_or_insert(true);
    }
}

impl<T: ?Sized, E, F: Fn(&E) -> bool> Hooks<T, E> for When<F> {
    fn describe(&self, error: &E, failure: &mut Description) {
        failure.transient = Some(failure.transient != Some(false) && (self.0)(error));
    }
}

impl<T: ?Sized, E, F: Fn(&E) -> Properties> Hooks<T, E> for WithProperties<F> {
    fn describe(&self, error: &E, failure: &mut Description) {
        failure.properties = (self.0)(error);
    }
}

impl<T: ?Sized, E, F: Fn(&E) -> Option<Duration>> Hooks<T, E> for HintFrom<F> {
    fn describe(&self, error: &E, failure: &mut Description) {
        failure.hint = (self.0)(error);
    }
}

impl<T: ?Sized, E: From<NotReady>, F: Fn(&T) -> bool> Hooks<T, E> for Until<F> {
    #[inline]
    fn not_ready(&self, value: &T) -> Option<E> {
        (!(self.0)(value)).then(|| NotReady.into())
    }
}

/// The attribute's `rule = "name"`.
#[cfg(feature = "rules")]
#[derive(Clone, Copy, Debug)]
pub struct FollowRule(pub &'static str);

#[cfg(feature = "rules")]
impl<T: ?Sized, E> Hooks<T, E> for FollowRule {
    const FOLLOW: Option<Follow> = Some(crate::decide::CallState::follow);

    fn rule(&self, own: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        crate::rules::tuned::rule(self.0, own, failure.is_error().then_some(failure))
    }
}

impl<T: ?Sized, E, F: Fn(&E, Duration)> Hooks<T, E> for OnRetry<F> {
    fn on_retry(&self, error: &E, wait: Duration) {
        (self.0)(error, wait);
    }
}

impl<T: ?Sized, E, F: Fn(&Event)> Hooks<T, E> for OnEvent<F> {
    const OBSERVES: bool = true;

    fn on_event(&self, event: &Event) {
        (self.0)(event);
    }
}

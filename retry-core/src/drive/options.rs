//! The options that are [`Hooks`]. Each is a type, so that one not in use costs nothing.

use super::Hooks;
use crate::{Event, NotReady, Properties, engine::Description};
#[cfg(feature = "rules")]
use crate::{
    NamedPolicy, Policy,
    decide::CallState,
    engine::{Failure, Follow},
    rules::tuned,
};
use core::{fmt, time::Duration};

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
    OnRetry on_retry, OnEvent on_event, Observe observe, ResetWhen reset_when, WaitFrom wait_from,
    UntilOrLast until_or_last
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
    fn is_ready(&self, value: &T) -> bool {
        (self.0)(value)
    }

    #[inline]
    fn not_ready(&self) -> Option<E> {
        Some(NotReady.into())
    }
}

/// A call that returns its last value needs no error for it.
impl<T: ?Sized, E, F: Fn(&T) -> bool> Hooks<T, E> for UntilOrLast<F> {
    #[inline]
    fn is_ready(&self, value: &T) -> bool {
        (self.0)(value)
    }
}

/// The attribute's `rule = "name"`.
#[cfg(feature = "rules")]
#[derive(Clone, Copy, Debug)]
pub struct FollowRule(pub &'static str);

#[cfg(feature = "rules")]
impl<T: ?Sized, E> Hooks<T, E> for FollowRule {
    const FOLLOW: Option<Follow> = Some(CallState::follow);

    fn rule(&self, own: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        tuned::rule(self.0, own, failure.is_error().then_some(failure))
    }
}

/// What `rerun!` does without a `policy`.
#[cfg(feature = "rules")]
#[derive(Clone, Copy, Debug)]
pub struct FollowOverride;

#[cfg(feature = "rules")]
impl<T: ?Sized, E> Hooks<T, E> for FollowOverride {
    const FOLLOW: Option<Follow> = Some(CallState::follow);

    fn rule(&self, _: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        tuned::innermost_override(failure.is_error().then_some(failure))
    }
}

impl<T: ?Sized, E, F: Fn(&E, Duration)> Hooks<T, E> for OnRetry<F> {
    fn on_retry(&self, error: &E, wait: Duration) {
        (self.0)(error, wait);
    }
}

impl<T: ?Sized, E, F: Fn(&Event)> Hooks<T, E> for OnEvent<F> {
    const OBSERVES: bool = true;

    fn on_event(&self, _: Option<&E>, event: &Event) {
        (self.0)(event);
    }
}

impl<T: ?Sized, E, F: Fn(&E, &Event)> Hooks<T, E> for Observe<F> {
    const OBSERVES: bool = true;

    fn on_event(&self, error: Option<&E>, event: &Event) {
        error.into_iter().for_each(|error| (self.0)(error, event));
    }
}

/// See [`Schedule::log_error`](crate::Schedule::log_error).
#[derive(Clone, Copy, Debug)]
pub struct LogError;

impl<T: ?Sized, E: fmt::Display> Hooks<T, E> for LogError {
    fn message<'e>(&self, error: &'e E) -> Option<&'e dyn fmt::Display> {
        Some(error)
    }
}

impl<T: ?Sized, E, F: Fn(&E) -> bool> Hooks<T, E> for ResetWhen<F> {
    fn made_progress(&self, error: &E) -> bool {
        (self.0)(error)
    }
}

impl<T: ?Sized, E, F: Fn(&E, Duration) -> Option<Duration>> Hooks<T, E> for WaitFrom<F> {
    const SETS_WAITS: bool = true;

    fn wait_from(&self, error: &E, planned: Duration) -> Option<Duration> {
        (self.0)(error, planned)
    }
}

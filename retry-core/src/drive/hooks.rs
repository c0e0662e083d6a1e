//! What the options that hold a closure can do to a call.

use crate::{
    Event, NamedPolicy, Policy,
    engine::{Description, Failure, Follow},
};
use core::{fmt::Display, time::Duration};

/// What a schedule's options do for attempts that give `Result<T, E>`. A pair does what both of
/// its halves do, the earlier first.
pub trait Hooks<T: ?Sized, E> {
    #[doc(hidden)]
    const OBSERVES: bool = false;
    #[doc(hidden)]
    const SETS_WAITS: bool = false;
    #[doc(hidden)]
    const FOLLOW: Option<Follow> = None;

    /// `OBSERVES`, for hooks that learn it only at run time.
    #[doc(hidden)]
    #[inline]
    fn is_observed(&self) -> bool {
        Self::OBSERVES
    }

    #[doc(hidden)]
    #[inline]
    fn is_ready(&self, _: &T) -> bool {
        true
    }

    /// The error that stands for a value which is not ready.
    #[doc(hidden)]
    #[inline]
    fn not_ready(&self) -> Option<E> {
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
    fn made_progress(&self, _: &E) -> bool {
        false
    }

    #[doc(hidden)]
    fn wait_from(&self, _: &E, _planned: Duration) -> Option<Duration> {
        None
    }

    #[doc(hidden)]
    fn message<'e>(&self, _: &'e E) -> Option<&'e dyn Display> {
        None
    }

    #[doc(hidden)]
    fn on_retry(&self, _: &E, _: Duration) {}

    #[doc(hidden)]
    fn on_event(&self, _: Option<&E>, _: &Event) {}
}

impl<T: ?Sized, E> Hooks<T, E> for () {}

impl<T: ?Sized, E, A: Hooks<T, E>, B: Hooks<T, E>> Hooks<T, E> for (A, B) {
    const OBSERVES: bool = A::OBSERVES || B::OBSERVES;
    const SETS_WAITS: bool = A::SETS_WAITS || B::SETS_WAITS;
    const FOLLOW: Option<Follow> = if A::FOLLOW.is_some() { A::FOLLOW } else { B::FOLLOW };

    #[inline]
    fn is_ready(&self, value: &T) -> bool {
        self.0.is_ready(value) && self.1.is_ready(value)
    }

    #[inline]
    fn not_ready(&self) -> Option<E> {
        self.0.not_ready().or_else(|| self.1.not_ready())
    }

    #[inline]
    fn rule(&self, own: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        self.0.rule(own, failure).or_else(|| self.1.rule(own, failure))
    }

    fn describe(&self, error: &E, failure: &mut Description) {
        self.0.describe(error, failure);
        self.1.describe(error, failure);
    }

    fn made_progress(&self, error: &E) -> bool {
        self.0.made_progress(error) | self.1.made_progress(error)
    }

    fn wait_from(&self, error: &E, planned: Duration) -> Option<Duration> {
        let earlier = self.0.wait_from(error, planned);
        self.1.wait_from(error, earlier.unwrap_or(planned)).or(earlier)
    }

    fn message<'e>(&self, error: &'e E) -> Option<&'e dyn Display> {
        self.0.message(error).or_else(|| self.1.message(error))
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        self.0.on_retry(error, wait);
        self.1.on_retry(error, wait);
    }

    fn on_event(&self, error: Option<&E>, event: &Event) {
        self.0.on_event(error, event);
        self.1.on_event(error, event);
    }
}

impl<T: ?Sized, E, H: Hooks<T, E>> Hooks<T, E> for &H {
    const OBSERVES: bool = H::OBSERVES;
    const SETS_WAITS: bool = H::SETS_WAITS;
    const FOLLOW: Option<Follow> = H::FOLLOW;

    #[inline]
    fn is_observed(&self) -> bool {
        (**self).is_observed()
    }

    #[inline]
    fn is_ready(&self, value: &T) -> bool {
        (**self).is_ready(value)
    }

    #[inline]
    fn not_ready(&self) -> Option<E> {
        (**self).not_ready()
    }

    #[inline]
    fn rule(&self, own: &Policy, failure: &Failure<'_>) -> Option<NamedPolicy> {
        (**self).rule(own, failure)
    }

    fn describe(&self, error: &E, failure: &mut Description) {
        (**self).describe(error, failure);
    }

    fn made_progress(&self, error: &E) -> bool {
        (**self).made_progress(error)
    }

    fn wait_from(&self, error: &E, planned: Duration) -> Option<Duration> {
        (**self).wait_from(error, planned)
    }

    fn message<'e>(&self, error: &'e E) -> Option<&'e dyn Display> {
        (**self).message(error)
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        (**self).on_retry(error, wait);
    }

    fn on_event(&self, error: Option<&E>, event: &Event) {
        (**self).on_event(error, event);
    }
}

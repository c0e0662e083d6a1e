//! A schedule's settings as a trait object, for [`BoxedSchedule`](super::BoxedSchedule).

use super::{Classifier, Hedging, settings::Settings};
use crate::{
    Event, Policy,
    drive::{Funding, Hooks, Timing},
    engine::{Budget, Description, Options, View},
};
use core::{convert::Infallible, fmt::Display, marker::PhantomData, time::Duration};

/// Settings, with the classifier that fits their errors.
#[derive(Debug)]
pub struct Classifying<S, C>(pub(super) S, pub(super) PhantomData<fn(C)>);

/// What [`Hooks`], [`Timing`], [`Funding`] and [`Classifier`] do, in a form that can be a `dyn`.
pub trait ErasedSettings<T: ?Sized, E> {
    fn data(&self) -> (&Policy, &Options);
    fn view(&self) -> fn(&E) -> View<'_>;
    fn is_observed(&self) -> bool;
    fn is_ready(&self, value: &T) -> bool;
    fn not_ready(&self) -> Option<E>;
    fn made_progress(&self, error: &E) -> bool;
    fn wait_from(&self, error: &E, planned: Duration) -> Option<Duration>;
    fn message<'e>(&self, error: &'e E) -> Option<&'e dyn Display>;
    fn describe(&self, error: &E, description: &mut Description);
    fn on_retry(&self, error: &E, wait: Duration);
    fn on_event(&self, error: Option<&E>, event: &Event);
    fn budget(&self) -> Option<&Budget>;
    fn timed_out(&self) -> Option<E>;
    fn can_block(&self) -> bool;
    #[cfg(feature = "hedge")]
    fn hedge(&self) -> Option<&crate::Hedge>;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized, E, C, H, M, G, B, X> ErasedSettings<T, E>
    for Classifying<Settings<H, M, G, B, X>, C>
where
    C: Classifier<E>,
    H: Hooks<T, E>,
    M: Timing<Infallible, E>,
    G: Hedging,
    B: Funding,
{
    fn data(&self) -> (&Policy, &Options) {
        (&self.0.policy, &self.0.options)
    }

    fn view(&self) -> fn(&E) -> View<'_> {
        C::view
    }

    fn is_observed(&self) -> bool {
        self.0.hooks.is_observed()
    }

    fn is_ready(&self, value: &T) -> bool {
        self.0.hooks.is_ready(value)
    }

    fn not_ready(&self) -> Option<E> {
        self.0.hooks.not_ready()
    }

    fn made_progress(&self, error: &E) -> bool {
        self.0.hooks.made_progress(error)
    }

    fn wait_from(&self, error: &E, planned: Duration) -> Option<Duration> {
        self.0.hooks.wait_from(error, planned)
    }

    fn message<'e>(&self, error: &'e E) -> Option<&'e dyn Display> {
        self.0.hooks.message(error)
    }

    fn describe(&self, error: &E, description: &mut Description) {
        self.0.hooks.describe(error, description);
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        self.0.hooks.on_retry(error, wait);
    }

    fn on_event(&self, error: Option<&E>, event: &Event) {
        self.0.hooks.on_event(error, event);
    }

    fn budget(&self) -> Option<&Budget> {
        self.0.funding.budget()
    }

    fn timed_out(&self) -> Option<E> {
        self.0.timing.expired()?.err()
    }

    fn can_block(&self) -> bool {
        !G::IS_HEDGED && self.0.options.timeout.or(self.0.options.deadline).is_none()
    }

    #[cfg(feature = "hedge")]
    fn hedge(&self) -> Option<&crate::Hedge> {
        self.0.hedging.hedge()
    }
}

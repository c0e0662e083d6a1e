//! [`BoxedSchedule`]: a schedule whose type can be written down.

use super::{
    Classifier, Fallback, Fits, Hedging, Schedule,
    fallback::{HasSettings, SettingsOf},
    settings::Settings,
};
use crate::{
    Event, Policy,
    drive::{self, Funding, Hooks, Judge, Retrying, Scheduled, Timing},
    engine::{Budget, Description, Expiry, Options, View},
};
use alloc::sync::Arc;
use core::{convert::Infallible, fmt, marker::PhantomData, panic::Location, time::Duration};

/// A [`Schedule`] for errors of type `E`, with its closures in a box, for keeping
/// in a struct. It is cheap to clone.
///
/// It serves calls that give any value. One that polls with `until` names the value's type too, as
/// in `BoxedSchedule<io::Error, Job>`.
///
/// ```
/// use semantic_retry::{BoxedSchedule, retry_policy};
/// use std::io;
///
/// struct Files {
///     retries: BoxedSchedule<io::Error>,
/// }
///
/// let name = "settings";
/// let files = Files {
///     retries: retry_policy!(periodic(10ms).max_retries(3))
///         .schedule()
///         .when(|error: &io::Error| error.kind() == io::ErrorKind::Interrupted)
///         .on_retry(move |error: &io::Error, _| eprintln!("{name}: {error}"))
///         .boxed(),
/// };
/// assert!(files.retries.retry(|| std::fs::read("no such file")).is_err());
/// assert!(files.retries.retry(|| std::fs::metadata(".")).is_ok());
/// ```
#[must_use = "a schedule does nothing until `retry` or `retry_async` is called"]
pub struct BoxedSchedule<E, T: ?Sized = AnyValue>(Arc<dyn ErasedSettings<T, E> + Send + Sync>);

/// Stands for every type of value. It has no size, so no real value is of this type.
#[derive(Debug)]
pub struct AnyValue(#[expect(dead_code)] str);

/// The value type of a [`BoxedSchedule`] that can run calls which give a `V`.
pub trait Serves<V> {
    #[doc(hidden)]
    fn polled(value: &V) -> Option<&Self>;
}

impl<V> Serves<V> for V {
    fn polled(value: &V) -> Option<&V> {
        Some(value)
    }
}

impl<V> Serves<V> for AnyValue {
    fn polled(_: &V) -> Option<&Self> {
        None
    }
}

impl<H, C: Fits, M, G, B> Schedule<H, C, M, G, B> {
    /// A copy whose type names only its errors, for keeping in a struct. The closures must be
    /// `Clone + Send + Sync + 'static`.
    pub fn boxed<E, T: ?Sized>(&self) -> BoxedSchedule<E, T>
    where
        Classifying<Settings<H, M, G, B>, C>: ErasedSettings<T, E> + Send + Sync + 'static,
        Settings<H, M, G, B>: Clone,
    {
        BoxedSchedule(Arc::new(Classifying(Settings::clone(&self.0), PhantomData)))
    }
}

impl<S: HasSettings, C: Fits, G> Fallback<S, C, G> {
    /// See [`Schedule::boxed`].
    pub fn boxed<E, T: ?Sized>(&self) -> BoxedSchedule<E, T>
    where
        Classifying<SettingsOf<S>, C>: ErasedSettings<T, E> + Send + Sync + 'static,
        SettingsOf<S>: Clone,
    {
        BoxedSchedule(Arc::new(Classifying(self.settings().clone(), PhantomData)))
    }
}

impl<E, T: ?Sized> BoxedSchedule<E, T> {
    /// See [`Schedule::retry`].
    ///
    /// # Errors
    ///
    /// The last attempt's error, unchanged.
    ///
    /// # Panics
    ///
    /// If the schedule has a `timeout`, a `deadline` or a hedge, which only async calls can have.
    #[track_caller]
    pub fn retry<V>(&self, mut attempt: impl FnMut() -> Result<V, E>) -> Result<V, E>
    where
        T: Serves<V>,
    {
        assert!(self.0.can_block(), "`timeout`, `deadline` and `hedged` are for `retry_async`");
        drive::blocking(&self.judge(Location::caller()), |_| attempt())
    }

    /// See [`Schedule::retry_async`].
    ///
    /// # Errors
    ///
    /// The error of the attempt that ended the call, unchanged.
    #[track_caller]
    pub fn retry_async<V, F: Future<Output = Result<V, E>>>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> impl Future<Output = Result<V, E>>
    where
        T: Serves<V>,
    {
        let line = Location::caller();
        async move {
            #[cfg(feature = "hedge")]
            if let Some(hedge) = self.0.hedge() {
                return Box::pin(hedge.race(self.judge(line), true, |_| attempt())).await;
            }
            Retrying::new(self.judge(line), |_| attempt()).await
        }
    }

    fn judge<V>(
        &self,
        line: &'static Location<'static>,
    ) -> impl Judge<Result<V, E>, Kept = Option<E>, Failed = E, Expiry = [Expiry; 1]>
    where
        T: Serves<V>,
    {
        let ((policy, options), view) = (self.0.data(), self.0.view());
        Scheduled { policy, place: line, options, hooks: self, funding: self, view, timing: self }
    }
}

/// Settings, with the classifier that fits their errors.
#[derive(Debug)]
pub struct Classifying<S, C>(S, PhantomData<fn(C)>);

/// What [`Hooks`], [`Timing`], [`Funding`] and [`Classifier`] do, in a form that can be a `dyn`.
pub trait ErasedSettings<T: ?Sized, E> {
    fn data(&self) -> (&Policy, &Options);
    fn view(&self) -> fn(&E) -> View<'_>;
    fn not_ready(&self, value: &T) -> Option<E>;
    fn describe(&self, error: &E, description: &mut Description);
    fn on_retry(&self, error: &E, wait: Duration);
    fn on_event(&self, event: &Event);
    fn budget(&self) -> Option<&Budget>;
    fn timed_out(&self) -> Option<E>;
    fn can_block(&self) -> bool;
    #[cfg(feature = "hedge")]
    fn hedge(&self) -> Option<&crate::Hedge>;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized, E, C, H, M, G, B> ErasedSettings<T, E> for Classifying<Settings<H, M, G, B>, C>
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

    fn not_ready(&self, value: &T) -> Option<E> {
        self.0.hooks.not_ready(value)
    }

    fn describe(&self, error: &E, description: &mut Description) {
        self.0.hooks.describe(error, description);
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        self.0.hooks.on_retry(error, wait);
    }

    fn on_event(&self, event: &Event) {
        self.0.hooks.on_event(event);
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

#[doc(hidden)]
impl<V, E, T: Serves<V> + ?Sized> Hooks<V, E> for BoxedSchedule<E, T> {
    const OBSERVES: bool = true;

    fn not_ready(&self, value: &V) -> Option<E> {
        self.0.not_ready(T::polled(value)?)
    }

    fn describe(&self, error: &E, description: &mut Description) {
        self.0.describe(error, description);
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        self.0.on_retry(error, wait);
    }

    fn on_event(&self, event: &Event) {
        self.0.on_event(event);
    }
}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<V, E, T: ?Sized> Timing<V, E> for &BoxedSchedule<E, T> {
    type Expiry = [Expiry; 1];

    fn expired(self) -> Option<Result<V, E>> {
        self.0.timed_out().map(Err)
    }
}

#[doc(hidden)]
impl<E, T: ?Sized> Funding for BoxedSchedule<E, T> {
    type Kept<F> = Option<F>;

    fn budget(&self) -> Option<&Budget> {
        self.0.budget()
    }
}

impl<E, T: ?Sized> Clone for BoxedSchedule<E, T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<E, T: ?Sized> fmt::Debug for BoxedSchedule<E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BoxedSchedule").field(self.0.data().0).finish()
    }
}

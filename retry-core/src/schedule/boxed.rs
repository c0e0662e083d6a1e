//! [`BoxedSchedule`]: a schedule whose type can be written down.

use super::{
    Ending, Fallback, Fits, Recalling, Schedule,
    ending::Stop,
    erased::{Classifying, ErasedSettings},
    fallback::{HasSettings, SettingsOf},
    settings::Settings,
};
use crate::{
    Event,
    drive::{
        self, Funding, Hooks, Judge, Recall, Report, Retrying, Scheduled, Timing, Unbudgeted,
        Unreported,
    },
    engine::{Budget, Description, Expiry},
};
use alloc::sync::Arc;
use core::{
    fmt::{self, Display},
    marker::PhantomData,
    panic::Location,
    time::Duration,
};

/// A [`Schedule`] for errors of type `E`, with its closures in a box, for keeping
/// in a struct. It is cheap to clone.
///
/// It serves calls that give any value. One that polls with `until` names the value's type too, as
/// in `BoxedSchedule<io::Error, Job>`. One that has `report` says so last, as in
/// `BoxedSchedule<io::Error, AnyValue, Reported>`.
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
pub struct BoxedSchedule<E, T: ?Sized = AnyValue, R = Unreported>(
    Arc<dyn ErasedSettings<T, E> + Send + Sync>,
    Recalling<R>,
);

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

impl<H, C: Fits, M, G, B, X: Ending> Schedule<H, C, M, G, B, X> {
    /// A copy whose type names only its errors, for keeping in a struct. The closures must be
    /// `Clone + Send + Sync + 'static`.
    pub fn boxed<E, T: ?Sized>(&self) -> BoxedSchedule<E, T, X::Report>
    where
        Classifying<Settings<H, M, G, B, X>, C>: ErasedSettings<T, E> + Send + Sync + 'static,
        Settings<H, M, G, B, X>: Clone,
    {
        Settings::clone(&self.0).into_boxed::<C, E, T>()
    }
}

impl<S: HasSettings, C: Fits, G> Fallback<S, C, G> {
    /// See [`Schedule::boxed`].
    pub fn boxed<E, T: ?Sized>(&self) -> BoxedSchedule<E, T, <S::Ending as Ending>::Report>
    where
        Classifying<SettingsOf<S>, C>: ErasedSettings<T, E> + Send + Sync + 'static,
        SettingsOf<S>: Clone,
    {
        self.settings().clone().into_boxed::<C, E, T>()
    }
}

impl<H, M, G, B, X: Ending> Settings<H, M, G, B, X> {
    fn into_boxed<C, E, T: ?Sized>(self) -> BoxedSchedule<E, T, X::Report>
    where
        Classifying<Self, C>: ErasedSettings<T, E> + Send + Sync + 'static,
    {
        let ending = self.ending.clone().recalling();
        BoxedSchedule(Arc::new(Classifying(self, PhantomData)), ending)
    }
}

impl<E, T: ?Sized, R: Report> BoxedSchedule<E, T, R> {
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
    pub fn retry<V>(&self, mut attempt: impl FnMut() -> Result<V, E>) -> Result<V, R::Error<E>>
    where
        T: Serves<V>,
    {
        assert!(self.0.can_block(), "`timeout`, `deadline` and `hedged` are for `retry_async`");
        drive::blocking(&self.judge(Location::caller()), self.memory(), |_| attempt())
    }

    /// See [`Schedule::retry_async`].
    ///
    /// # Errors
    ///
    /// The error of the attempt that ended the call, unchanged.
    #[track_caller]
    pub fn retry_async<V, F: Future<Output = Result<V, E>>, A: FnMut() -> F>(
        &self,
        mut attempt: A,
    ) -> impl Future<Output = Result<V, R::Error<E>>> + use<V, F, A, E, T, R>
    where
        T: Serves<V>,
    {
        let (this, line) = (self.clone(), Location::caller());
        async move {
            #[cfg(feature = "hedge")]
            if let Some(hedge) = this.0.hedge() {
                return Box::pin(hedge.race(this.judge(line), this.memory(), true, |_| attempt()))
                    .await;
            }
            Retrying::new(this.judge(line), this.memory(), |_| attempt()).await
        }
    }

    fn judge<V>(
        &self,
        line: &'static Location<'static>,
    ) -> impl Judge<Result<V, E>, Kept = Recall<V, E, Stop, R>, Expiry = [Expiry; 1]>
    where
        T: Serves<V>,
    {
        let ((policy, options), view) = (self.0.data(), self.0.view());
        let (hooks, funding, timing, memory) = (self, self, self, PhantomData);
        Scheduled { policy, place: line, options, hooks, funding, view, timing, memory }
    }

    fn memory<V>(&self) -> Recall<V, E, Stop, R> {
        self.1.memory::<V, E, Unbudgeted>(self.0.view())
    }
}

#[doc(hidden)]
impl<V, E, T: Serves<V> + ?Sized, R> Hooks<V, E> for BoxedSchedule<E, T, R> {
    const OBSERVES: bool = true;
    const SETS_WAITS: bool = true;

    fn is_observed(&self) -> bool {
        self.0.is_observed()
    }

    fn is_ready(&self, value: &V) -> bool {
        T::polled(value).is_none_or(|value| self.0.is_ready(value))
    }

    fn not_ready(&self) -> Option<E> {
        self.0.not_ready()
    }

    fn made_progress(&self, error: &E) -> bool {
        self.0.made_progress(error)
    }

    fn wait_from(&self, error: &E, planned: Duration) -> Option<Duration> {
        self.0.wait_from(error, planned)
    }

    fn message<'e>(&self, error: &'e E) -> Option<&'e dyn Display> {
        self.0.message(error)
    }

    fn describe(&self, error: &E, description: &mut Description) {
        self.0.describe(error, description);
    }

    fn on_retry(&self, error: &E, wait: Duration) {
        self.0.on_retry(error, wait);
    }

    fn on_event(&self, error: Option<&E>, event: &Event) {
        self.0.on_event(error, event);
    }
}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<V, E, T: ?Sized, R> Timing<V, E> for &BoxedSchedule<E, T, R> {
    type Expiry = [Expiry; 1];

    fn expired(self) -> Option<Result<V, E>> {
        self.0.timed_out().map(Err)
    }
}

#[doc(hidden)]
impl<E, T: ?Sized, R> Funding for BoxedSchedule<E, T, R> {
    type Memory<V, F> = Option<Result<V, F>>;

    fn budget(&self) -> Option<&Budget> {
        self.0.budget()
    }
}

impl<E, T: ?Sized, R> Clone for BoxedSchedule<E, T, R> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), self.1.clone())
    }
}

impl<E, T: ?Sized, R> fmt::Debug for BoxedSchedule<E, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BoxedSchedule").field(self.0.data().0).finish()
    }
}

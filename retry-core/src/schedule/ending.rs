//! How a schedule's calls can end, as a type.

use crate::{
    drive::{Funding, Memory, Recall, Report, Unreported},
    engine::View,
    time::Timer,
};
use alloc::{boxed::Box, sync::Arc};
use core::{
    fmt,
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

/// A call ends with what its last attempt gave.
#[derive(Clone, Copy, Debug)]
pub struct LastAttempt;

/// There is `or_last`, `stop_on` or `report`, so a call may hold a failure through a wait.
pub struct Recalling<R = Unreported> {
    pub(super) stop: Option<Stop>,
    pub(super) report: PhantomData<R>,
}

/// [`LastAttempt`] or [`Recalling`].
pub trait Ending: Clone {
    /// Whether the error comes in a [`GaveUp`](crate::GaveUp).
    type Report: Report;

    #[doc(hidden)]
    type Memory<T, E, B: Funding>: Memory<T, E, Output = Result<T, ErrorOf<Self, E>>>;

    #[doc(hidden)]
    fn memory<T, E, B: Funding>(&self, view: fn(&E) -> View<'_>) -> Self::Memory<T, E, B>;

    #[doc(hidden)]
    fn recalling(self) -> Recalling<Self::Report>;
}

/// The error of a call whose attempts fail with `E`. That is `E` itself, or `GaveUp<E>` after
/// [`report`](super::Schedule::report).
pub type ErrorOf<X, E> = <<X as Ending>::Report as Report>::Error<E>;

impl Ending for LastAttempt {
    type Report = Unreported;
    type Memory<T, E, B: Funding> = B::Memory<T, E>;

    #[inline]
    fn memory<T, E, B: Funding>(&self, _: fn(&E) -> View<'_>) -> B::Memory<T, E> {
        Default::default()
    }

    fn recalling(self) -> Recalling {
        Recalling { stop: None, report: PhantomData }
    }
}

impl<R: Report> Ending for Recalling<R> {
    type Report = R;
    type Memory<T, E, B: Funding> = Recall<T, E, Stop, R>;

    #[inline]
    fn memory<T, E, B: Funding>(&self, view: fn(&E) -> View<'_>) -> Recall<T, E, Stop, R> {
        Recall::new(self.stop.clone(), false).with_view(view)
    }

    fn recalling(self) -> Self {
        self
    }
}

impl<R> Clone for Recalling<R> {
    fn clone(&self) -> Self {
        Self { stop: self.stop.clone(), report: PhantomData }
    }
}

impl<R> fmt::Debug for Recalling<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recalling").field("stop", &self.stop).finish()
    }
}

/// What can stop any number of calls: a [`StopToken`](crate::StopToken), or a closure that makes a
/// future for each.
#[diagnostic::on_unimplemented(
    message = "a schedule serves many calls, and one `{Self}` cannot stop them all",
    label = "expected a `StopToken`, or a closure that makes a future",
    note = "for Tokio's token, write `move || token.clone().cancelled_owned()`"
)]
pub trait StopSignal {
    #[doc(hidden)]
    fn into_stop(self) -> Stop;
}

#[diagnostic::do_not_recommend]
impl<M, F> StopSignal for M
where
    M: Fn() -> F + Send + Sync + 'static,
    F: Future + Send + Sync + 'static,
{
    fn into_stop(self) -> Stop {
        let make = move || -> Timer {
            let stopped = self();
            Box::pin(async { drop(stopped.await) })
        };
        Stop { make: Arc::new(make), running: None }
    }
}

#[cfg(feature = "stop")]
impl StopSignal for crate::StopToken {
    fn into_stop(self) -> Stop {
        (move || (&self).into_future()).into_stop()
    }
}

#[cfg(feature = "stop")]
impl StopSignal for &crate::StopToken {
    fn into_stop(self) -> Stop {
        self.clone().into_stop()
    }
}

/// A signal's future, which is made only when a call first waits.
pub struct Stop {
    make: Arc<dyn Fn() -> Timer + Send + Sync>,
    running: Option<Timer>,
}

impl Future for Stop {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { make, running } = &mut *self;
        running.get_or_insert_with(|| make()).as_mut().poll(cx)
    }
}

impl Clone for Stop {
    fn clone(&self) -> Self {
        Self { make: Arc::clone(&self.make), running: None }
    }
}

impl fmt::Debug for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Stop")
    }
}

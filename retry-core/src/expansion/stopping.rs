//! What the `stop_on` key takes.

use crate::{Event, Reason};
use core::{
    future::Pending,
    pin::Pin,
    task::{Context, Poll},
};
use pin_project_lite::pin_project;

/// `IntoFuture`, with a better message.
#[diagnostic::on_unimplemented(
    message = "`stop_on` takes a future or a `StopToken`, and this is a `{Self}`",
    label = "this cannot be waited for",
    note = "pass the future without `.await`; for Tokio's token, write `token.clone().cancelled_owned()`"
)]
pub trait CanStop<F> {
    fn stopped(self) -> Stopping<F>;
}

#[diagnostic::do_not_recommend]
impl<S: IntoFuture> CanStop<S::IntoFuture> for S {
    #[inline]
    fn stopped(self) -> Stopping<S::IntoFuture> {
        Stopping { future: self.into_future(), poll: |future, cx| future.poll(cx).map(drop) }
    }
}

pin_project! {
    /// It is a future whatever `F` is, so that a wrong type draws no second error.
    #[derive(Debug)]
    pub struct Stopping<F> {
        #[pin]
        future: F,
        poll: fn(Pin<&mut F>, &mut Context<'_>) -> Poll<()>,
    }
}

impl<F> Future for Stopping<F> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = self.project();
        (this.poll)(this.future, cx)
    }
}

/// The `stop_on` key.
#[inline]
pub fn stopped<F>(signal: impl CanStop<F>) -> Stopping<F> {
    signal.stopped()
}

/// Stands for the key where it is not given.
pub const NO_STOP: Option<Pending<()>> = None;

/// Whether a stop has ended the call, for the `if_stopped` key.
pub fn is_stop(event: &Event) -> bool {
    event.reason() == Some(&Reason::Stopped)
}

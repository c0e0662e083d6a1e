//! Sends one request through a tower service as often as the rules ask, for the tower and gRPC
//! adapters.

use super::{BoxFuture, http::BoxError};
use crate::adapter::{Attempt, Request, Retrier};
use std::{
    fmt,
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};
use tower_service::Service;

/// A [`Request`] that is sent through a service.
pub(crate) trait ServiceCall: Request + Send + Sync + 'static {
    /// Wraps each attempt's future, for example to give it a timeout.
    fn wrap(
        &self,
        _: Attempt,
        sending: impl Future<Output = Self::Outcome> + Send,
    ) -> impl Future<Output = Self::Outcome> + Send {
        sending
    }

    /// Adds what is known of the whole call to its last outcome.
    fn finish(&self, _: &mut Self::Outcome) {}
}

/// Gives `request` to `service` at once, since the caller has already waited for it to be ready.
/// Each later attempt waits for a clone of the service, and gives it a request from `remake`.
pub(crate) fn send<C, S, R, E>(
    retrier: Arc<Retrier>,
    call: C,
    service: &mut S,
    request: R,
    mut remake: impl for<'c> FnMut(&'c C, Attempt) -> BoxFuture<'c, Result<R, E>> + Send + 'static,
) -> ResponseFuture<S::Response, E>
where
    C: ServiceCall<Outcome = Result<S::Response, E>>,
    S: Service<R, Response: Send + 'static, Error: Into<E>, Future: Send> + Clone + Send + 'static,
    R: Send + 'static,
    E: Send + 'static,
{
    let mut first = Some(service.call(request));
    let mut service = service.clone();
    ResponseFuture(Box::pin(async move {
        // Borrowed, since each future that they were moved into would keep room for them.
        let (call, first, service, remake) = (&call, &mut first, &mut service, &mut remake);
        let send = move |attempt| {
            let started =
                first.take().ok_or_else(|| call_when_ready(service.clone(), remake(call, attempt)));
            call.wrap(attempt, async move {
                match started {
                    Ok(first) => first.await.map_err(Into::into),
                    Err(later) => later.await,
                }
            })
        };
        let mut outcome = retrier.run_async(call, send).await;
        call.finish(&mut outcome);
        outcome
    }))
}

/// Boxed, so that a call which is never retried does not carry room for a second request.
fn call_when_ready<'c, S, R, E: 'c>(
    mut service: S,
    request: BoxFuture<'c, Result<R, E>>,
) -> BoxFuture<'c, Result<S::Response, E>>
where
    S: Service<R, Error: Into<E>, Future: Send> + Send + 'static,
    R: Send + 'static,
{
    Box::pin(async move {
        let request = request.await?;
        poll_fn(|cx| service.poll_ready(cx).map_err(Into::into)).await?;
        service.call(request).await.map_err(Into::into)
    })
}

/// The future of a retrying service. It gives the last attempt's response or error.
#[must_use = "futures do nothing unless they are awaited"]
pub struct ResponseFuture<R, E = BoxError>(BoxFuture<'static, Result<R, E>>);

impl<R, E> Future for ResponseFuture<R, E> {
    type Output = Result<R, E>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(cx)
    }
}

impl<R, E> fmt::Debug for ResponseFuture<R, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

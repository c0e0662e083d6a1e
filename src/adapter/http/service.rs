//! Sending one request through a tower service again and again, for the tower and gRPC adapters.

use super::{BoxError, Packed, Redirects};
use crate::adapter::{self, BoxFuture, Retrier};
use http::{Extensions, Method, Request, Uri, Version, request::Parts};
use pin_project_lite::pin_project;
use std::{
    fmt,
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};
use tower_service::Service;

/// A request without its body, cheaper to make than a clone.
pub(crate) struct Head {
    pub method: Method,
    pub uri: Uri,
    version: Version,
    packed: Packed,
    extensions: Extensions,
}

impl Head {
    #[inline]
    pub fn of(parts: &Parts) -> Self {
        Self {
            method: parts.method.clone(),
            uri: parts.uri.clone(),
            version: parts.version,
            packed: Packed::new("", &[], &parts.headers),
            extensions: parts.extensions.clone(),
        }
    }

    pub fn request<B>(&self, body: B) -> Request<B> {
        let mut request = Request::new(body);
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.uri.clone();
        *request.version_mut() = self.version;
        *request.headers_mut() = self.packed.headers();
        *request.extensions_mut() = self.extensions.clone();
        request
    }
}

/// A request that goes through a service.
pub(crate) trait ServiceRequest: adapter::Request + Send + Sync + 'static {
    fn redirects(&self) -> &Redirects;
}

/// Calls `service`, which is ready, with `request`. Later attempts use clones of the service, and
/// requests that `remake` makes.
#[inline]
pub(crate) fn call<T, S, B>(
    retrier: Arc<Retrier>,
    target: T,
    service: &mut S,
    request: Request<B>,
    mut remake: impl FnMut(&T, adapter::Attempt) -> Request<B> + Send + 'static,
) -> ResponseFuture<S::Response>
where
    T: ServiceRequest<Outcome = Result<S::Response, BoxError>>,
    S: Service<Request<B>, Response: Send + 'static, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: Send + 'static,
{
    let mut first = Some(service.call(request));
    let service = service.clone();
    let mut send = move |target: &T, attempt: adapter::Attempt| {
        if let Some(future) = first.take() {
            return Attempt::First { future };
        }
        let (request, mut service) = (remake(target, attempt), service.clone());
        let send = async move {
            poll_fn(|cx| service.poll_ready(cx).map_err(Into::into)).await?;
            service.call(request).await.map_err(Into::into)
        };
        // tonic starts its own timer only once a request has left the channel's queue.
        #[cfg(feature = "tonic")]
        if let Some(left) = attempt.time_left() {
            let expired = |_| Err(tonic::TimeoutExpired(()).into());
            let timed = tokio::time::timeout(left, send);
            return Attempt::Later {
                future: Box::pin(async move { timed.await.unwrap_or_else(expired) }),
            };
        }
        Attempt::Later { future: Box::pin(send) }
    };
    ResponseFuture(Box::pin(async move {
        let target = &target;
        retrier.run_async(target, |attempt| target.redirects().watch(send(target, attempt))).await
    }))
}

pin_project! {
    #[project = Projected]
    enum Attempt<F, R> {
        First { #[pin] future: F },
        Later { future: BoxFuture<'static, Result<R, BoxError>> },
    }
}

impl<R, E: Into<BoxError>, F: Future<Output = Result<R, E>>> Future for Attempt<F, R> {
    type Output = Result<R, BoxError>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match self.project() {
            Projected::First { future } => future.poll(cx).map_err(Into::into),
            Projected::Later { future } => future.as_mut().poll(cx),
        }
    }
}

/// The future of a retrying service. Its error is the last attempt's, boxed.
#[must_use = "futures do nothing unless they are awaited"]
pub struct ResponseFuture<R>(BoxFuture<'static, Result<R, BoxError>>);

impl<R> Future for ResponseFuture<R> {
    type Output = Result<R, BoxError>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(cx)
    }
}

impl<R> fmt::Debug for ResponseFuture<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

//! Sending one request through a tower service again and again, for the tower and gRPC adapters.

use super::{BoxError, Packed, Redirects};
use crate::adapter::{BoxFuture, Sender, Settings, Target};
use http::{Extensions, HeaderMap, Method, Request, Uri, Version, request::Parts};
use pin_project_lite::pin_project;
use semantic_retry_core::runtime::time::Moment;
use std::{
    fmt,
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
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

/// A [`Target`] that goes through a service.
pub(crate) trait ServiceTarget: Target + Send + 'static {
    fn redirects(&self) -> &Redirects;

    /// Whether the request, which has these headers, may be hedged.
    fn is_read(&self, headers: &HeaderMap) -> bool;
}

/// What a later attempt may have to tell the server.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "tonic"), expect(dead_code))]
pub(crate) struct Resend {
    pub earlier_attempts: u32,
    pub time_left: Option<Duration>,
}

/// Calls `service`, which is ready, with `request`. Later attempts use clones of the service, and
/// requests that `remake` makes.
#[inline]
pub(crate) fn call<T, S, B>(
    settings: Arc<Settings>,
    target: T,
    service: &mut S,
    request: Request<B>,
    remake: impl FnMut(&T, Resend) -> Request<B> + Send + 'static,
) -> ResponseFuture<S::Response>
where
    T: ServiceTarget<Outcome = Result<S::Response, BoxError>>,
    S: Service<Request<B>, Response: Send + 'static, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: Send + 'static,
{
    let is_hedged = settings.is_hedging() && target.is_read(request.headers());
    let first = Some(service.call(request));
    let mut stock = Stock { first, service: service.clone(), remake, sent: 0 };
    if is_hedged {
        return ResponseFuture(Box::pin(async move {
            settings.run_hedged(&target, |deadline| stock.attempt(&target, deadline), |it| it).await
        }));
    }
    ResponseFuture(Box::pin(async move {
        settings.run(&target, &mut Attempts { target: &target, stock: &mut stock }).await
    }))
}

/// What attempts are made from.
struct Stock<S, F, M> {
    first: Option<F>,
    service: S,
    remake: M,
    sent: u32,
}

struct Attempts<'a, T, S, F, M> {
    target: &'a T,
    stock: &'a mut Stock<S, F, M>,
}

impl<S, F, M> Stock<S, F, M> {
    #[inline]
    fn attempt<T, B>(&mut self, target: &T, deadline: Moment) -> Attempt<F, S::Response>
    where
        S: Service<Request<B>, Error: Into<BoxError>, Future: Send> + Clone + Send + 'static,
        M: FnMut(&T, Resend) -> Request<B>,
        B: Send + 'static,
    {
        let earlier_attempts = self.sent;
        self.sent = earlier_attempts.saturating_add(1);
        if let Some(future) = self.first.take() {
            return Attempt::First { future };
        }
        let resend = Resend { earlier_attempts, time_left: deadline.time_left() };
        let request = (self.remake)(target, resend);
        let mut service = self.service.clone();
        let send = async move {
            poll_fn(|cx| service.poll_ready(cx).map_err(Into::into)).await?;
            service.call(request).await.map_err(Into::into)
        };
        // tonic starts its own timer only once a request has left the channel's queue.
        #[cfg(feature = "tonic")]
        if let Some(left) = resend.time_left {
            let expired = |_| Err(tonic::TimeoutExpired(()).into());
            let timed = tokio::time::timeout(left, send);
            return Attempt::Later {
                future: Box::pin(async move { timed.await.unwrap_or_else(expired) }),
            };
        }
        let future = Box::pin(send);
        Attempt::Later { future }
    }
}

impl<T, S, B, M> Sender<Result<S::Response, BoxError>> for Attempts<'_, T, S, S::Future, M>
where
    T: ServiceTarget,
    S: Service<Request<B>, Error: Into<BoxError>, Future: Send> + Clone + Send + 'static,
    M: FnMut(&T, Resend) -> Request<B>,
    B: Send + 'static,
{
    #[inline]
    fn send(
        &mut self,
        deadline: Moment,
    ) -> impl Future<Output = Result<S::Response, BoxError>> + Send {
        self.target.redirects().watch(self.stock.attempt(self.target, deadline))
    }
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

//! The layer for `http` requests.

use super::error_body::view;
use crate::{
    Classify, Operation,
    adapter::{self, Attempt, Retrier},
    shared::{
        BoxFuture, common_options,
        http::{
            BoxError, DEFAULT_MAX_REPLAY, Exchange, HttpFailure, Redirects, UserHooks,
            is_idempotent, is_read, operation,
            replay::{Recording, ReplayBody},
        },
        http_options,
        service::{self, ResponseFuture, ServiceCall},
    },
};
use http::{Request, Response, header::HOST, request::Parts, uri::Authority};
use http_body::Body;
use std::{
    marker::PhantomData,
    sync::Arc,
    task::{Context, Poll},
};
use tower_layer::Layer;
use tower_service::Service;

/// Makes each request a [managed operation](Operation), retried by whichever rule applies.
///
/// A request whose method is not idempotent is retried only if it has an `Idempotency-Key` header or
/// the [`Idempotent`](crate::Idempotent) extension, or if the failure shows that it had no effect.
/// `Retry-After` is honoured. On giving up, the caller gets the last response unchanged, or the last
/// error in a box.
///
/// It clones the request's body for each attempt. For a body that is not `Clone`, use
/// [`buffering`](Self::buffering). Clones of the layer, and all its services, share their budgets.
///
/// It takes the requests of `http` 1, and its boxed error can be downcast to the service's own. To
/// show an error's body to [`classify`](Self::classify), put an
/// [`ErrorBodyLayer`](super::ErrorBodyLayer) inside it.
///
/// While a call waits for a retry that its budget may skip, it keeps its last response as it is,
/// since the layer cannot rebuild a body of your type.
#[derive(Clone, Debug)]
#[must_use]
pub struct RetryLayer<Bodies = Cloned> {
    retrier: Arc<Retrier>,
    hooks: UserHooks,
    bodies: Bodies,
}

/// Bodies are cloned, and the service inside gets the caller's type of body.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cloned;

/// Bodies are recorded as they are sent, and the service inside gets a [`ReplayBody`].
#[derive(Clone, Copy, Debug)]
pub struct Buffered {
    max_replay_bytes: usize,
}

impl RetryLayer {
    /// A layer with a budget for each destination.
    pub fn new() -> Self {
        Self { retrier: Arc::default(), hooks: UserHooks::default(), bodies: Cloned }
    }

    /// Takes bodies of any type, streams included. The service inside must take a [`ReplayBody`].
    pub fn buffering(self) -> RetryLayer<Buffered> {
        let bodies = Buffered { max_replay_bytes: DEFAULT_MAX_REPLAY };
        RetryLayer { retrier: self.retrier, hooks: self.hooks, bodies }
    }
}

impl RetryLayer<Buffered> {
    /// Keeps a streaming body for sending again, up to the chunk that passes this size. A longer
    /// stream is sent once. The default is 1 MiB.
    pub fn max_replay_bytes(mut self, most: usize) -> Self {
        self.bodies.max_replay_bytes = most;
        self
    }
}

impl<Bodies> RetryLayer<Bodies> {
    common_options!();
    http_options!();
}

impl Default for RetryLayer {
    fn default() -> Self {
        Self::new()
    }
}

impl<S, Bodies: Clone> Layer<S> for RetryLayer<Bodies> {
    type Service = Retry<S, Bodies>;

    fn layer(&self, inner: S) -> Self::Service {
        Retry { inner, layer: self.clone() }
    }
}

/// A service inside a [`RetryLayer`].
#[derive(Clone, Debug)]
pub struct Retry<S, Bodies = Cloned> {
    inner: S,
    layer: RetryLayer<Bodies>,
}

impl<S, B, R> Service<Request<B>> for Retry<S>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: Clone + Send + 'static,
    R: Send + 'static,
{
    type Response = Response<R>;
    type Error = BoxError;
    type Future = ResponseFuture<Response<R>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (parts, body) = request.into_parts();
        let call = HttpCall::new(&parts, None, &self.layer.hooks);
        let (retrier, request) =
            (Arc::clone(&self.layer.retrier), Request::from_parts(parts, body.clone()));
        service::send(retrier, call, &mut self.inner, request, move |call, attempt| {
            call.remake(attempt, body.clone())
        })
    }
}

impl<S, B, R> Service<Request<B>> for Retry<S, Buffered>
where
    S: Service<Request<ReplayBody>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    B: Body<Error: Into<BoxError>> + Send + 'static,
    R: Send + 'static,
{
    type Response = Response<R>;
    type Error = BoxError;
    type Future = ResponseFuture<Response<R>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (parts, body) = request.into_parts();
        let body =
            Arc::new(Recording::new(body, &parts.headers, self.layer.bodies.max_replay_bytes));
        let call = HttpCall::new(&parts, Some(Arc::clone(&body)), &self.layer.hooks);
        let (retrier, request) =
            (Arc::clone(&self.layer.retrier), Request::from_parts(parts, body.play()));
        service::send(retrier, call, &mut self.inner, request, move |call, attempt| {
            call.remake(attempt, body.play())
        })
    }
}

/// A request whose responses have bodies of type `R`.
struct HttpCall<R> {
    head: Parts,
    stream: Option<Arc<Recording>>,
    is_idempotent: bool,
    redirects: Redirects,
    exchange: Exchange,
    response_body: PhantomData<fn() -> R>,
}

impl<R> HttpCall<R> {
    fn new(head: &Parts, stream: Option<Arc<Recording>>, hooks: &UserHooks) -> Self {
        let is_idempotent = is_idempotent(&head.method, &head.headers, &head.extensions);
        let redirects = Redirects::new(is_idempotent);
        let (head, exchange) = (head.clone(), Exchange::new(hooks));
        Self { head, stream, is_idempotent, redirects, exchange, response_body: PhantomData }
    }

    /// The request of a later attempt.
    fn remake<'c, B: Send + 'c>(
        &'c self,
        attempt: Attempt,
        body: B,
    ) -> BoxFuture<'c, Result<Request<B>, BoxError>> {
        Box::pin(async move {
            let mut head = self.head.clone();
            self.exchange.revise(attempt, &mut head.uri, &mut head.headers).await?;
            Ok(Request::from_parts(head, body))
        })
    }
}

impl<R> adapter::Request for HttpCall<R> {
    type Outcome = Result<Response<R>, BoxError>;

    fn destination(&self) -> &str {
        // On a single connection the URI is only a path, and the `Host` header names the server.
        let host_header = || self.head.headers.get(HOST)?.to_str().ok();
        self.head.uri.authority().map(Authority::as_str).or_else(host_header).unwrap_or("")
    }

    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> {
        let outcome = outcome.as_ref().map(view).map_err(|error| &**error as _);
        HttpFailure::of(outcome, &self.head.headers, &self.exchange, &self.redirects)
    }

    fn operation(&self) -> Operation<'_> {
        let Parts { method, uri, .. } = &self.head;
        let uri = match uri.authority() {
            Some(_) => uri.to_string(),
            None => match self.destination().parse::<Authority>() {
                Ok(authority) => format!("http://{authority}{uri}"),
                Err(_) => format!("http://{uri}"),
            },
        };
        let is_replayable = self.stream.as_deref().is_none_or(Recording::reserve_replay);
        operation(method.as_str(), uri, self.is_idempotent, is_replayable)
    }

    fn is_read(&self) -> bool {
        is_read(&self.head.method, &self.head.headers)
            && self.stream.as_deref().is_none_or(Recording::is_complete)
    }
}

impl<R: 'static> ServiceCall for HttpCall<R> {
    fn wrap(
        &self,
        attempt: Attempt,
        sending: impl Future<Output = Self::Outcome> + Send,
    ) -> impl Future<Output = Self::Outcome> + Send {
        self.exchange.begin(attempt);
        self.redirects.watch(sending)
    }

    fn finish(&self, outcome: &mut Self::Outcome) {
        if let Ok(response) = outcome {
            response.extensions_mut().insert(self.exchange.attempts());
        }
    }
}

//! The layer for requests of any type.

use crate::{
    Classify, Operation,
    adapter::{Request, Retrier},
    shared::{
        common_options,
        service::{self, ResponseFuture, ServiceCall},
    },
};
use std::{
    fmt,
    marker::PhantomData,
    sync::Arc,
    task::{Context, Poll},
};
use tower_layer::Layer;
use tower_service::Service;

/// Makes each request of type `R` a [managed operation](Operation), retried by whichever rule applies.
///
/// Your function describes each request. Unless it calls [`idempotent`](Operation::idempotent), the
/// request is sent again only after an error that [had no effect](Classify::had_no_effect).
///
/// Requests must be `Clone`, and the service's error must implement [`Classify`]. Every `Ok` is a
/// success, and the last error comes back unchanged. Clones of the layer, and all its services,
/// share one budget.
///
/// tower's own layers box the errors beneath them, and anyhow hides a bare error when it is boxed,
/// so give such an error a `context`.
///
/// ```
/// use semantic_retry::{Operation, tower::OperationLayer};
///
/// #[derive(Clone)]
/// enum Command {
///     Get(String),
///     Increment(String),
/// }
///
/// let layer = OperationLayer::new(|command: &Command| match command {
///     Command::Get(key) => Operation::new("GET", format!("kv://cache/{key}")).idempotent(),
///     Command::Increment(key) => Operation::new("INCR", format!("kv://cache/{key}")),
/// });
/// ```
#[must_use]
pub struct OperationLayer<R> {
    retrier: Arc<Retrier>,
    describe: Arc<DescribeRequest<R>>,
}

type DescribeRequest<R> = dyn Fn(&R) -> Operation<'_> + Send + Sync;

impl<R> OperationLayer<R> {
    /// A layer that calls `describe` whenever the rules need to know about a request.
    pub fn new(describe: impl Fn(&R) -> Operation<'_> + Send + Sync + 'static) -> Self {
        Self { retrier: Arc::default(), describe: Arc::new(describe) }
    }

    common_options!();
}

impl<R> Clone for OperationLayer<R> {
    fn clone(&self) -> Self {
        Self { retrier: Arc::clone(&self.retrier), describe: Arc::clone(&self.describe) }
    }
}

impl<R> fmt::Debug for OperationLayer<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OperationLayer").field("retrier", &self.retrier).finish_non_exhaustive()
    }
}

impl<S, R> Layer<S> for OperationLayer<R> {
    type Service = OperationService<S, R>;

    fn layer(&self, inner: S) -> Self::Service {
        OperationService { inner, layer: self.clone() }
    }
}

/// A service inside an [`OperationLayer`].
#[derive(Clone, Debug)]
pub struct OperationService<S, R> {
    inner: S,
    layer: OperationLayer<R>,
}

impl<S, R> Service<R> for OperationService<S, R>
where
    S: Service<R, Response: Send + 'static, Error: Classify + Send + 'static, Future: Send>,
    S: Clone + Send + 'static,
    R: Clone + Send + Sync + 'static,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = ResponseFuture<S::Response, S::Error>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: R) -> Self::Future {
        let OperationLayer { retrier, describe } = self.layer.clone();
        let call = DescribedCall { request: request.clone(), describe, outcome: PhantomData };
        service::send(retrier, call, &mut self.inner, request, |call, _| {
            Box::pin(std::future::ready(Ok(call.request.clone())))
        })
    }
}

struct DescribedCall<R, T, E> {
    request: R,
    describe: Arc<DescribeRequest<R>>,
    outcome: PhantomData<fn() -> (T, E)>,
}

impl<R, T, E: Classify> Request for DescribedCall<R, T, E> {
    type Outcome = Result<T, E>;

    /// The layer cannot tell where a request goes, so all count as one destination.
    fn destination(&self) -> &str {
        ""
    }

    fn operation(&self) -> Operation<'_> {
        (self.describe)(&self.request)
    }

    fn failure(&self, outcome: &Result<T, E>) -> Option<impl Classify> {
        outcome.as_ref().err()
    }
}

impl<R: Send + Sync + 'static, T: 'static, E: Classify + 'static> ServiceCall
    for DescribedCall<R, T, E>
{
}

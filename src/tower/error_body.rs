//! The layer that shows the body of an error to a `classify` hook.

use crate::{
    ResponseView,
    shared::{
        BoxFuture,
        http::peek::{PeekedBody, ReadAhead},
    },
};
use bytes::Bytes;
use http::Response;
use http_body::Body;
use std::{
    pin::Pin,
    task::{Context, Poll},
};
use tower_layer::Layer;
use tower_service::Service;

/// Reads the start of each error's body, for the [`classify`](super::RetryLayer::classify) hook of a
/// `RetryLayer` around it. The caller still gets the whole body, as a [`PeekedBody`].
///
/// ```
/// use semantic_retry::{Permanent, tower::{ErrorBodyLayer, RetryLayer}};
///
/// let retries = RetryLayer::new().classify(|response| {
///     response.body.starts_with(b"no quota").then(|| Permanent::new("no quota"))
/// });
/// let layers = (retries, ErrorBodyLayer::new(4096));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ErrorBodyLayer {
    most: usize,
}

impl ErrorBodyLayer {
    /// Shows up to `most` bytes where the status is 400 or more, and waits up to 2 s for them,
    /// on a timer of the Tokio runtime that it must run in.
    pub fn new(most: usize) -> Self {
        Self { most }
    }
}

impl<S> Layer<S> for ErrorBodyLayer {
    type Service = ErrorBodyService<S>;

    fn layer(&self, inner: S) -> Self::Service {
        ErrorBodyService { inner, most: self.most }
    }
}

/// A service inside an [`ErrorBodyLayer`].
#[derive(Clone, Debug)]
pub struct ErrorBodyService<S> {
    inner: S,
    most: usize,
}

/// The extension that carries what was read.
#[derive(Clone)]
struct BodyStart(Bytes);

impl<S, R, B> Service<R> for ErrorBodyService<S>
where
    S: Service<R, Response = Response<B>, Future: Send + 'static>,
    B: Body<Data = Bytes, Error: Send> + Unpin + Send,
{
    type Response = Response<PeekedBody<B>>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: R) -> Self::Future {
        let (sending, most) = (self.inner.call(request), self.most);
        Box::pin(async move {
            let ((mut head, mut body), mut read) =
                (sending.await?.into_parts(), ReadAhead::default());
            if head.status.as_u16() >= 400 {
                let start = read.error_body(most, |cx| Pin::new(&mut body).poll_frame(cx)).await;
                head.extensions.insert(BodyStart(start));
            }
            Ok(Response::from_parts(head, read.rejoin(body)))
        })
    }
}

#[inline]
pub(crate) fn view<B>(response: &Response<B>) -> ResponseView<'_> {
    let body = response.extensions().get().map_or(&[][..], |BodyStart(start)| start);
    ResponseView { status: response.status(), headers: response.headers(), body }
}

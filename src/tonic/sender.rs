//! One attempt's way through the channel.

use super::{deadline, timeout, unsent::Witness};
use crate::shared::{BoxFuture, http::BoxError};
use bytes::Bytes;
use http::{Request, Response};
use std::{
    any::TypeId,
    future::poll_fn,
    task::{Context, Poll},
};
use tonic::{body::Body, transport::Channel};
use tower_service::Service;

/// Always ready: the wait for the channel is part of the attempt, so that the call's timeout covers
/// it. A channel that cannot connect fills its queue, and is then not ready for as long as it hangs.
#[derive(Clone)]
pub(super) struct Sender<S>(pub S);

impl<S, R> Service<Request<Body>> for Sender<S>
where
    S: Service<Request<Body>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    R: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Response<Body>, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let mut channel = self.0.clone();
        Box::pin(async move {
            let time_left = request.headers().get(&timeout::HEADER).and_then(timeout::parse);
            let timer = time_left.map(tokio::time::sleep);
            poll_fn(|cx| channel.poll_ready(cx).map_err(Into::into)).await?;
            // Any other service could put a body of its own around ours, and hide hyper's questions.
            let is_bare = TypeId::of::<S>() == TypeId::of::<Channel>();
            let witness = if is_bare { Witness::watch(&mut request) } else { None };
            let response = channel.call(request).await.map_err(|error| match witness {
                Some(witness) => witness.testify(error.into()),
                None => error.into(),
            })?;
            Ok(response.map(|body| match timer {
                Some(timer) => deadline::bound(Body::new(body), timer),
                None => Body::new(body),
            }))
        })
    }
}

//! One gRPC call, as the rules see it.

use super::{Safety, Server, timeout, unsent, with_grpc_status};
use crate::{
    Classify, Idempotent, Operation, Prop, Value,
    adapter::{self, Attempt},
    shared::{
        http::{BoxError, Exchange, UserHooks, operation, replay::Recording},
        service::ServiceCall,
    },
    tower::error_body::view,
};
use http::{HeaderName, Request, Response, StatusCode, request::Parts};
use std::{error::Error, marker::PhantomData, sync::Arc, time::Duration};
use tonic::{Code, Status, body::Body, metadata::MetadataMap};

static PREVIOUS_ATTEMPTS: HeaderName = HeaderName::from_static("grpc-previous-rpc-attempts");

/// A call whose responses have bodies of type `R`.
pub(super) struct Rpc<R> {
    head: Parts,
    body: Recording,
    server: Arc<Server>,
    exchange: Exchange,
    timeout: Option<Duration>,
    response_body: PhantomData<fn() -> R>,
}

impl<R> Rpc<R> {
    pub fn new(parts: &Parts, body: Recording, server: Arc<Server>, hooks: &UserHooks) -> Self {
        Self {
            head: parts.clone(),
            body,
            server,
            exchange: Exchange::new(hooks),
            timeout: parts.headers.get(&timeout::HEADER).and_then(timeout::parse),
            response_body: PhantomData,
        }
    }

    /// The request of a later attempt.
    pub async fn request(&self, attempt: Attempt) -> Result<Request<Body>, BoxError> {
        let mut head = self.head.clone();
        self.exchange.revise(attempt, &mut head.uri, &mut head.headers).await?;
        let mut request = Request::from_parts(head, Body::new(self.body.play()));
        let headers = request.headers_mut();
        headers.insert(&PREVIOUS_ATTEMPTS, (attempt.number() - 1).into());
        if let Some(left) = attempt.time_left().and_then(timeout::print) {
            headers.insert(&timeout::HEADER, left);
        }
        Ok(request)
    }

    /// `package.Service/Method`: the path's last two segments, since an origin can add a prefix.
    fn function(&self) -> &str {
        let path = self.head.uri.path();
        &path[path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1)..]
    }
}

impl<R> adapter::Request for Rpc<R> {
    type Outcome = Result<Response<R>, BoxError>;

    fn destination(&self) -> &str {
        &self.server.authority
    }

    fn deadline(&self) -> Option<Duration> {
        self.timeout
    }

    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> {
        let own = match outcome {
            Ok(response) => status_of(response).map(GrpcFailure::Status),
            Err(error) => Some(GrpcFailure::Transport(&**error)),
        };
        self.exchange.judge(outcome.as_ref().ok().map(view), own)
    }

    fn operation(&self) -> Operation<'_> {
        let (Server { scheme, authority, .. }, function) = (&*self.server, self.function());
        let uri = format!("{scheme}://{authority}{}", self.head.uri.path());
        let is_idempotent = self.head.extensions.get::<Idempotent>().is_some()
            || self.server.safety(function) >= Safety::Idempotent;
        operation("invoke", uri, is_idempotent, self.body.reserve_replay())
            .with_property(Prop::FUNCTION, function)
    }

    fn is_read(&self) -> bool {
        self.server.safety(self.function()) == Safety::ReadOnly && self.body.is_complete()
    }
}

impl<R: 'static> ServiceCall for Rpc<R> {
    /// Ends an attempt at the call's deadline. tonic's own timer would be late, because it starts only
    /// once a request has left the channel's queue.
    async fn wrap(
        &self,
        attempt: Attempt,
        sending: impl Future<Output = Self::Outcome> + Send,
    ) -> Self::Outcome {
        self.exchange.begin(attempt);
        let Some(left) = attempt.time_left() else {
            return sending.await.map_err(with_grpc_status);
        };
        let timed = tokio::time::timeout(left, sending).await;
        timed.unwrap_or_else(|_| Err(tonic::TimeoutExpired(()).into())).map_err(with_grpc_status)
    }

    fn finish(&self, outcome: &mut Self::Outcome) {
        if let Ok(response) = outcome {
            response.extensions_mut().insert(self.exchange.attempts());
        }
    }
}

/// The error status of a response that is nothing else: trailers only, or a proxy's error page.
/// Ordinary response headers commit the call, whatever follows them.
fn status_of<R>(response: &Response<R>) -> Option<Status> {
    let code = match response.headers().get(Status::GRPC_STATUS) {
        Some(code) => Code::from_bytes(code.as_bytes()),
        None => code_for(response.status()),
    };
    (code != Code::Ok).then(|| {
        // Not `Status::from_header_map`, which panics on details that are not base64.
        let metadata = MetadataMap::from_headers(response.headers().clone());
        let details = metadata.get_bin("grpc-status-details-bin").and_then(|it| it.to_bytes().ok());
        Status::with_details_and_metadata(code, "", details.unwrap_or_default(), metadata)
    })
}

/// gRPC's mapping of HTTP statuses, which tonic applies but does not export.
fn code_for(status: StatusCode) -> Code {
    match status.as_u16() {
        200 => Code::Ok,
        400 => Code::Internal,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 => Code::Unimplemented,
        429 | 502..=504 => Code::Unavailable,
        _ => Code::Unknown,
    }
}

enum GrpcFailure<'a> {
    Status(Status),
    Transport(&'a (dyn Error + 'static)),
}

impl GrpcFailure<'_> {
    fn cause(&self) -> &dyn Classify {
        match self {
            Self::Status(status) => status,
            Self::Transport(error) => error,
        }
    }
}

/// An error that has no status by now becomes `UNKNOWN` for the caller.
impl Classify for GrpcFailure<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        self.cause().property(name).or_else(|| (name == "grpc-code").then(|| "UNKNOWN".into()))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.cause().retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.cause().is_permanent()
    }

    fn had_no_effect(&self) -> bool {
        self.cause().had_no_effect()
            || matches!(self, Self::Transport(error) if unsent::is_proved(*error))
    }
}

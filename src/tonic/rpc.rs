//! One gRPC call, as the rules see it.

use super::{Safety, Server, timeout};
use crate::{
    Classify, Idempotent, Operation, Predicate, Prop, Value,
    adapter::{
        self, Attempt,
        http::{
            BoxError, Recording, Redirects, operation,
            service::{Head, ServiceRequest},
        },
    },
};
use http::{HeaderName, Request, Response, StatusCode, request::Parts};
use std::{error::Error, marker::PhantomData, sync::Arc, time::Duration};
use tonic::{Code, Status, body::Body, metadata::MetadataMap};

static PREVIOUS_ATTEMPTS: HeaderName = HeaderName::from_static("grpc-previous-rpc-attempts");

/// A call whose responses have bodies of type `R`.
pub(super) struct Rpc<R> {
    head: Head,
    body: Recording,
    server: Arc<Server>,
    timeout: Option<Duration>,
    is_marked_idempotent: bool,
    response_body: PhantomData<fn() -> R>,
}

impl<R> Rpc<R> {
    #[inline]
    pub fn new(parts: &Parts, body: Recording, server: Arc<Server>) -> Self {
        Self {
            head: Head::of(parts),
            body,
            server,
            timeout: parts.headers.get(&timeout::HEADER).and_then(timeout::parse),
            is_marked_idempotent: parts.extensions.get::<Idempotent>().is_some(),
            response_body: PhantomData,
        }
    }

    /// The request of a later attempt.
    pub fn request(&self, attempt: Attempt) -> Request<Body> {
        let mut request = self.head.request(Body::new(self.body.play()));
        let headers = request.headers_mut();
        headers.insert(&PREVIOUS_ATTEMPTS, (attempt.number() - 1).into());
        if let Some(left) = attempt.time_left().and_then(timeout::print) {
            headers.insert(&timeout::HEADER, left);
        }
        request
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
        &self.server.destination
    }

    fn deadline(&self) -> Option<Duration> {
        self.timeout
    }

    #[inline]
    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> {
        match outcome {
            Ok(response) => status_of(response).map(Failure::Status),
            Err(error) => Some(Failure::Transport(&**error)),
        }
    }

    fn operation(&self) -> Operation<'_> {
        let (Server { scheme, destination, .. }, function) = (&*self.server, self.function());
        let uri = format!("{scheme}://{destination}{}", self.head.uri.path());
        let is_idempotent =
            self.is_marked_idempotent || self.server.safety(function) >= Safety::Idempotent;
        operation("invoke", uri, is_idempotent, Some(&self.body))
            .with_property(Prop::FUNCTION, function)
    }

    fn is_read(&self) -> bool {
        self.server.safety(self.function()) == Safety::ReadOnly && self.body.is_complete()
    }
}

impl<R: 'static> ServiceRequest for Rpc<R> {
    fn redirects(&self) -> &Redirects {
        // gRPC has none.
        static UNWATCHED: Redirects = Redirects::new(true);
        &UNWATCHED
    }
}

/// The error status of a response that is nothing else: trailers only, or a proxy's error page.
/// Ordinary response headers commit the call, whatever follows them.
#[inline]
fn status_of<R>(response: &Response<R>) -> Option<Status> {
    let code = match response.headers().get(Status::GRPC_STATUS) {
        Some(code) => Code::from_bytes(code.as_bytes()),
        None => code_for(response.status()),
    };
    let metadata = || MetadataMap::from_headers(response.headers().clone());
    (code != Code::Ok).then(|| Status::with_metadata(code, "", metadata()))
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

enum Failure<'a> {
    Status(Status),
    Transport(&'a (dyn Error + 'static)),
}

impl Failure<'_> {
    fn cause(&self) -> &dyn Classify {
        match self {
            Self::Status(status) => status,
            Self::Transport(error) => error,
        }
    }
}

/// A transport failure has no status yet, so it gets the code that gRPC gives such failures.
impl Classify for Failure<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let is_transient = || Predicate::transient().evaluate(self.cause()) == Ok(Some(true));
        self.cause().property(name).or_else(|| match name {
            "grpc-code" => Some(if is_transient() { "UNAVAILABLE" } else { "UNKNOWN" }.into()),
            "error-type" => Some("other".into()),
            _ => None,
        })
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.cause().retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.cause().is_permanent()
    }

    fn had_no_effect(&self) -> bool {
        self.cause().had_no_effect()
    }
}

//! What the HTTP and gRPC adapters share.

mod packed;
mod redirect;
mod replay;
#[cfg(feature = "tower")]
pub(crate) mod service;

pub(crate) use packed::Packed;
pub(crate) use redirect::Redirects;
#[cfg(feature = "tower")]
pub use replay::ReplayBody;
pub(crate) use replay::{DEFAULT_MAX_REPLAY, Recording};
pub(crate) use semantic_retry_core::runtime::host_and_port;

use super::Witnessed;
use crate::{Classify, Operation, StatusError, Value};
use http::{Extensions, HeaderMap, HeaderName, Method, StatusCode, header::UPGRADE};
use std::{borrow::Cow, error::Error, time::Duration};

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;

/// A request extension that says: sending this twice has the effect of sending it once.
///
/// It lets the HTTP and gRPC adapters retry a `POST`, a `PATCH` or a gRPC call like a `GET`. It does
/// not let them hedge it.
///
/// ```
/// let search = http::Request::post("/search").extension(semantic_retry::Idempotent).body("…");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Idempotent;

/// RFC 9110, 9.2.2, and the two ways for a caller to know better.
#[inline]
pub(crate) fn is_idempotent(method: &Method, headers: &HeaderMap, extensions: &Extensions) -> bool {
    static KEY: HeaderName = HeaderName::from_static("idempotency-key");
    method.is_idempotent()
        || headers.get(&KEY).is_some_and(|key| !key.is_empty())
        || extensions.get::<Idempotent>().is_some()
}

/// Whether a request only reads, so that it may be hedged.
#[inline]
pub(crate) fn is_read(method: &Method, headers: &HeaderMap) -> bool {
    method.is_safe() && !headers.contains_key(UPGRADE)
}

/// Describes a request. `body` is given if it is a stream, which then waits for the decision.
pub(crate) fn operation<'a>(
    verb: &'a str,
    uri: impl Into<Cow<'a, str>>,
    is_idempotent: bool,
    body: Option<&Recording>,
) -> Operation<'a> {
    let operation = Operation::new(verb, uri);
    let operation = if is_idempotent { operation.idempotent() } else { operation };
    if body.is_none_or(Recording::hold) { operation } else { operation.body_not_replayable() }
}

/// An error status, or no response at all.
pub(crate) enum Failure<'a> {
    Status(StatusError),
    Error(&'a (dyn Error + 'static)),
}

impl Failure<'_> {
    /// `is_first_hop` says that no redirect came before this failure.
    pub fn witnessed(self, is_first_hop: bool) -> Witnessed<Self> {
        let was_turned_away = match self {
            Self::Status(error) => {
                matches!(
                    error.status(),
                    StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS
                )
            }
            Self::Error(error) => transport_error(error).had_no_effect(),
        };
        Witnessed { failure: self, had_no_effect: is_first_hop && was_turned_away }
    }

    fn cause(&self) -> &dyn Classify {
        match self {
            Self::Status(error) => error,
            Self::Error(error) => error,
        }
    }
}

/// Looks beneath a `reqwest::Error`, which cannot rule out a redirect by itself.
fn transport_error<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    #[cfg(feature = "reqwest")]
    if let Some(reqwest_middleware::Error::Reqwest(error)) = error.downcast_ref() {
        return error.source().unwrap_or(error);
    }
    error
}

impl Classify for Failure<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        self.cause().property(name).or_else(|| (name == "error-type").then(|| "other".into()))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.cause().retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.cause().is_permanent()
    }
}

//! What the HTTP and gRPC adapters share.

mod redirect;
// In a browser, reqwest has no streaming bodies.
#[cfg(any(feature = "tower", not(all(target_family = "wasm", target_os = "unknown"))))]
pub(crate) mod replay;

pub(crate) use redirect::Redirects;

use super::Witnessed;
use crate::{Classify, Operation, StatusError, Value};
use http::{Extensions, HeaderMap, HeaderName, Method, StatusCode, header::UPGRADE};
use std::{borrow::Cow, error::Error, time::Duration};

#[cfg(any(feature = "tower", not(all(target_family = "wasm", target_os = "unknown"))))]
pub(crate) type BoxError = Box<dyn Error + Send + Sync>;

pub(crate) const DEFAULT_MAX_REPLAY: usize = 1 << 20;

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

/// Whether the method is idempotent (RFC 9110, 9.2.2), or the caller has marked the request so.
pub(crate) fn is_idempotent(method: &Method, headers: &HeaderMap, extensions: &Extensions) -> bool {
    static KEY: HeaderName = HeaderName::from_static("idempotency-key");
    method.is_idempotent()
        || headers.get(&KEY).is_some_and(|key| !key.is_empty())
        || extensions.get::<Idempotent>().is_some()
}

/// Whether a request only reads, so that it may be hedged.
pub(crate) fn is_read(method: &Method, headers: &HeaderMap) -> bool {
    method.is_safe() && !headers.contains_key(UPGRADE)
}

/// Describes a request to the rules.
pub(crate) fn operation<'a>(
    verb: &'a str,
    uri: impl Into<Cow<'a, str>>,
    is_idempotent: bool,
    is_replayable: bool,
) -> Operation<'a> {
    let operation = Operation::new(verb, uri);
    let operation = if is_idempotent { operation.idempotent() } else { operation };
    if is_replayable { operation } else { operation.body_not_replayable() }
}

/// An error status, or no response at all.
pub(crate) enum HttpFailure<'a> {
    Status(StatusError),
    Error(&'a (dyn Error + 'static)),
}

impl HttpFailure<'_> {
    /// Adds whether the attempt had no effect. Being turned away proves that only if no redirect
    /// came first, since the server that redirected may have acted on the request.
    pub fn witnessed(self, redirects: &Redirects) -> Witnessed<Self> {
        let was_turned_away = match self {
            Self::Status(error) => {
                matches!(
                    error.status(),
                    StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS
                )
            }
            Self::Error(error) => transport_error(error).had_no_effect(),
        };
        Witnessed { failure: self, had_no_effect: redirects.are_ruled_out() && was_turned_away }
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

impl Classify for HttpFailure<'_> {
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

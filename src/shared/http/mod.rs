//! What the HTTP and gRPC adapters share.

mod exchange;
mod failure;
mod hooks;
mod redirect;
// In a browser, reqwest has no streaming bodies.
#[cfg(any(feature = "tower", not(all(target_family = "wasm", target_os = "unknown"))))]
pub(crate) mod peek;
#[cfg(any(feature = "tower", not(all(target_family = "wasm", target_os = "unknown"))))]
pub(crate) mod replay;

pub use exchange::Attempts;
pub(crate) use exchange::Exchange;
pub(crate) use failure::HttpFailure;
pub(crate) use hooks::UserHooks;
pub use hooks::{NextAttempt, ResponseView};
pub(crate) use redirect::Redirects;

use crate::Operation;
use http::{Extensions, HeaderMap, HeaderName, Method, header::UPGRADE};
use std::{borrow::Cow, error::Error};

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;

pub(crate) const DEFAULT_MAX_REPLAY: usize = 1 << 20;

/// A request extension that says: sending this twice has the effect of sending it once.
///
/// It lets the HTTP and gRPC adapters retry a `POST`, a `PATCH` or a gRPC call like a `GET`. It does
/// not let them hedge it.
///
/// With reqwest-middleware, add it by `.with_extension(Idempotent)`, and with tonic by
/// `request.extensions_mut().insert(Idempotent)`.
///
/// ```
/// let search = http::Request::post("/search").extension(semantic_retry::Idempotent).body("…");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Idempotent;

/// Whether the method is idempotent (RFC 9110, 9.2.2), or the caller has marked the request so.
pub(crate) fn is_idempotent(method: &Method, headers: &HeaderMap, extensions: &Extensions) -> bool {
    method.is_idempotent()
        || has_idempotency_key(headers)
        || extensions.get::<Idempotent>().is_some()
}

fn has_idempotency_key(headers: &HeaderMap) -> bool {
    static KEY: HeaderName = HeaderName::from_static("idempotency-key");
    headers.get(&KEY).is_some_and(|key| !key.is_empty())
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

//! The errors beneath every HTTP and gRPC client: hyper's, h2's and tower's.

use super::{Link, wording};
use crate::{
    Classify, TimedOut, Value,
    classify::{Chain, chain::downcast, error_type},
};
use std::{error::Error, io};

/// How far a request got.
enum Transport {
    /// The server never began on it.
    Unsent,
    /// The connection broke, at any point.
    Broken,
    /// No connection was made, and waiting will not help: a bad certificate, a forbidden address.
    Rejected(&'static str),
    /// It failed at any point, and waiting will not help, as when the request's body fails.
    Failed(&'static str),
}

impl Classify for Transport {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let kind = match self {
            Self::Unsent | Self::Broken => "transient",
            Self::Rejected(kind) | Self::Failed(kind) => kind,
        };
        error_type(name, kind)
    }

    fn had_no_effect(&self) -> bool {
        matches!(self, Self::Unsent | Self::Rejected(_))
    }
}

/// A failure to connect. Most causes, such as a failed DNS lookup, have no type of their own.
pub(super) fn not_connected(cause: Option<Link<'_>>) -> &'static dyn Classify {
    let Some(cause) = cause else { return &Transport::Unsent };
    match Chain(cause).property("error-type").as_ref().and_then(Value::as_text) {
        Some("transient") => &Transport::Unsent,
        Some("authentication") => &Transport::Rejected("authentication"),
        _ if wording::is_unauthenticated(cause) => &Transport::Rejected("authentication"),
        Some("validation") => &Transport::Rejected("validation"),
        _ if wording::is_misconfigured(cause) => &Transport::Rejected("validation"),
        _ => &Transport::Unsent,
    }
}

pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    if let Some(error) = downcast(error) {
        of_pool(error)
    } else if let Some(error) = downcast(error) {
        of_hyper(error).map(|transport| transport as _)
    } else if let Some(error) = downcast(error) {
        Some(of_h2(error))
    } else {
        downcast::<tower::timeout::error::Elapsed>(error).and(Some(&TimedOut))
    }
}

/// `None` where the request was given to a connection, whose error is the source.
fn of_pool(error: &hyper_util::client::legacy::Error) -> Option<&'static dyn Classify> {
    // Unlike hyper's `Canceled`, the pool's means that it found no connection, or that the
    // connection handed the request back untouched. It has no method for that kind.
    let is_unsent = error.is_connect() || error.to_string() == "client error (Canceled)";
    is_unsent.then(|| not_connected(error.source()))
}

/// `None` where the source says more, or the response was not HTTP.
fn of_hyper(error: &hyper::Error) -> Option<&'static Transport> {
    if error.is_user() {
        // hyper blames its user when a connection's task ends with a request still in hand.
        let has_ended = error.to_string() == "dispatch task is gone";
        return Some(if has_ended { &Transport::Broken } else { &Transport::Failed("other") });
    }
    let cause = error.source();
    let io_kind = cause.and_then(downcast).map(io::Error::kind);
    let is_malformed = error.is_parse() || io_kind == Some(io::ErrorKind::InvalidInput);
    if is_malformed || cause.is_some_and(|cause| cause.is::<h2::Error>()) {
        None
    } else if wording::is_unauthenticated(error) {
        Some(&Transport::Failed("authentication"))
    } else {
        // The kind of an `io::Error` is no guide here: TLS libraries report a connection that broke
        // as `InvalidData` or `Other`.
        Some(&Transport::Broken)
    }
}

fn of_h2(error: &h2::Error) -> &'static Transport {
    use h2::Reason;
    // RFC 9113, 8.7: a refused stream was not processed. The RFC says the same of a stream that a
    // GOAWAY leaves out, but hyper gives the very same error when a GOAWAY, graceful or not, arrives
    // just after it has queued a request's HEADERS, and the server may run that request. An unread
    // body proves nothing either, since a handler can act on the headers alone.
    let is_from_here = !error.is_remote() && (error.is_reset() || error.is_go_away());
    match error.reason() {
        None if error.is_io() => &Transport::Broken,
        None => &Transport::Failed("other"),
        Some(_) if is_from_here => &Transport::Failed("other"),
        Some(Reason::REFUSED_STREAM) if error.is_reset() => &Transport::Unsent,
        Some(Reason::HTTP_1_1_REQUIRED | Reason::INADEQUATE_SECURITY) => {
            &Transport::Failed("other")
        }
        // This includes a bare reason, which hyper gives a request that was waiting for a stream.
        Some(_) => &Transport::Broken,
    }
}

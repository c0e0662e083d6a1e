//! The errors beneath every HTTP and gRPC client: hyper's, h2's and tower's.

use super::Link;
use crate::{
    Classify, TimedOut, Value,
    classify::{Chain, chain::downcast, error_type},
};
use std::error::Error;

/// How far a request got.
enum Transport {
    /// The server never began on it.
    Unsent,
    /// The connection broke, at any point.
    Broken,
    /// No connection was made, and waiting will not help: a bad certificate, a forbidden address.
    Rejected(&'static str),
    /// The fault is on this side, as when the request's body fails.
    Local,
}

impl Classify for Transport {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let kind = match self {
            Self::Unsent | Self::Broken => "transient",
            Self::Rejected(kind) => kind,
            Self::Local => "other",
        };
        error_type(name, kind)
    }

    fn had_no_effect(&self) -> bool {
        matches!(self, Self::Unsent | Self::Rejected(_))
    }
}

/// A failure to connect. Most causes, such as a failed DNS lookup, have no type of their own.
pub(super) fn not_connected(cause: Option<Link<'_>>) -> &'static dyn Classify {
    let kind = cause.and_then(|cause| Chain(cause).property("error-type"));
    match kind.as_ref().and_then(Value::as_text) {
        Some("validation") => &Transport::Rejected("validation"),
        Some("authentication") => &Transport::Rejected("authentication"),
        _ => &Transport::Unsent,
    }
}

pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    if let Some(error) = downcast::<hyper_util::client::legacy::Error>(error) {
        error.is_connect().then(|| not_connected(error.source()))
    } else if let Some(error) = downcast(error) {
        of_hyper(error).map(|transport| transport as _)
    } else if let Some(error) = downcast(error) {
        Some(of_h2(error))
    } else {
        downcast::<tower::timeout::error::Elapsed>(error).and(Some(&TimedOut))
    }
}

/// `None` where the source, an `io::Error` or an `h2::Error`, says more.
fn of_hyper(error: &hyper::Error) -> Option<&'static Transport> {
    if error.is_user() {
        return Some(&Transport::Local);
    }
    (error.is_incomplete_message()
        || error.is_canceled()
        || error.is_closed()
        || error.is_timeout())
    .then_some(&Transport::Broken)
}

fn of_h2(error: &h2::Error) -> &'static Transport {
    // RFC 9113, 8.7: a refused stream was not processed. The RFC says the same of a stream that a
    // GOAWAY leaves out, but hyper gives the very same error when a GOAWAY arrives just after it
    // has queued a request's HEADERS, and the server may run that request. An unread body proves
    // nothing either, since a handler can act on the headers alone.
    let is_unprocessed = error.is_reset() && error.reason() == Some(h2::Reason::REFUSED_STREAM);
    match error.is_remote() {
        true if is_unprocessed => &Transport::Unsent,
        true => &Transport::Broken,
        false if error.is_io() => &Transport::Broken,
        false => &Transport::Local,
    }
}

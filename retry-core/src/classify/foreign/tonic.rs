//! tonic's errors.

use super::{Link, transport::not_connected};
use crate::{
    Classify, TimedOut, Value,
    classify::{Chain, chain::cast},
};
use std::{error::Error, time::Duration};
use tonic::{Code, Status};

/// By number.
const CODE_NAMES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

/// A status that tonic made from a transport failure has that failure's `error-type`.
#[diagnostic::do_not_recommend]
impl Classify for Status {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        match name {
            "grpc-code" => CODE_NAMES.get(self.code() as usize).copied().map(Value::text),
            "error-type" => {
                let kind =
                    if self.code() == Code::Unavailable { "transient" } else { "grpc-status" };
                let cause = self.source().and_then(|cause| Chain(cause).property(name));
                cause.or(Some(Value::text(kind)))
            }
            _ => None,
        }
    }

    /// gRPC A6: a pushback that is negative or unreadable asks for no retry, which is a wait longer
    /// than any limit.
    fn retry_hint(&self) -> Option<Duration> {
        let pushback = self.metadata().get("grpc-retry-pushback-ms")?;
        let millis = pushback.to_str().ok().and_then(|text| text.parse().ok());
        Some(millis.map_or(Duration::MAX, Duration::from_millis))
    }

    fn had_no_effect(&self) -> bool {
        self.source().is_some_and(Classify::had_no_effect)
    }
}

pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    if error.is::<tonic::ConnectError>() {
        Some(not_connected(error.source()))
    } else if error.is::<tonic::TimeoutExpired>() {
        Some(&TimedOut)
    } else {
        cast::<Status>(error)
    }
}

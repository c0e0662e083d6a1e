//! tonic's errors.

use super::{Link, transport::not_connected};
use crate::{
    Classify, TimedOut, Value,
    classify::{Chain, chain::downcast, codes},
};
use std::{error::Error, time::Duration};
use tonic::Status;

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
        let code = CODE_NAMES.get(self.code() as usize)?;
        let of_cause = || Chain(self.source()?).stated_property(name);
        match name {
            "grpc-code" => Some(Value::text(code)),
            "error-type" => of_cause().or(Some(Value::text(codes::of_grpc_code(code)))),
            _ => of_cause(),
        }
    }

    /// gRPC A6: a pushback that is negative or unreadable asks for no retry, which is a wait longer
    /// than any limit.
    fn retry_hint(&self) -> Option<Duration> {
        let Some(pushback) = self.metadata().get("grpc-retry-pushback-ms") else {
            return self.source()?.retry_hint();
        };
        let millis = pushback.to_str().ok().and_then(|text| text.parse().ok());
        Some(millis.map_or(Duration::MAX, Duration::from_millis))
    }

    fn is_permanent(&self) -> bool {
        self.source().is_some_and(Classify::is_permanent)
    }

    fn had_no_effect(&self) -> bool {
        self.source().is_some_and(Classify::had_no_effect)
    }
}

pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    if let Some(error) = downcast::<tonic::transport::Error>(error) {
        // The timeout around a custom connector is no `ConnectError`. Nothing else in a channel
        // gives a bare `io::Error`: those of an open connection come inside hyper's.
        let cause: &std::io::Error = error.source().and_then(downcast)?;
        return (cause.kind() == std::io::ErrorKind::TimedOut).then(|| not_connected(Some(cause)));
    }
    match downcast::<tonic::ConnectError>(error) {
        Some(error) => Some(not_connected(error.source())),
        None => downcast::<tonic::TimeoutExpired>(error).and(Some(&TimedOut)),
    }
}

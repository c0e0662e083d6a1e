//! tonic's errors.

use super::{Link, transport::not_connected};
use crate::{
    Classify, TimedOut, Value,
    classify::{Chain, chain::downcast, codes},
};
use h2::Reason;
use prost::Message;
use std::{error::Error, time::Duration};
use tonic::{Code, Status};
use tonic_types::{RetryInfo, pb};

type BoxError = Box<dyn Error + Send + Sync>;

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

/// A status that tonic made from a transport failure has that failure's `error-type`, unless the
/// server reset the call: a reset is an answer, and its code decides.
#[diagnostic::do_not_recommend]
impl Classify for Status {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let code = CODE_NAMES.get(self.code() as usize)?;
        let of_cause = || Chain(self.source()?).stated_property(name);
        match name {
            "grpc-code" => Some(Value::text(code)),
            "error-type" => match self.source().and_then(code_of_reset) {
                Some(reset) => Some(Value::text(codes::of_grpc_code(CODE_NAMES[reset as usize]))),
                None => of_cause().or(Some(Value::text(codes::of_grpc_code(code)))),
            },
            _ => of_cause(),
        }
    }

    /// gRPC A6: a pushback that is negative or unreadable asks for no retry, which is a wait longer
    /// than any limit. Without a pushback, a `google.rpc.RetryInfo` in the details is the hint.
    fn retry_hint(&self) -> Option<Duration> {
        let Some(pushback) = self.metadata().get("grpc-retry-pushback-ms") else {
            return retry_info(self.details()).or_else(|| self.source()?.retry_hint());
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

/// Not `StatusExt`, whose conversion overflows on the most negative delay.
fn retry_info(details: &[u8]) -> Option<Duration> {
    let details = pb::Status::decode(details).ok()?.details;
    let info = details.iter().find(|detail| detail.type_url == RetryInfo::TYPE_URL)?;
    let delay = pb::RetryInfo::decode(&*info.value).ok()?.retry_delay?;
    let nanos = Duration::from_nanos(delay.nanos.try_into().ok()?);
    Some(Duration::from_secs(delay.seconds.try_into().ok()?).saturating_add(nanos))
}

/// Turns a channel's error into a [`Status`], so that rules and the caller see one code. An error
/// that has no code stays as it is.
///
/// tonic's own mapping falls short of gRPC's: it calls a lost connection `UNKNOWN`, `CANCELLED` or
/// `INTERNAL`, and knows the codes of resets only if its server is compiled in.
///
/// The status's `source` is the channel's error.
///
/// | Failure | Code | Transient |
/// |---|---|---|
/// | No connection, a broken one, a `GOAWAY`, or a reset with `REFUSED_STREAM` | `UNAVAILABLE` | yes |
/// | A timeout | `CANCELLED`, as in tonic | yes |
/// | A reset with `CANCEL` | `CANCELLED` | no |
/// | A reset with `ENHANCE_YOUR_CALM` | `RESOURCE_EXHAUSTED` | no |
/// | A reset with `INADEQUATE_SECURITY` | `PERMISSION_DENIED` | no |
/// | A reset with `STREAM_CLOSED`, `HTTP_1_1_REQUIRED` or an unknown code | `UNKNOWN` | no |
/// | Any other reset, such as `PROTOCOL_ERROR` | `INTERNAL` | no |
pub fn with_grpc_status(error: BoxError) -> BoxError {
    let Some(code) = code_of_transport(&*error) else {
        return Status::try_from_error(error).map_or_else(|error| error, Into::into);
    };
    let root_cause = Chain(&*error).links().last().map(ToString::to_string);
    let mut status = Status::new(code, root_cause.unwrap_or_default());
    status.set_source(error.into());
    status.into()
}

/// `None` where tonic's own code stands.
fn code_of_transport(error: Link<'_>) -> Option<Code> {
    let is_left_to_tonic = |link: Link<'_>| {
        link.is::<Status>()
            || link.is::<tonic::ConnectError>()
            || link.is::<tonic::TimeoutExpired>()
            || link.is::<tower::timeout::error::Elapsed>()
    };
    if Chain(error).links().any(is_left_to_tonic) {
        return None;
    }
    let is_transient = Chain(error).property("error-type") == Some(Value::text("transient"));
    code_of_reset(error).or(is_transient.then_some(Code::Unavailable))
}

/// The table in gRPC's PROTOCOL-HTTP2. A `GOAWAY` is no reset: it is about the connection.
fn code_of_reset(error: Link<'_>) -> Option<Code> {
    let error = Chain(error).links().find_map(downcast::<h2::Error>)?;
    Some(match error.reason().filter(|_| error.is_reset())? {
        Reason::REFUSED_STREAM => Code::Unavailable,
        Reason::CANCEL => Code::Cancelled,
        Reason::ENHANCE_YOUR_CALM => Code::ResourceExhausted,
        Reason::INADEQUATE_SECURITY => Code::PermissionDenied,
        Reason::NO_ERROR
        | Reason::PROTOCOL_ERROR
        | Reason::INTERNAL_ERROR
        | Reason::FLOW_CONTROL_ERROR
        | Reason::SETTINGS_TIMEOUT
        | Reason::FRAME_SIZE_ERROR
        | Reason::COMPRESSION_ERROR
        | Reason::CONNECT_ERROR => Code::Internal,
        _ => Code::Unknown,
    })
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

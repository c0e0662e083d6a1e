//! What an `io::Error` says of a failure, and how our own errors become one.

use super::{
    Chain, Classify, NotReady, Permanent, TimedOut, error_type, forward_classify, name_lookup,
};
use crate::Value;
use std::io;

/// What an [`io::ErrorKind`] says of a failure.
pub(super) struct IoKind {
    error_type: &'static str,
    no_effect: bool,
}

impl IoKind {
    /// `None` where the kind says nothing, and a wrapped error may say more.
    pub fn of(error: &io::Error) -> Option<&'static Self> {
        use io::ErrorKind::*;
        const NO_CONNECTION: &IoKind = &IoKind { error_type: "transient", no_effect: true };
        const TRANSIENT: &IoKind = &IoKind { error_type: "transient", no_effect: false };
        Some(match error.kind() {
            ConnectionRefused => NO_CONNECTION,
            ConnectionReset
            | ConnectionAborted
            | NotConnected
            | BrokenPipe
            | TimedOut
            | Interrupted
            | WouldBlock
            | UnexpectedEof
            | HostUnreachable
            | NetworkUnreachable
            | NetworkDown
            | AddrNotAvailable
            | ResourceBusy
            | ExecutableFileBusy
            | Deadlock
            | StaleNetworkFileHandle => TRANSIENT,
            InvalidData if is_broken_tls(error) => TRANSIENT,
            NotFound => &Self { error_type: "not-found", no_effect: false },
            PermissionDenied => &Self { error_type: "authentication", no_effect: false },
            InvalidInput | InvalidData => &Self { error_type: "validation", no_effect: false },
            _ if name_lookup::has_failed(error) => NO_CONNECTION,
            _ => return None,
        })
    }
}

/// rustls's streams give a damaged record and a peer's crash the same kind as a bad certificate.
/// Naming rustls's error type would add it to every program, so its words are compared.
fn is_broken_tls(error: &io::Error) -> bool {
    const MESSAGES: [&str; 5] = [
        "cannot decrypt peer's message",
        "peer sent excess record size",
        "received fatal alert: BadRecordMac",
        "received fatal alert: InternalError",
        "received fatal alert: RecordOverflow",
    ];
    error.get_ref().is_some_and(|inner| MESSAGES.contains(&inner.to_string().as_str()))
}

impl Classify for IoKind {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        error_type(name, self.error_type)
    }

    fn had_no_effect(&self) -> bool {
        self.no_effect
    }
}

forward_classify! {
    [] io::Error => |error| Chain(error);
}

/// Keeps the kind of a marked `io::Error`.
impl From<Permanent> for io::Error {
    fn from(error: Permanent) -> Self {
        let kind = error.get_ref().downcast_ref().map_or(io::ErrorKind::Other, Self::kind);
        Self::new(kind, error)
    }
}

impl From<TimedOut> for io::Error {
    fn from(error: TimedOut) -> Self {
        Self::new(io::ErrorKind::TimedOut, error)
    }
}

impl From<NotReady> for io::Error {
    fn from(error: NotReady) -> Self {
        Self::new(io::ErrorKind::WouldBlock, error)
    }
}

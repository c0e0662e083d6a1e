//! `Classify` for the standard library's types, and for `anyhow`.

use super::{Chain, Classify, error_type, forward_classify, name_lookup};
use crate::{Permanent, Value};
use std::{convert::Infallible, error::Error, io, rc::Rc, sync::Arc};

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
            | StaleNetworkFileHandle => &Self { error_type: "transient", no_effect: false },
            NotFound => &Self { error_type: "not-found", no_effect: false },
            PermissionDenied => &Self { error_type: "authentication", no_effect: false },
            InvalidInput | InvalidData => &Self { error_type: "validation", no_effect: false },
            _ if name_lookup::has_failed(error) => NO_CONNECTION,
            _ => return None,
        })
    }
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
    [] Permanent => |error| Chain(error);
    [] dyn Error + 'static => |error| Chain(error);
    [] dyn Error + Send + 'static => |error| Chain(error);
    [] dyn Error + Send + Sync + 'static => |error| Chain(error);
    [T: Classify + ?Sized] &T => |error| (**error);
    [T: Classify + ?Sized] Box<T> => |error| (**error);
    [T: Classify + ?Sized] Rc<T> => |error| (**error);
    [T: Classify + ?Sized] Arc<T> => |error| (**error);
}

#[cfg(feature = "anyhow")]
forward_classify! {
    [] anyhow::Error => |error| chain_of_anyhow(error);
}

/// `anyhow!(boxed)` wraps the box in a private error, whose `source` skips the error in the box.
#[cfg(feature = "anyhow")]
fn chain_of_anyhow(error: &anyhow::Error) -> Chain<'_> {
    use std::ptr;
    let boxed = error.downcast_ref::<Box<dyn Error + Send + Sync>>();
    // The downcast also finds a box that was given to `context`, which must not replace the error.
    // Only the private wrapper has both the box's address and the box's source.
    let source = |error: &dyn Error| error.source().map(|source| ptr::from_ref(source).addr());
    let wrapped = boxed.filter(|boxed| {
        error.chain().any(|link| ptr::addr_eq(link, *boxed) && source(link) == source(&***boxed))
    });
    Chain(wrapped.map_or(&**error, |boxed| &**boxed))
}

// A message is not parsed, so these have no properties.
#[diagnostic::do_not_recommend]
impl Classify for String {}
#[diagnostic::do_not_recommend]
impl Classify for str {}
#[diagnostic::do_not_recommend]
impl Classify for () {}
#[diagnostic::do_not_recommend]
impl Classify for Infallible {}

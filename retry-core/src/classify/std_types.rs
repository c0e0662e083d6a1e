//! `Classify` for the standard library's types, and for `anyhow`.

use super::{Chain, Classify, error_type, forward_classify};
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
        Some(match error.kind() {
            ConnectionRefused => &Self { error_type: "transient", no_effect: true },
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

/// An error that is known by type always has an `error-type`, so that a test of it is never unknown.
struct Typed<'a>(Chain<'a>, &'static str);

impl<'a> std::ops::Deref for Typed<'a> {
    type Target = Chain<'a>;

    fn deref(&self) -> &Chain<'a> {
        &self.0
    }
}

impl<'a> Typed<'a> {
    fn property(self, name: &str) -> Option<Value<'a>> {
        self.0.property(name).or_else(|| error_type(name, self.1))
    }
}

forward_classify! {
    [] io::Error => |error| Typed(Chain(error), "other");
    [] Permanent => |error| Typed(Chain(error), "permanent");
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
    [] anyhow::Error => |error| Chain(&**error);
}

// A message is never parsed, so these have no properties.
#[diagnostic::do_not_recommend]
impl Classify for String {}
#[diagnostic::do_not_recommend]
impl Classify for str {}
#[diagnostic::do_not_recommend]
impl Classify for () {}
#[diagnostic::do_not_recommend]
impl Classify for Infallible {}

/// `error`'s own `Classify`, if its type is one of those for which this crate has one.
#[cfg(feature = "runtime")]
pub(crate) fn built_in(error: &dyn std::any::Any) -> Option<&dyn Classify> {
    macro_rules! try_types {
        ($($(#[$feature:meta])* $ty:ty,)*) => {$(
            $(#[$feature])*
            if let Some(error) = error.downcast_ref::<$ty>() {
                return Some(error);
            }
        )*};
    }
    try_types! {
        io::Error,
        Permanent,
        super::Properties,
        Box<dyn Error>,
        Box<dyn Error + Send>,
        Box<dyn Error + Send + Sync>,
        #[cfg(feature = "anyhow")] anyhow::Error,
        #[cfg(feature = "http")] super::StatusError,
        #[cfg(feature = "reqwest")] reqwest::Error,
        #[cfg(feature = "reqwest")] reqwest_middleware::Error,
        #[cfg(feature = "tonic")] tonic::Status,
        #[cfg(feature = "sqlx")] sqlx::Error,
        #[cfg(feature = "sqlx")] super::TransactionError,
    }
    None
}

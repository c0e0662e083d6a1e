//! What a failure is.

mod asking;
mod chain;
#[cfg(feature = "std")]
#[cfg_attr(
    not(feature = "manifest"),
    allow(dead_code, reason = "only the checks of a manifest use every list")
)]
mod codes;
mod foreign;
#[cfg(feature = "std")]
mod io_error;
mod markers;
#[cfg(feature = "std")]
mod name_lookup;
pub mod registration;
mod registry;
mod std_types;

use crate::Value;
use chain::Chain;
#[cfg(all(feature = "manifest", feature = "rules"))]
pub use codes::implied_error_type;
#[cfg(feature = "std")]
pub(crate) use codes::is_conflict;
use core::time::Duration;
#[cfg(feature = "http")]
pub use foreign::StatusError;
#[cfg(feature = "tonic")]
pub use foreign::with_grpc_status;
#[cfg(feature = "sqlx")]
pub use foreign::{LostCommit, TransactionError};
pub use markers::{NotReady, Permanent, TimedOut};
pub(crate) use registry::{built_in, known_error};

/// Tells what a failure is, so that policies and rules can judge it.
///
/// Every method has a default, so an empty impl is legal. Most types derive it instead. After
/// an impl by hand, [`register_classify!`](crate::register_classify) lets it be found inside boxes.
///
/// ```
/// use semantic_retry::{Classify, Predicate, Value};
///
/// struct Refused(u16);
///
/// impl Classify for Refused {
///     fn property(&self, name: &str) -> Option<Value<'_>> {
///         (name == "status-code").then(|| self.0.into())
///     }
/// }
///
/// assert_eq!(Predicate::transient().evaluate(&Refused(503)), Ok(Some(true)));
/// ```
#[diagnostic::on_unimplemented(
    message = "cannot tell which failures of type `{Self}` are worth retrying",
    label = "`{Self}` does not implement `Classify`",
    note = "on a schedule, add `.when(|error| …)` to choose or `.any_error()` to retry them all; in `#[retry]` or `rerun!`, `when = …` or `any_error`",
    note = "or add `#[derive(Classify)]` to the error type; a `Backoff` also takes `&()`"
)]
pub trait Classify {
    /// The property with this name, spelt with hyphens: `"error-type"`, `"status-code"`, or one of
    /// your own. Only the properties that a predicate tests are asked for.
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let _ = name;
        None
    }

    /// How long the other side asked us to wait, as `Retry-After` does.
    fn retry_hint(&self) -> Option<Duration> {
        None
    }

    /// Whether another attempt must not be made, whatever the policy says.
    fn is_permanent(&self) -> bool {
        false
    }

    /// Whether the whole attempt is known to have had no effect, which makes it safe to repeat an
    /// operation that is not idempotent. A timeout does not show this.
    fn had_no_effect(&self) -> bool {
        false
    }
}

/// Implements [`Classify`] by passing every method on to `$target`.
macro_rules! forward_classify {
    ($([$($generics:tt)*] $ty:ty => |$this:ident| $target:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::Classify for $ty {
            fn property(&self, name: &str) -> Option<$crate::Value<'_>> {
                let $this = self;
                $target.property(name)
            }

            fn retry_hint(&self) -> Option<core::time::Duration> {
                let $this = self;
                $target.retry_hint()
            }

            fn is_permanent(&self) -> bool {
                let $this = self;
                $target.is_permanent()
            }

            fn had_no_effect(&self) -> bool {
                let $this = self;
                $target.had_no_effect()
            }
        }
    )*};
}
pub(crate) use forward_classify;

/// The `error-type` property, for failures that have no other.
pub(crate) fn error_type(name: &str, kind: &'static str) -> Option<Value<'static>> {
    (name == "error-type").then_some(Value::text(kind))
}

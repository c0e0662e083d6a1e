//! The immutable values: policies, predicates and named rules.

pub mod constant;
mod fault;
mod halt;
mod named;
mod policy;
mod predicate;
mod prop;
mod shared;
mod size;
mod value;

pub use fault::Fault;
pub use halt::Halt;
pub use named::NamedPolicy;
pub(crate) use policy::End;
pub use policy::{Combine, Modifier, Policy, PolicyNode};
pub use predicate::{Check, Comparison, Junction, Pattern, Predicate, PredicateNode, Test};
pub use prop::{Builtin, ERROR_TYPES, Prop, RETRYABLE_STATUSES};
pub use size::{MAX_DEPTH, MAX_NODES, MAX_TEXT};
pub use value::Value;

use std::time::Duration;

/// Waits are whole nanoseconds, as on a Golem host. The longest is about 584 years.
pub type Nanos = u64;

/// Converts a duration, saturating at the longest wait.
#[inline]
pub const fn nanos(duration: Duration) -> Nanos {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos() as u64)
}

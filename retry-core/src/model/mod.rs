//! The immutable values: policies, predicates and named rules.

mod builder;
#[cfg(feature = "runtime")]
mod call_name;
pub mod constant;
mod facts;
mod fault;
pub(crate) mod glob;
#[cfg(any(feature = "rules", feature = "manifest"))]
mod halt;
mod named;
mod node;
mod policy;
mod predicate;
mod prop;
mod properties;
mod shared;
mod size;
mod value;
mod wait_list;

#[cfg(feature = "runtime")]
pub(crate) use call_name::CallName;
pub use fault::Fault;
#[cfg(any(feature = "rules", feature = "manifest"))]
pub use halt::Halt;
pub use named::NamedPolicy;
pub use node::{Combine, Modifier, PolicyNode};
pub use policy::Policy;
pub(crate) use predicate::Matcher;
pub use predicate::{Check, Comparison, Junction, Pattern, Predicate, PredicateNode, Test};
pub use prop::{Builtin, ERROR_TYPES, Prop, RETRYABLE_STATUSES};
pub use properties::Properties;
#[cfg(feature = "runtime")]
pub(crate) use shared::Shared;
pub use size::{MAX_DEPTH, MAX_NODES, MAX_TEXT};
pub use value::Value;
pub use wait_list::WaitList;

use core::time::Duration;

/// Waits are whole nanoseconds, as on a Golem host. The longest is about 584 years.
pub type Nanos = u64;

/// Converts a duration, saturating at the longest wait.
#[inline]
pub const fn nanos(duration: Duration) -> Nanos {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos() as u64)
}

/// The wait number `index`, from 0, of `fibonacci(current, next)`.
#[cfg(any(feature = "runtime", feature = "parse"))]
pub(crate) fn fibonacci(mut current: Nanos, mut next: Nanos, index: u32) -> Nanos {
    // Any sequence but all zeros has saturated by its hundredth term.
    for _ in 0..index.min(100) {
        (current, next) = (next, current.saturating_add(next));
    }
    current
}

/// The wait number `index`, from 0, of `linear(first, step)`.
#[cfg(any(feature = "runtime", feature = "parse"))]
pub(crate) fn linear(first: Nanos, step: Nanos, index: u32) -> Nanos {
    first.saturating_add(step.saturating_mul(index.into()))
}

/// With the parser, `Debug` prints the text syntax.
#[cfg(not(feature = "parse"))]
macro_rules! debug_by {
    ($($value:ty: $part:ident,)*) => {$(
        impl core::fmt::Debug for $value {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.$part().fmt(f)
            }
        }
    )*};
}
#[cfg(not(feature = "parse"))]
debug_by!(Policy: node, Predicate: node, NamedPolicy: name,);

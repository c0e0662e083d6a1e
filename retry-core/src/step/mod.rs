//! Running the values: predicates against a failure, policies one failure at a time.
//! Nothing here does I/O or reads a clock.

#[cfg(any(feature = "runtime", feature = "parse"))]
#[cfg_attr(not(feature = "runtime"), allow(dead_code, reason = "`for_golem` uses a part"))]
pub(crate) mod cursor;
#[cfg_attr(not(feature = "runtime"), allow(dead_code, reason = "the checker uses a part"))]
mod evaluate;
#[cfg(feature = "runtime")]
pub(crate) mod sequence;

#[cfg(feature = "std")]
pub(crate) use evaluate::transient;
#[cfg(any(feature = "runtime", feature = "parse"))]
pub(crate) use evaluate::{Lookup, Truth};
#[cfg(feature = "runtime")]
pub use {
    evaluate::Mismatch,
    sequence::{Delays, Sequence},
};

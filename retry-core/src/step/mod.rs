//! Running the values: predicates against a failure, policies one failure at a time.
//! Nothing here does I/O or reads a clock.

pub(crate) mod cursor;
mod evaluate;
pub(crate) mod glob;
pub(crate) mod sequence;

use cursor::Cursor;
pub(crate) use cursor::fibonacci;
pub use evaluate::Mismatch;
pub(crate) use evaluate::{Lookup, Truth};
pub use sequence::{Delays, Sequence};

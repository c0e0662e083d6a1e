//! One call, in the pieces that the drivers and the attribute's loop put together:
//!
//! ```text
//! let mut call = site.start(…);
//! loop {
//!     let outcome = call.attempt(…).await;       // or call.run(|| …)
//!     if let Some(done) = settle(&mut call, outcome) { return done }
//!     call.wait().await;                         // or call.sleep()
//! }
//! ```
//!
//! A first attempt that succeeds runs only inlined code. After a failure, `decision.rs` gathers the
//! inputs of the pure decision and acts on its verdict. That part is cold and not generic.

mod attempt;
#[cfg(not(feature = "std"))]
mod bare;
mod call;
mod decision;
mod failure;
#[cfg(feature = "std")]
pub(crate) mod metering;
#[cfg(feature = "std")]
pub(crate) mod nesting;
mod plan;
mod wait;

#[cfg(feature = "std")]
pub use crate::budget::Budget;
pub use attempt::Expiry;
#[cfg(not(feature = "std"))]
pub use bare::{Budget, metering, nesting};
pub use call::Call;
pub(crate) use failure::Ending;
pub use failure::{Description, Failure, View};
pub use plan::{Follow, Options, Plan};

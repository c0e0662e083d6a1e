//! One call, in the pieces that the drivers and the attribute's loop put together:
//!
//! ```text
//! let mut call = Call::start(…);
//! loop {
//!     let outcome = call.attempt(…).await;       // or call.run(|| …)
//!     if let Some(done) = call.settle(…, outcome) { return done }
//!     call.wait().await;                         // or call.sleep()
//! }
//! ```
//!
//! A first attempt that succeeds runs only inlined code. After a failure, `decision.rs` gathers the
//! inputs of the pure decision and acts on its verdict. That part is cold and not generic.

mod attempt;
mod call;
mod decision;
mod failure;
mod plan;
mod progress;
mod wait;

pub use attempt::{Attempt, Expiry, TimedAttempt};
pub use call::Call;
pub(crate) use failure::Ending;
pub use failure::{Description, Failure, View};
pub use plan::{Options, Plan};
pub use wait::Wait;

//! The one retry loop, in pieces that schedules, operations, adapters and the attribute put together:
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
//! A first attempt that succeeds touches only `call.rs`, which is inlined. All that follows a failure
//! is in `decision.rs`, which is cold and not generic.

mod attempt;
mod call;
mod decision;
mod failure;
mod hint;
mod ledger;
mod plan;
mod progress;

pub use attempt::{Attempt, Expiry, TimedAttempt, Wait};
pub use call::Call;
pub use failure::{Failure, View};
pub(crate) use ledger::Ledger;
pub use plan::{Options, Plan, Site, Source};

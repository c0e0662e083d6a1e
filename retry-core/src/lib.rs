//! The values, syntax and runtime behind [`semantic-retry`](https://docs.rs/semantic-retry), which
//! re-exports all that is public here. Depend on that crate.
#![cfg_attr(docsrs, feature(doc_cfg))]

#[doc(hidden)]
pub mod check;
mod classify;
#[cfg(feature = "runtime")]
mod decide;
#[cfg(any(feature = "serde", feature = "manifest"))]
mod form;
#[cfg(feature = "manifest")]
#[doc(hidden)]
pub mod manifest;
#[doc(hidden)]
pub mod model;
#[cfg(feature = "runtime")]
#[doc(hidden)]
pub mod runtime;
mod step;
#[doc(hidden)]
pub mod syntax;

pub use check::{Finding, FindingKind};
#[cfg(feature = "http")]
pub use classify::StatusError;
pub use classify::{Classify, NotReady, Permanent, Properties, TimedOut};
#[cfg(feature = "sqlx")]
pub use classify::{LostCommit, TransactionError};
#[doc(hidden)]
pub use classify::{implied_error_type, registration};
pub use model::{Fault, NamedPolicy, Policy, Predicate, Prop, Value, constant};
pub use step::{Delays, Mismatch, Sequence};
pub use syntax::ParseError;

#[cfg(feature = "runtime")]
pub use runtime::singleflight::Singleflight;
#[cfg(feature = "runtime")]
pub use runtime::{
    Budget, Event, Operation, Reason, Registry, Schedule, Scope, Scoped, by_name, policies,
    policy_names, remove, resolve, schedule, set, testing, with, with_async,
};
#[cfg(feature = "runtime")]
pub use runtime::{
    adapter,
    hedge::{Hedge, HedgeStats},
    schedule::Hedged,
};

#[cfg(feature = "manifest")]
pub use manifest::LoadError;
#[cfg(all(feature = "manifest", feature = "runtime"))]
pub use runtime::registry::Source;
#[cfg(feature = "watch")]
pub use runtime::registry::Watch;

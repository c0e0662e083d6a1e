//! Retries with policies that the compiler checks, and rules that operators can change while the
//! program runs.
//!
//! ```
//! # #[cfg(feature = "macros")] mod example {
//! use semantic_retry::retry;
//! use std::{io, net::TcpStream};
//!
//! #[retry(policy = "exponential(100ms).only_when(transient).max_retries(4)", rerun)]
//! fn connect(address: &str) -> io::Result<TcpStream> {
//!     TcpStream::connect(address)
//! }
//! # }
//! ```
//!
//! New here? Read the [tutorial](manual::tutorial), then the [recipes](manual::recipes) and the rest of
//! the [`manual`].
//!
//! | To | Start at |
//! |---|---|
//! | run an expression again | [`rerun!`] |
//! | run a function again, or set the policy of the calls inside it | [`#[retry]`](macro@retry) |
//! | write a policy | [`retry_policy!`], or the builder on [`Policy`] |
//! | retry a closure, or wait in a loop of your own | [`Schedule`], [`Backoff`] |
//! | say which errors are worth retrying | [`Classify`](macro@Classify), [`Permanent`] |
//! | let rules decide, and change them at run time | [`Operation`], [`Registry`] |
//! | change the rules of many replicas at once | [a fleet](manual::fleet) |
//! | retry HTTP, gRPC or PostgreSQL calls | the modules `reqwest`, `tower`, `tonic` and `sqlx`, each behind its feature |
//! | retry the calls of another client | [`adapter`] |
//! | limit load, or cut latency | [`Budget`], [`Hedge`], [`Singleflight`] |
//! | test without waiting | [`testing::VirtualClock`] |
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(not(feature = "std"), no_std)]

#[macro_use]
mod page;

#[cfg(feature = "singleflight")]
pub use semantic_retry_core::Singleflight;
pub use semantic_retry_core::{
    Backoff, BoxedSchedule, Classify, Delays, Event, Fault, GaveUp, Mismatch, NamedPolicy,
    NotReady, Permanent, Policy, Predicate, Prop, Properties, Reason, Schedule, Sequence, TimedOut,
    Value, constant, register_classify, schedule,
};
#[cfg(feature = "std")]
pub use semantic_retry_core::{Budget, Scope, Scoped, testing};
#[cfg(feature = "parse")]
pub use semantic_retry_core::{Finding, FindingKind, ParseError};
#[cfg(feature = "hedge")]
pub use semantic_retry_core::{Hedge, HedgeStats, Hedged};
#[cfg(feature = "rules")]
pub use semantic_retry_core::{
    Operation, Registry, by_name, policies, policy_names, remove, resolve, set, with, with_async,
};
#[cfg(feature = "stop")]
pub use semantic_retry_core::{StopToken, Stopped};

#[cfg(feature = "watch")]
pub use semantic_retry_core::Watch;
#[cfg(feature = "serde")]
pub use semantic_retry_core::as_text;
#[cfg(feature = "manifest")]
pub use semantic_retry_core::{Change, LoadError, Source};
#[cfg(feature = "sites")]
pub use semantic_retry_core::{RetrySite, SiteKind};

/// Where time, waits and randomness come from, and which features a platform needs.
///
#[doc = page!(platforms)]
pub mod time {
    pub use semantic_retry_core::time::{AlreadyInstalled, Clock, Timer, install};
}
#[cfg(feature = "rules")]
#[doc = page!(adapters)]
pub mod adapter {
    pub use semantic_retry_core::adapter::{Attempt, Request, Retrier};
}
#[cfg(feature = "_adapter")]
mod shared;
/// Defined beside `Classify for sqlx::Error`, and public as part of the `sqlx` module.
#[cfg(feature = "sqlx")]
mod sqlx_errors {
    pub use semantic_retry_core::{LostCommit, TransactionError};
}
/// Likewise, for the `tonic` module.
#[cfg(feature = "tonic")]
mod tonic_errors {
    pub use semantic_retry_core::with_grpc_status;
}
#[cfg(feature = "reqwest")]
pub mod reqwest;
#[cfg(feature = "sqlx")]
pub mod sqlx;
#[cfg(feature = "tonic")]
pub mod tonic;
#[cfg(feature = "tower")]
pub mod tower;
#[cfg(any(feature = "reqwest", feature = "tower"))]
pub use {
    semantic_retry_core::StatusError,
    shared::http::{Attempts, Idempotent, NextAttempt, ResponseView},
};

#[cfg(feature = "golem")]
pub mod golem;
#[cfg(feature = "macros")]
mod macros;
#[cfg(any(doc, doctest))]
pub mod manual;
#[cfg(feature = "macros")]
pub use macros::*;

/// What the macros' output calls. It can change in any release.
#[doc(hidden)]
pub mod __private {
    pub use semantic_retry_core::expansion::*;
    #[cfg(feature = "golem")]
    pub use semantic_retry_core::golem::fit;
    #[cfg(all(feature = "macros", feature = "manifest"))]
    pub use semantic_retry_macros::include_rules;
    #[cfg(feature = "macros")]
    pub use semantic_retry_macros::{rerun, retry_policy};
}

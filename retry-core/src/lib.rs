//! The values, syntax and runtime behind [`semantic-retry`](https://docs.rs/semantic-retry), which
//! re-exports what programs use. Depend on that crate.
//!
//! The modules `model`, `syntax`, `check`, `for_golem` and `manifest` are the policy language, for
//! the macros and the `retry-policy` command, and `fleet` is that command's database. They change with each release.
//!
//! The modules are layers, listed here from the bottom up. Each names only those before it.
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(not(any(feature = "std", feature = "parse")), no_std)]

extern crate alloc;

#[cfg(feature = "std")]
mod lock;

pub mod model;

mod step;

#[cfg(feature = "parse")]
pub mod syntax;

#[cfg(feature = "parse")]
pub mod check;

#[cfg(feature = "parse")]
#[cfg_attr(
    not(any(feature = "serde", feature = "manifest")),
    allow(dead_code, unused_imports, reason = "only `for_golem` is used")
)]
mod form;

#[cfg(feature = "manifest")]
pub mod manifest;

#[cfg(feature = "runtime")]
mod classify;

#[cfg(feature = "runtime")]
mod decide;

#[cfg(feature = "runtime")]
pub mod time;

#[cfg(feature = "std")]
mod scope;

#[cfg(feature = "std")]
mod budget;

#[cfg(feature = "rules")]
mod rules;

#[cfg(feature = "runtime")]
mod event;

#[cfg(feature = "runtime")]
mod engine;

#[cfg(feature = "stop")]
mod stop;

#[cfg(feature = "runtime")]
mod drive;

#[cfg(feature = "hedge")]
mod hedge;

#[cfg(feature = "runtime")]
pub mod schedule;

#[cfg(feature = "rules")]
mod operation;

#[cfg(feature = "singleflight")]
mod singleflight;

#[cfg(feature = "std")]
pub mod testing;

#[cfg(feature = "runtime")]
#[doc(hidden)]
pub mod expansion;

#[cfg(feature = "rules")]
pub mod adapter;

#[cfg(feature = "golem")]
pub mod golem;

#[cfg(feature = "fleet")]
pub mod fleet;

#[cfg(feature = "http")]
pub use classify::StatusError;
#[cfg(feature = "tonic")]
pub use classify::with_grpc_status;
#[cfg(feature = "sqlx")]
pub use classify::{LostCommit, TransactionError};
#[cfg(feature = "serde")]
pub use form::as_text;
#[cfg(feature = "parse")]
pub use form::for_golem;
#[cfg(feature = "manifest")]
pub use manifest::LoadError;
pub use model::{Fault, NamedPolicy, Policy, Predicate, Prop, Properties, Value, constant};
#[cfg(feature = "watch")]
pub use rules::Watch;
#[cfg(feature = "sites")]
pub use rules::sites::{RetrySite, SiteKind};
#[cfg(all(feature = "manifest", feature = "rules"))]
pub use rules::{Change, Source, trace};
#[cfg(feature = "singleflight")]
pub use singleflight::Singleflight;
#[cfg(feature = "stop")]
pub use stop::{StopToken, Stopped};
#[cfg(feature = "std")]
pub use {
    budget::Budget,
    scope::{Scope, Scoped},
};
#[cfg(feature = "parse")]
pub use {
    check::Finding,
    syntax::{FindingKind, ParseError},
};
#[cfg(feature = "runtime")]
pub use {
    classify::{Classify, NotReady, Permanent, TimedOut},
    decide::Reason,
    drive::GaveUp,
    event::Event,
    schedule::{Backoff, BoxedSchedule, Schedule},
    step::{Delays, Mismatch, Sequence},
};
#[cfg(feature = "hedge")]
pub use {
    hedge::{Hedge, HedgeStats},
    schedule::Hedged,
};
#[cfg(feature = "rules")]
pub use {
    operation::Operation,
    rules::{Registry, by_name, policies, policy_names, remove, resolve, set},
    scope::{with, with_async},
};

//! What surrounds the running code: enclosing retry layers, scoped rules and a registry.
//!
//! The record is thread-local, because a task-local belongs to one executor and to a whole task. A
//! future that sets the thread's record around each poll works on any executor, and keeps it private
//! even inside a `join!`. Nested layers leave notes there for the layers around them, which is how
//! their retries add up.
#![cfg_attr(
    not(all(feature = "rules", feature = "singleflight")),
    allow(dead_code, unused_imports, reason = "the record has one shape for all features")
)]

pub(crate) mod advice;
mod attach;
pub(crate) mod frame;
pub(crate) mod hosted;
pub(crate) mod layers;
pub(crate) mod ledger;
#[cfg(feature = "rules")]
mod overridden;
mod override_kinds;
mod overrides;

pub use attach::{Scope, Scoped, with, with_async};
#[cfg(feature = "rules")]
pub use overridden::Overridden;
pub use override_kinds::{ComputedOverride, ConstantOverride, OverrideSite};
pub use overrides::Override;

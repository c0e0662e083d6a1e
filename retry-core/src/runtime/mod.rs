//! Everything that waits, or knows what else is running.

pub mod adapter;
mod advice;
mod budget;
pub mod context;
pub mod drive;
pub mod engine;
mod event;
pub mod expansion;
#[cfg(feature = "golem")]
pub mod golem;
pub mod hedge;
mod operation;
pub mod registry;
pub mod schedule;
pub mod singleflight;
mod target;
#[cfg(any(feature = "metrics", feature = "tracing"))]
mod telemetry;
pub mod testing;
pub mod time;

pub use crate::decide::Reason;
pub use advice::note_managed_operation;
pub use budget::Budget;
pub use context::{Scope, Scoped, with, with_async};
pub use event::Event;
pub use operation::Operation;
pub use registry::{Registry, by_name, policies, policy_names, remove, resolve, set};
pub use schedule::Schedule;
pub use target::host_and_port;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No update under our locks can be left half done by a panic, so poisoning is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

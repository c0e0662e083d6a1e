//! Private code that two or more of our adapters use.
//!
//! Like the adapters themselves, it uses only this crate's public names, so it can do nothing that
//! an adapter in another crate could not.

#[cfg(feature = "_http")]
pub mod http;
mod options;
#[cfg(feature = "tower")]
pub mod service;
mod witnessed;

pub(crate) use options::*;
pub(crate) use witnessed::Witnessed;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Ignores poisoning, because these locks are also taken in `Drop`, where a panic could abort.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

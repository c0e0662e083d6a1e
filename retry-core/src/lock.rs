//! Taking a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No update under our locks can be left half done by a panic, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Every write to a budget. The loom test compiles this file with loom's `AtomicU64` for its parent's.

use super::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Tokens are counted in millionths.
pub(super) const TOKEN: u64 = 1_000_000;

/// A full budget is only read, so healthy traffic does not contend for it.
#[inline]
pub(super) fn earn(balance: &AtomicU64, income: u64, capacity: u64) {
    let _ = balance.fetch_update(Relaxed, Relaxed, |balance| {
        (balance < capacity).then(|| balance.saturating_add(income).min(capacity))
    });
}

/// Checks for a token and takes it in one step.
pub(super) fn try_spend(balance: &AtomicU64) -> bool {
    balance.fetch_update(Relaxed, Relaxed, |balance| balance.checked_sub(TOKEN)).is_ok()
}

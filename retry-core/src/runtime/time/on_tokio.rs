//! Timers of the Tokio runtime that the caller is in, if that has any.

use super::BoxedTimer;
use std::{cell::Cell, panic::catch_unwind, time::Instant};
use tokio::runtime::{Handle, Id};

thread_local! {
    static WITHOUT_TIMERS: Cell<Option<Id>> = const { Cell::new(None) };
}

/// A timer that ends at `end`, on Tokio's clock.
///
/// A runtime that was built without `enable_time` says so only by a panic. So the panic is caught,
/// once on each thread, and a build that cannot catch one does not take the risk.
pub(super) fn timer(end: Instant) -> Option<BoxedTimer> {
    let runtime = Some(Handle::try_current().ok()?.id());
    if cfg!(panic = "abort") || WITHOUT_TIMERS.get() == runtime {
        return None;
    }
    let timer = catch_unwind(|| Box::pin(tokio::time::sleep_until(end.into())) as BoxedTimer);
    timer.inspect_err(|_| WITHOUT_TIMERS.set(runtime)).ok()
}

//! The retry layers in the thread's record: how one enters, and what those inside it can reach.

use super::frame::{HOT, with_cold};
use crate::runtime::{
    engine::{Call, Ledger},
    time::Moment,
};
use std::{mem, sync::Arc};

/// A call that is running an attempt. It lends its ledger to the thread, or takes home the one that
/// a layer inside it began.
pub(crate) struct Layer<'a> {
    call: &'a mut Call,
    outer_depth: u32,
}

impl<'a> Layer<'a> {
    #[inline]
    pub fn enter(call: &'a mut Call) -> Self {
        if call.has_progress() {
            lend_ledger(call);
        }
        Self { call, outer_depth: HOT.with(|hot| hot.depth.replace(hot.depth.get() + 1)) }
    }

    /// `drop` for the path without a panic, which alone is worth inlining.
    #[inline]
    pub fn leave(self) {
        let this = &mut *mem::ManuallyDrop::new(self);
        step_out(this.call, this.outer_depth);
    }
}

impl Drop for Layer<'_> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn unwind(call: &mut Call, outer_depth: u32) {
            step_out(call, outer_depth);
        }
        unwind(self.call, self.outer_depth);
    }
}

#[inline]
fn step_out(call: &mut Call, outer_depth: u32) {
    HOT.with(|hot| hot.depth.set(outer_depth));
    if HOT.with(|hot| hot.ledgers.get()) > outer_depth {
        take_ledger(call);
    }
}

#[cold]
fn lend_ledger(call: &mut Call) {
    with_cold(|cold| {
        cold.ledgers.resize(depth(), None);
        cold.ledgers.push(Some(Arc::clone(call.ledger())));
    });
}

#[cold]
fn take_ledger(call: &mut Call) {
    if let Some(Some(ledger)) = with_cold(|cold| cold.ledgers.pop()) {
        call.adopt(ledger);
    }
}

/// Tells the layers inside of a deadline.
pub(crate) struct Deadline(Moment);

impl Deadline {
    #[inline]
    pub fn set(deadline: Moment) -> Option<Self> {
        let tighten =
            || Self(HOT.with(|hot| hot.deadline.replace(hot.deadline.get().min(deadline))));
        (deadline != Moment::NEVER).then(tighten)
    }

    /// Hides every enclosing deadline.
    #[inline]
    pub fn lift() -> Self {
        Self(HOT.with(|hot| hot.deadline.replace(Moment::NEVER)))
    }
}

impl Drop for Deadline {
    #[inline]
    fn drop(&mut self) {
        HOT.with(|hot| hot.deadline.set(self.0));
    }
}

/// The earliest deadline of an enclosing layer.
pub(crate) fn deadline() -> Moment {
    HOT.with(|hot| hot.deadline.get())
}

/// The number of enclosing layers.
pub(crate) fn depth() -> usize {
    HOT.with(|hot| hot.depth.get()) as usize
}

/// Whether an enclosing layer may have a note that a success should clear.
#[inline]
pub(crate) fn any_ledger() -> bool {
    HOT.with(|hot| hot.ledgers.get()) != 0
}

/// The outermost layer's ledger, if it has one yet.
pub(crate) fn outermost_ledger() -> Option<Arc<Ledger>> {
    any_ledger().then(|| with_cold(|cold| cold.ledgers.first().cloned()?))?
}

/// The ledger of each enclosing layer, outermost first. Those that have none get one.
pub(crate) fn ledgers() -> Vec<Arc<Ledger>> {
    if depth() == 0 {
        return Vec::new();
    }
    with_cold(|cold| {
        cold.ledgers.resize(depth(), None);
        cold.ledgers.iter_mut().map(|ledger| Arc::clone(ledger.get_or_insert_default())).collect()
    })
}

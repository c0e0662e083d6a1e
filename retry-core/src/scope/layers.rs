//! The retry layers around the running code, and how a call inside them reaches their ledgers.
//!
//! Most calls succeed, so a layer only counts itself on the thread. The first inner call that has
//! something to tell makes the layer's ledger, and the layer keeps it from then on.

use super::{
    frame::{HOT, with_cold},
    ledger::Ledger,
};
use crate::{model::CallName, time::Moment};
use std::{mem, sync::Arc};

/// A call that keeps its ledger between attempts, and between polls.
pub(crate) trait LedgerOwner {
    fn ledger(&self) -> Option<&Arc<Ledger>>;
    fn keep_ledger(&mut self, ledger: Arc<Ledger>);
}

/// Guard held while an attempt runs. It shares the call's ledger with the calls inside, and keeps
/// any ledger that they make for it.
pub(crate) struct Layer<'a, O: LedgerOwner> {
    owner: &'a mut O,
    outer_depth: u32,
}

impl<'a, O: LedgerOwner> Layer<'a, O> {
    #[inline]
    pub fn enter(owner: &'a mut O) -> Self {
        if let Some(ledger) = owner.ledger() {
            share(ledger);
        }
        Self { owner, outer_depth: HOT.with(|hot| hot.depth.replace(hot.depth.get() + 1)) }
    }

    /// `drop` for the path without a panic, which alone is worth inlining.
    #[inline]
    pub fn leave(self) {
        let this = &mut *mem::ManuallyDrop::new(self);
        step_out(this.owner, this.outer_depth);
    }
}

impl<O: LedgerOwner> Drop for Layer<'_, O> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn unwind(owner: &mut impl LedgerOwner, outer_depth: u32) {
            step_out(owner, outer_depth);
        }
        unwind(self.owner, self.outer_depth);
    }
}

#[inline]
fn step_out(owner: &mut impl LedgerOwner, outer_depth: u32) {
    HOT.with(|hot| hot.depth.set(outer_depth));
    if HOT.with(|hot| hot.ledgers.get()) > outer_depth {
        take_back(owner);
    }
}

#[cold]
fn share(ledger: &Arc<Ledger>) {
    with_cold(|cold| {
        cold.ledgers.resize(depth(), None);
        cold.ledgers.push(Some(Arc::clone(ledger)));
    });
}

#[cold]
fn take_back(owner: &mut impl LedgerOwner) {
    if let Some(Some(ledger)) = with_cold(|cold| cold.ledgers.pop()) {
        owner.keep_ledger(ledger);
    }
}

/// Guard that tells the calls inside an attempt of its deadline.
pub(crate) struct Deadline(Moment);

impl Deadline {
    #[inline]
    pub fn set(deadline: Moment) -> Option<Self> {
        let tighten =
            || Self(HOT.with(|hot| hot.deadline.replace(hot.deadline.get().min(deadline))));
        (deadline != Moment::NEVER).then(tighten)
    }
}

impl Drop for Deadline {
    #[inline]
    fn drop(&mut self) {
        HOT.with(|hot| hot.deadline.set(self.0));
    }
}

/// The earliest deadline of an enclosing layer. Those of another task are in their ledgers.
#[inline]
pub(crate) fn deadline() -> Moment {
    let on_this_thread = HOT.with(|hot| hot.deadline.get());
    if !any_ledger() {
        return on_this_thread;
    }
    ledgers().iter().map(|ledger| ledger.deadline()).fold(on_this_thread, Moment::min)
}

/// The number of enclosing layers.
#[inline]
pub(crate) fn depth() -> usize {
    HOT.with(|hot| hot.depth.get()) as usize
}

/// Whether an enclosing layer has a ledger yet.
#[inline]
pub(crate) fn any_ledger() -> bool {
    HOT.with(|hot| hot.ledgers.get()) != 0
}

/// The ledger of each enclosing layer, outermost first. Those that have none get one.
pub(crate) fn ledgers() -> Vec<Arc<Ledger>> {
    with_cold(|cold| {
        cold.ledgers.resize(depth(), None);
        cold.ledgers.iter_mut().map(|ledger| Arc::clone(ledger.get_or_insert_default())).collect()
    })
}

/// Gives the calls of this name their retries back, in each enclosing layer.
#[cold]
pub(crate) fn report_success(name: &dyn Fn() -> CallName) {
    if with_cold(|cold| cold.ledgers.iter().flatten().any(|ledger| ledger.lists_calls())) {
        let name = name();
        with_cold(|cold| cold.ledgers.iter().flatten().for_each(|ledger| ledger.succeeded(&name)));
    }
}

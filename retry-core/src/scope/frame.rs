//! The thread's record of what surrounds the running code.
//!
//! Blocking code adds to it for the length of a call, and a future around each poll. So a scope
//! follows its future across threads, is invisible to tasks polled beside it, and ends on return,
//! panic or cancellation.
//!
//! It has two halves. The hot one is a few plain cells, which is all that a retry layer or a
//! constant override touches until something fails. The cold one holds what has to be owned.

use super::{ComputedOverride, ConstantOverride, Override, advice::RerunAdvice, ledger::Ledger};
use crate::{
    NamedPolicy,
    time::{self, Moment},
};
use std::{
    any::Any,
    cell::{Cell, RefCell},
    mem,
    sync::Arc,
};

/// One thing that surrounds the running code.
#[derive(Clone)]
pub(crate) enum Surrounding {
    Constant(ConstantOverride),
    Computed(ComputedOverride),
    Rule(NamedPolicy),
    /// Untyped, since the registry is a layer above this one.
    Registry(Arc<dyn Any + Send + Sync>),
}

impl Surrounding {
    /// The annotated function and its rule, if this is an override. Building the rule may run code
    /// of the user's.
    pub fn as_override(&self) -> Option<(&'static str, NamedPolicy)> {
        match self {
            Self::Constant(site) => Some((site.function(), site.rule())),
            Self::Computed(site) => Some((site.function(), site.rule())),
            Self::Rule(_) | Self::Registry(_) => None,
        }
    }
}

pub(super) struct Hot {
    /// The number of enclosing retry layers.
    pub depth: Cell<u32>,
    /// The length of `Cold::ledgers`.
    pub ledgers: Cell<u32>,
    /// The earliest deadline of an enclosing layer.
    pub deadline: Cell<Moment>,
    /// The innermost entry, while that is a constant override.
    innermost: Cell<Option<ConstantOverride>>,
    /// Whether `Cold::entries` has any.
    has_entries: Cell<bool>,
}

#[derive(Clone, Default)]
pub(super) struct Cold {
    /// Outermost first.
    entries: Vec<Surrounding>,
    /// The ledgers of the enclosing layers, outermost first. A layer has one only once it is needed.
    pub ledgers: Vec<Option<Arc<Ledger>>>,
}

thread_local! {
    pub(super) static HOT: Hot = const {
        Hot {
            depth: Cell::new(0),
            ledgers: Cell::new(0),
            deadline: Cell::new(Moment::NEVER),
            innermost: Cell::new(None),
            has_entries: Cell::new(false),
        }
    };
    static COLD: RefCell<Cold> = const { RefCell::new(Cold { entries: Vec::new(), ledgers: Vec::new() }) };
}

/// `act` must run no code of the user's, and drop nothing that could. While the thread shuts down,
/// the cold half may be gone, and then holds nothing.
pub(super) fn with_cold<R: Default>(act: impl FnOnce(&mut Cold) -> R) -> R {
    let act_and_note_lengths = |cold: &RefCell<Cold>| {
        let cold = &mut *cold.borrow_mut();
        let output = act(cold);
        HOT.with(|hot| {
            hot.ledgers.set(cold.ledgers.len() as u32);
            hot.has_entries.set(!cold.entries.is_empty());
        });
        output
    };
    COLD.try_with(act_and_note_lengths).unwrap_or_default()
}

#[cold]
fn push(entry: Surrounding) {
    with_cold(|cold| cold.entries.push(entry));
}

#[cold]
fn pop() {
    drop(with_cold(|cold| cold.entries.pop()));
}

/// Keeps a constant override, or none, as the innermost entry. The one before it moves to the cold
/// half.
#[derive(Debug)]
pub struct Innermost(Option<ConstantOverride>);

impl Innermost {
    #[inline]
    pub(super) fn set(site: Option<ConstantOverride>) -> Self {
        #[cold]
        fn push_override(site: ConstantOverride) {
            push(Surrounding::Constant(site));
        }
        let outer = HOT.with(|hot| hot.innermost.replace(site));
        if let Some(outer) = outer {
            push_override(outer);
        }
        Self(outer)
    }
}

impl Drop for Innermost {
    #[inline]
    fn drop(&mut self) {
        HOT.with(|hot| hot.innermost.set(self.0));
        if self.0.is_some() {
            pop();
        }
    }
}

/// Keeps any entry as the innermost, in the cold half.
#[derive(Debug)]
pub struct Pushed {
    _outer_override: Innermost,
}

impl Pushed {
    pub(super) fn new(entry: Surrounding) -> Self {
        let _outer_override = Innermost::set(None);
        push(entry);
        Self { _outer_override }
    }
}

impl Drop for Pushed {
    fn drop(&mut self) {
        pop();
    }
}

/// Runs `code` with `entry` as the innermost.
pub(crate) fn enter<R>(entry: Surrounding, code: impl FnOnce() -> R) -> R {
    let _pushed = Pushed::new(entry);
    code()
}

/// The scoped rules and overrides, innermost first.
pub(crate) fn rules() -> Vec<Surrounding> {
    let mut rules = Vec::from_iter(HOT.with(|hot| hot.innermost.get()).map(Surrounding::Constant));
    if HOT.with(|hot| hot.has_entries.get()) {
        let is_rule = |entry: &&Surrounding| !matches!(entry, Surrounding::Registry(_));
        with_cold(|cold| rules.extend(cold.entries.iter().rev().filter(is_rule).cloned()));
    }
    rules
}

/// The rules of the enclosing overrides, innermost first.
pub(crate) fn overrides() -> Vec<NamedPolicy> {
    rules().iter().filter_map(Surrounding::as_override).map(|(_, rule)| rule).collect()
}

/// Visits the advice of each enclosing override, without allocating. `visit` must run no code of
/// the user's.
#[inline]
pub(crate) fn for_each_override(mut visit: impl FnMut(&RerunAdvice)) {
    if let Some(site) = HOT.with(|hot| hot.innermost.get()) {
        visit(site.advice());
    }
    innermost(|entry| {
        match entry {
            Surrounding::Constant(site) => visit(site.advice()),
            Surrounding::Computed(site) => visit(site.advice()),
            Surrounding::Rule(_) | Surrounding::Registry(_) => {}
        }
        None::<()>
    });
}

#[inline]
fn innermost<T>(pick: impl FnMut(&Surrounding) -> Option<T>) -> Option<T> {
    let has_entries = HOT.with(|hot| hot.has_entries.get());
    has_entries.then(|| with_cold(|cold| cold.entries.iter().rev().find_map(pick)))?
}

/// The innermost registry that has been entered.
#[inline]
pub(crate) fn registry() -> Option<Arc<dyn Any + Send + Sync>> {
    innermost(|entry| if let Surrounding::Registry(it) = entry { Some(it.clone()) } else { None })
}

/// The whole record, apart from any thread.
#[derive(Clone)]
pub(super) struct Record {
    depth: u32,
    deadline: Moment,
    innermost: Option<ConstantOverride>,
    cold: Cold,
    clock: time::EnteredClock,
}

impl Record {
    pub fn current() -> Self {
        // Made now, so that the copy shares them with the layers that they belong to.
        let ledgers = super::layers::ledgers();
        // There the deadline lasts only as long as its call, which the copy may outlive.
        if let Some(innermost) = ledgers.last() {
            innermost.tighten_deadline(HOT.with(|hot| hot.deadline.get()));
        }
        let cold = with_cold(|cold| cold.clone());
        HOT.with(|hot| Self {
            depth: hot.depth.get(),
            deadline: Moment::NEVER,
            innermost: hot.innermost.get(),
            cold,
            clock: time::entered(),
        })
    }

    /// A record with only the thread's registries and clocks.
    pub fn detached() -> Self {
        let is_kept = |entry: &&Surrounding| matches!(entry, Surrounding::Registry(_));
        let entries = with_cold(|cold| cold.entries.iter().filter(is_kept).cloned().collect());
        let cold = Cold { entries, ..Cold::default() };
        Self { depth: 0, deadline: Moment::NEVER, innermost: None, cold, clock: time::entered() }
    }

    /// Runs `code` with this in place of the thread's record.
    pub fn enter<R>(&mut self, code: impl FnOnce() -> R) -> R {
        struct Swapped<'a>(&'a mut Record);
        impl Drop for Swapped<'_> {
            fn drop(&mut self) {
                self.0.swap();
            }
        }
        self.swap();
        let swapped = Swapped(self);
        time::enter(swapped.0.clock.clone(), code)
    }

    fn swap(&mut self) {
        HOT.with(|hot| {
            self.depth = hot.depth.replace(self.depth);
            self.deadline = hot.deadline.replace(self.deadline);
            self.innermost = hot.innermost.replace(self.innermost);
        });
        with_cold(|cold| mem::swap(cold, &mut self.cold));
    }
}

//! A list of frames on the stack, whose head is in a thread-local.
//!
//! Blocking code pushes a frame for the length of a call, and a future pushes it around each poll.
//! So a frame follows its future across threads, is invisible to tasks polled beside it, and ends on
//! return, panic or cancellation, all without an allocation.

use super::{Override, Scope};
use crate::{
    NamedPolicy,
    runtime::{Registry, engine::Call, testing::VirtualClock},
};
use std::{cell::Cell, iter};

/// What one frame adds to its parent.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Layer(&'a Call),
    Override(&'static Override),
    Rule(&'a NamedPolicy),
    Registry(&'a Registry),
    Clock(&'a VirtualClock),
    /// Frames captured elsewhere, which stand in for all below.
    Captured(&'a Scope),
    Root,
}

struct Frame<'a> {
    entry: Entry<'a>,
    parent: Option<&'a Frame<'a>>,
}

/// The bottom of every list, so that there is always a parent and `enter` needs no branch.
static ROOT: Frame<'static> = Frame { entry: Entry::Root, parent: None };

scoped_tls_hkt::scoped_thread_local!(#[allow(dead_code)] static HEAD_KEY: for<'a> &'a Frame<'a>);

thread_local!(static SLOT: Cell<Option<&'static Frame<'static>>> = const { Cell::new(Some(&ROOT)) });

/// The macro's own key is a `static`, which other crates can only reach through an indirect call.
/// As a constant it inlines to one load, which the cost of a first attempt depends on.
const HEAD: &HEAD_KEY<'static> = &HEAD_KEY { inner: &SLOT };

/// Runs `code` with `entry` as the innermost frame.
#[inline(always)]
pub(crate) fn enter<R>(entry: Entry<'_>, code: impl FnOnce() -> R) -> R {
    HEAD.with(|parent| HEAD.set(&Frame { entry, parent: Some(parent) }, code))
}

#[inline(always)]
pub(crate) fn is_empty() -> bool {
    HEAD.with(|head| head.parent.is_none())
}

/// Lends the entries to `read`, innermost first.
pub(crate) fn with_entries<R>(
    read: impl for<'a> FnOnce(&mut dyn Iterator<Item = Entry<'a>>) -> R,
) -> R {
    HEAD.with(|head| {
        let (mut next, mut captured) = (Some(head), [].iter());
        read(&mut iter::from_fn(|| {
            if let Some(frame) = next {
                let Entry::Captured(scope) = frame.entry else {
                    next = frame.parent;
                    return Some(frame.entry);
                };
                (next, captured) = (None, scope.entries().iter());
            }
            captured.next().map(super::Owned::entry)
        }))
    })
}

/// Lends the innermost virtual clock to `read`, if there is one.
#[inline]
pub(crate) fn with_virtual_clock<R>(read: impl FnOnce(&VirtualClock) -> R) -> Option<R> {
    if is_empty() {
        return None;
    }
    with_entries(|mut entries| {
        let clock = Iterator::find_map(&mut entries, |entry| match entry {
            Entry::Clock(clock) => Some(clock),
            _ => None,
        });
        clock.map(read)
    })
}

/// Lends the enclosing retry layers to `read`, innermost first.
pub(crate) fn with_layers<R>(
    read: impl for<'a> FnOnce(&mut dyn Iterator<Item = &'a Call>) -> R,
) -> R {
    with_entries(|entries| {
        read(&mut entries.filter_map(|entry| match entry {
            Entry::Layer(call) => Some(call),
            _ => None,
        }))
    })
}

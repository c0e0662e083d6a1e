//! The list of `waits([…])`.

use super::{Nanos, nanos};
use alloc::{sync::Arc, vec::Vec};
use core::time::Duration;

/// It holds durations as they were given, since a constant cannot convert a list, and hands out
/// waits.
#[derive(Clone, Debug)]
pub enum WaitList {
    /// Built at compile time.
    Static(&'static [Duration]),
    /// Built at run time, with the length that a constant cannot read through the `Arc`.
    Counted(Arc<[Duration]>, usize),
}

impl WaitList {
    pub(super) fn new(waits: Vec<Duration>) -> Self {
        let count = waits.len();
        Self::Counted(waits.into(), count)
    }

    pub(crate) const fn count(&self) -> usize {
        match self {
            Self::Static(waits) => waits.len(),
            Self::Counted(_, count) => *count,
        }
    }

    /// The wait number `index`, from 0.
    pub fn get(&self, index: usize) -> Option<Nanos> {
        let waits: &[Duration] = match self {
            Self::Static(waits) => waits,
            Self::Counted(waits, _) => waits,
        };
        waits.get(index).copied().map(nanos)
    }

    /// The waits in turn.
    pub fn iter(&self) -> impl Iterator<Item = Nanos> {
        (0..).map_while(|index| self.get(index))
    }
}

impl PartialEq for WaitList {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

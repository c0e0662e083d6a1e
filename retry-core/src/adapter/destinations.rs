//! A value for each destination, in bounded memory.

use crate::lock::lock;
use arc_swap::ArcSwap;
use std::{
    cmp::Reverse,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

const MAX_DESTINATIONS: usize = 1024;

type Listed<T> = (Arc<str>, Arc<T>);

/// Every call reads it and few add to it, so readers write to no shared memory and a writer copies.
pub(super) struct Destinations<T> {
    /// Sorted by name.
    entries: ArcSwap<Vec<Listed<T>>>,
    has_entries: AtomicBool,
    writer: Mutex<()>,
}

impl<T> Destinations<T> {
    pub fn new() -> Self {
        Self { entries: ArcSwap::default(), has_entries: false.into(), writer: Mutex::new(()) }
    }

    /// Lends `read` the destination's value, if it has one.
    #[inline]
    pub fn with<'a, R>(
        &self,
        name: impl FnOnce() -> &'a str,
        read: impl FnOnce(&Arc<T>) -> R,
    ) -> Option<R> {
        if !self.has_entries.load(Relaxed) {
            return None;
        }
        let entries = self.entries.load();
        position(&entries, name()).ok().map(|at| read(&entries[at].1))
    }

    #[cfg(feature = "hedge")]
    pub fn all(&self) -> impl Iterator<Item = Listed<T>> + use<T> {
        Vec::clone(&self.entries.load()).into_iter()
    }

    /// The destination's value. A full table first forgets the half that has the least `worth`.
    pub fn get_or_add(&self, name: &str, new: impl FnOnce() -> T, worth: fn(&T) -> u64) -> Arc<T> {
        if let Some(value) = self.with(|| name, Arc::clone) {
            return value;
        }
        let _writing = lock(&self.writer);
        let mut entries = Vec::clone(&self.entries.load());
        if let Ok(at) = position(&entries, name) {
            return entries.swap_remove(at).1;
        }
        if entries.len() == MAX_DESTINATIONS {
            entries.sort_by_cached_key(|(_, value)| Reverse(worth(value)));
            entries.truncate(MAX_DESTINATIONS / 2);
            entries.sort_by(|a, b| a.0.cmp(&b.0));
        }
        let value = Arc::new(new());
        let (Ok(at) | Err(at)) = position(&entries, name);
        entries.insert(at, (name.into(), Arc::clone(&value)));
        self.entries.store(entries.into());
        self.has_entries.store(true, Relaxed);
        value
    }
}

fn position<T>(entries: &[Listed<T>], name: &str) -> Result<usize, usize> {
    entries.binary_search_by(|(known, _)| (**known).cmp(name))
}

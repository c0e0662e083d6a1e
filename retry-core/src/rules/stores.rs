//! The halts of every store that a registry has read.
//!
//! Rules are replaced by each `load`. Halts are not: only its expiry, or an edit of the store that
//! holds it, lifts a halt.

use super::change::Given;
use crate::{
    manifest::{LoadError, MAX_RULES, RuleFile},
    model::Halt,
};
use std::{
    collections::{BTreeMap, HashSet},
    fs, mem,
    path::{self, Path, PathBuf},
};

const MAX_HALTED_STORES: usize = 256;

#[derive(Default)]
pub(super) struct Stores {
    /// The halts in force, by the store's path and the environment. No list is empty.
    ///
    /// Symlinks in a path stay unresolved, since a deployment may point them at a new file.
    halts: BTreeMap<(PathBuf, String), Vec<Halt>>,
    pub given: Given,
}

/// Whether the text that was read is surely all of the store.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Whole,
    /// It was being written meanwhile.
    #[cfg(feature = "watch")]
    Unsettled,
}

impl Stores {
    pub fn halts(&self) -> Vec<Halt> {
        self.halts.values().flatten().cloned().collect()
    }

    /// Takes the halts of `environment` from `store`, and those of any other environment that was
    /// loaded from it before.
    pub fn update(
        &mut self,
        store: &RuleFile,
        environment: &str,
        reading: Reading,
    ) -> Result<(), LoadError> {
        let path = path::absolute(&store.path).unwrap_or_else(|_| store.path.clone());
        self.update_at((path, environment.to_owned()), store, reading)
    }

    /// [`update`](Self::update) for a store that is no file, and whose path is only a name.
    pub fn update_applied(&mut self, store: &RuleFile, environment: &str) -> Result<(), LoadError> {
        self.update_at((store.path.clone(), environment.to_owned()), store, Reading::Whole)
    }

    fn update_at(
        &mut self,
        key: (PathBuf, String),
        store: &RuleFile,
        reading: Reading,
    ) -> Result<(), LoadError> {
        self.halts.entry(key.clone()).or_default();
        for ((path, environment), held) in &mut self.halts {
            if is_same_file(path, &key.0) {
                let read = store.environments.get(environment).map_or(&[][..], |it| &it.halts);
                // A halt that is not there may only be out of sight.
                let may_lift = reading == Reading::Whole
                    && !store.is_blank
                    && !store.has_faulty_halts(environment);
                *held = if may_lift { read.to_vec() } else { union(read, mem::take(held)) };
            }
            held.retain(|halt| !halt.has_lapsed());
        }
        self.halts.retain(|_, held| !held.is_empty());
        if self.halts.len() > MAX_HALTED_STORES {
            self.halts.remove(&key);
            let message = "past the limit of 256 stores with halts in one registry";
            return Err(LoadError::new(&store.path, message, "keep a store at one path"));
        }
        Ok(())
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}

/// Each halt once, with room for two full stores.
fn union(read: &[Halt], held: Vec<Halt>) -> Vec<Halt> {
    let mut seen = HashSet::new();
    let is_new = |halt: &Halt| seen.insert((halt.when.to_string(), halt.until));
    read.iter().cloned().chain(held).filter(is_new).take(2 * MAX_RULES).collect()
}

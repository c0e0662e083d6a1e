//! Putting new rules and halts in force, and telling of it.

use super::{Registry, source::Layers, stores::Stores};
use crate::{NamedPolicy, lock::lock, manifest::Environment};
use std::{
    collections::BTreeMap,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

/// What one load, edit or revision did to a registry. See [`Registry::on_change`].
///
/// It holds no predicate, which may name a secret, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The database's revision that is now in force. Without a database, it counts the changes.
    pub revision: u64,
    /// The names of the rules that are new or different.
    pub set: Vec<String>,
    /// The names of the rules that are gone.
    pub removed: Vec<String>,
    /// How many halts there now are.
    pub halts: usize,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { revision, set, removed, halts } = self;
        write!(f, "retry rules are at revision {revision}; halts: {halts}")?;
        for (what, names) in [("set", set), ("removed", removed)] {
            match names.len() {
                0 => {}
                1..=10 => write!(f, "; {what}: {names:?}")?,
                count => write!(f, "; {what}: {count} rules")?,
            }
        }
        Ok(())
    }
}

type Observer = Box<dyn Fn(&Change) + Send>;

/// What a registry has been given by files and stores, and who listens for more.
#[derive(Default)]
pub(super) struct Given {
    files: Layers,
    /// From `apply` or a database. It lies over the files.
    pub applied: Environment,
    /// `Some` once a database numbers the changes.
    pub revision: Option<u64>,
    /// The database that was read last, and its revision.
    #[cfg(feature = "fleet")]
    pub last_read: Option<(std::path::PathBuf, super::Stamp)>,
    announced: u64,
    observers: Vec<Observer>,
}

impl Given {
    fn rules(&self) -> impl Iterator<Item = &NamedPolicy> {
        let [manifest, store] = &self.files;
        let is_kept = |rule: &&NamedPolicy| !self.applied.rules.contains_key(rule.name());
        manifest.under(store).filter(is_kept).chain(self.applied.rules.values().flatten())
    }
}

impl Registry {
    /// Calls `observer` after each change that [`load`](Self::load), [`apply`](Self::apply) or a watch
    /// puts in force, in order. With the features on, each is also logged through `tracing`, and sets
    /// the gauge `retry.rules.revision`.
    ///
    /// The next change waits for `observer`, so it should be quick. It may read and `set` rules, but
    /// must not load, apply, add an observer or drop a watch. A halt that expires is no change.
    ///
    /// ```
    /// let (registry, (sender, changes)) = (semantic_retry::Registry::new(), std::sync::mpsc::channel());
    /// registry.on_change(move |change| sender.send(change.halts).unwrap());
    /// registry.apply("prod", "retryHalts: { prod: [when: true] }")?;
    /// assert_eq!(changes.try_recv(), Ok(1));
    /// # Ok::<(), semantic_retry::LoadError>(())
    /// ```
    pub fn on_change(&self, observer: impl Fn(&Change) + Send + 'static) {
        lock(&self.0.stores).given.observers.push(Box::new(observer));
    }

    /// Puts the halts, the applied rules and any new rules of the `files` in force, as one edit.
    pub(super) fn publish(&self, files: Option<&Layers>, stores: &mut Stores) {
        super::halt::connect_brake();
        let (halts, given) = (stores.halts(), &mut stores.given);
        files.into_iter().for_each(|files| given.files.clone_from(files));
        let halt_count = halts.len();
        let (set, removed, has_other_halts) = self.edit(|tiers| {
            let before = tiers.set_files(given.rules());
            tiers.halts.retain(|halt| !halt.has_lapsed());
            let has_other_halts = std::mem::replace(&mut tiers.halts, halts) != tiers.halts;
            let removed = before.keys().filter(|name| !tiers.files().contains_key(*name));
            (
                new_or_changed(&before, tiers.files()),
                Vec::from_iter(removed.cloned()),
                has_other_halts,
            )
        });
        let is_new_revision = given.revision.is_some_and(|it| it != given.announced);
        if is_new_revision || has_other_halts || !set.is_empty() || !removed.is_empty() {
            given.announced = given.revision.unwrap_or(given.announced + 1);
            announce(&Change { revision: given.announced, set, removed, halts: halt_count }, given);
        }
    }
}

fn new_or_changed(
    before: &BTreeMap<String, NamedPolicy>,
    after: &BTreeMap<String, NamedPolicy>,
) -> Vec<String> {
    let changed = after.iter().filter(|(name, rule)| before.get(*name) != Some(rule));
    changed.map(|(name, _)| name.clone()).collect()
}

/// A panic in the user's callback or subscriber must not leave the process deaf to a halt.
fn announce(change: &Change, given: &Given) {
    let _ = catch_unwind(|| {
        #[cfg(feature = "tracing")]
        tracing::info!(target: "semantic_retry", { "retry.rules.revision" = change.revision }, "{change}");
        #[cfg(feature = "metrics")]
        metrics::gauge!("retry.rules.revision").set(change.revision as f64);
    });
    for observer in &given.observers {
        let _ = catch_unwind(AssertUnwindSafe(|| observer(change)));
    }
}

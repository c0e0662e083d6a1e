//! A store that comes as text, and not from a file.

use super::{Registry, stores::Stores};
use crate::{
    lock::lock,
    manifest::{LoadError, Reader},
};
use std::path::Path;

impl Registry {
    /// Puts one environment of a store's `text` in force, for a store that is kept in some other
    /// configuration system. It replaces the text that was applied before, and lies over the files.
    ///
    /// # Errors
    ///
    /// The text is empty or has a fault, in which case no rule changes. The halts that can be read
    /// are obeyed even so. To clear the store, apply `{}`. A registry that has been given a database
    /// takes no text.
    ///
    /// ```
    /// let registry = semantic_retry::Registry::new();
    /// registry.apply("prod", "retryPolicyDefaults: { prod: { api: { priority: 1, predicate: true, policy: never } } }")?;
    /// assert_eq!(registry.policy_names(), ["api"]);
    /// # Ok::<(), semantic_retry::LoadError>(())
    /// ```
    pub fn apply(&self, environment: &str, text: &str) -> Result<(), LoadError> {
        let (origin, mut stores) = (Path::new("the applied store"), lock(&self.0.stores));
        if stores.given.revision.is_some() {
            let message = "this registry has its store in a database";
            return Err(LoadError::new(origin, message, "make the edit with retry-policy"));
        }
        self.apply_text(origin, None, environment, text, &mut stores)
    }

    /// Applies a revision of the database at `origin`, unless a load or a watch has read a later one.
    #[cfg(feature = "fleet")]
    pub(crate) fn apply_revision(
        &self,
        origin: &Path,
        stamp: super::Stamp,
        environment: &str,
        text: &str,
    ) -> Result<(), LoadError> {
        let mut stores = lock(&self.0.stores);
        let last_read = &mut stores.given.last_read;
        if last_read.as_ref().is_some_and(|(from, read)| from == origin && stamp.is_before(*read)) {
            return Ok(());
        }
        *last_read = Some((origin.to_owned(), stamp));
        self.apply_text(origin, Some(stamp.revision), environment, text, &mut stores)
    }

    fn apply_text(
        &self,
        origin: &Path,
        revision: Option<u64>,
        environment: &str,
        text: &str,
        stores: &mut Stores,
    ) -> Result<(), LoadError> {
        let read = Reader::salvage(origin, Some(text));
        // A later release may write a key that this one does not know.
        let halts_alone = read.as_ref().err().and_then(|_| Reader::halts_alone(origin, text));
        let mut take = || {
            if let Some(store) = halts_alone.as_ref().or(read.as_ref().ok()) {
                stores.update_applied(store, environment)?;
            }
            let store = read.as_ref().map_err(Clone::clone)?;
            if store.is_blank {
                return Err(LoadError::new(
                    origin,
                    "the text is empty",
                    "to clear the store, give `{}`",
                ));
            }
            store.fault(environment).cloned().map_or(Ok(()), Err)?;
            stores.given.applied = store.environments.get(environment).cloned().unwrap_or_default();
            stores.given.revision = revision.or(stores.given.revision);
            Ok(())
        };
        let outcome = take();
        self.publish(None, stores);
        outcome
    }
}

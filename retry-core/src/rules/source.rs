//! The files that a registry takes its rules from.

use super::{
    Registry,
    stores::{Reading, Stores},
};
use crate::{
    lock::lock,
    manifest::{Environment, LoadError, Reader, RuleFile, Tier, is_url, read_text},
};
use std::path::{Path, PathBuf};

/// What one environment has in each file, by [`Tier`].
pub(super) type Layers = [Environment; 2];

/// One environment of a manifest, of an operator's store, or of both.
///
/// Both are YAML or JSON. A rule in the store replaces or removes the manifest's of the same name,
/// and the store may also halt retries. `retry-policy` edits the store.
///
/// ```no_run
/// use semantic_retry::{Registry, Source};
///
/// let source = Source::new("prod").manifest("golem.yaml").store("retry-store.yaml");
/// Registry::global().load(&source)?;
/// # Ok::<(), semantic_retry::LoadError>(())
/// ```
///
/// # What is read
///
/// A file must be UTF-8, with control characters escaped, DEL included. A BOM, CRLF, comments,
/// several documents, anchors and merge keys are all read. A manifest's top-level keys other than
/// `retryPolicyDefaults` and `includes` are ignored, unless they look like a slip for the first.
///
/// | Limit on | Is |
/// |---|---|
/// | a store, or a manifest with its included files | 8 MiB and 2,000,000 values, with aliases written out; 100,000 anchors; 10,000 environments; 10,000 files |
/// | an environment, over all those files | 10,000 rules, and 10,000 halts |
/// | a pattern in `includes` | 1,024 bytes, 8 groups, 99 repetitions |
/// | a policy or a predicate | 64 levels, 4,096 nodes, 1 MiB of text |
///
/// # Included files
///
/// ```yaml
/// includes:
///   - retry/*.yaml
///   - components/**/golem.{yaml,yml}
/// ```
///
/// The rules of each file that matches are the manifest's own, for `load`, `watch`,
/// `include_rules!` and the command. An error names the file that it is in. Without `includes`, no
/// other file is read.
///
/// - A pattern is a [`wax`](https://github.com/olson-sean-k/wax) glob, as in Golem. It starts at the
///   manifest's folder, or above it with `../`. A wildcard does not enter a linked folder.
/// - A file counts once, however many patterns or links lead to it. The store is never included.
/// - An entry is passed over if it is no pattern, matches nothing, or stands in an included file's
///   own `includes`, since it may be another tool's. `retry-policy check` reports each.
/// - Two rules of one name in one environment are an error. An environment may be spread over
///   several files, though not for Golem.
/// - With `include_rules!`, editing or removing an included file triggers a rebuild. Cargo notices a
///   new one only if your build script prints `cargo::rerun-if-changed=FOLDER`.
///
/// # How long a halt lasts
///
/// A halt belongs to the registry that loaded it, and reaches the code for which that registry is
/// current. A registry keeps the halts of each store and environment that it has read, for up to 256
/// that have halts at one time.
///
/// Only its expiry, or an edit of the store that holds it, lifts a halt. The edit takes effect when a
/// watch or a `load` next reads that store. Loading another source, dropping a watch, and emptying
/// or removing the file lift nothing.
///
/// An endless call that a halt has paused notices its end within 250 ms. It then makes its policy's
/// wait, and carries on.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    pub(crate) environment: String,
    /// By [`Tier`].
    paths: [Option<PathBuf>; 2],
    #[cfg(feature = "fleet")]
    pub(crate) remote: Option<std::sync::Arc<dyn RemoteStore>>,
    #[cfg(feature = "fleet")]
    pub(crate) replica_name: Option<String>,
}

/// Takes what is wrong with a store, or `None` once nothing is.
#[cfg(feature = "fleet")]
pub(crate) type Reporter = Box<dyn Fn(Option<LoadError>) + Send>;

/// A store in a database, which the `fleet` layer supplies.
#[cfg(feature = "fleet")]
pub(crate) trait RemoteStore: std::fmt::Debug + Send + Sync {
    /// Applies its latest revision.
    fn read(&self, registry: &Registry, source: &Source) -> Result<(), LoadError>;

    /// Applies its revisions from another thread, until the guard is dropped.
    fn follow(
        &self,
        registry: &Registry,
        source: &Source,
        report: Reporter,
    ) -> Result<Box<dyn Send + Sync>, LoadError>;
}

impl Source {
    /// The rules of this environment, in no file yet.
    pub fn new(environment: impl Into<String>) -> Self {
        Self {
            environment: environment.into(),
            paths: [None, None],
            #[cfg(feature = "fleet")]
            remote: None,
            #[cfg(feature = "fleet")]
            replica_name: None,
        }
    }

    /// Names the manifest, which must exist and have the environment. The files that its
    /// `includes` match are part of it.
    pub fn manifest(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths[Tier::Manifest as usize] = Some(path.into());
        self
    }

    /// Names the store, which is empty until it exists and has the environment.
    pub fn store(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths[Tier::Store as usize] = Some(path.into());
        self
    }

    /// Starts a load or a watch.
    pub(super) fn begin(&self, _stores: &mut Stores) -> Result<(), LoadError> {
        // As a path it would be an empty store for good, and errors would show its password.
        if self.files().any(|(_, path)| is_url(path)) {
            let help = "give a database to `store_url`, with the `fleet` feature";
            return Err(LoadError::new(
                Path::new("the source"),
                "a URL stands in place of a path",
                help,
            ));
        }
        #[cfg(feature = "fleet")]
        if self.remote.is_some() {
            _stores.given.revision.get_or_insert(0);
        }
        Ok(())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (Tier, &PathBuf)> {
        let tiers = [Tier::Manifest, Tier::Store].into_iter().zip(&self.paths);
        tiers.filter_map(|(tier, path)| Some((tier, path.as_ref()?)))
    }

    pub(super) fn store_path(&self) -> Option<&Path> {
        self.paths[Tier::Store as usize].as_deref()
    }

    /// Reads the store's text. Its halts go to `stores`, even if its rules have a fault.
    pub(super) fn read_store(
        &self,
        path: &Path,
        text: Option<&str>,
        stores: &mut Stores,
    ) -> Result<RuleFile, LoadError> {
        let store = Reader::salvage(path, text)?;
        stores.update(&store, &self.environment, Reading::Whole)?;
        store.fault(&self.environment).cloned().map_or(Ok(store), Err)
    }

    pub(super) fn select(&self, tier: Tier, file: &RuleFile) -> Result<Environment, LoadError> {
        match tier {
            Tier::Manifest => file.environment(&self.environment).cloned(),
            Tier::Store => {
                Ok(file.environments.get(&self.environment).cloned().unwrap_or_default())
            }
        }
    }
}

impl Registry {
    /// Reads the source's files once. Their rules replace any that were loaded before, and those
    /// that were set or removed in code stay so. The halts of other stores stay in force.
    ///
    /// # Errors
    ///
    /// A file cannot be read or has a fault, in which case no rule changes. The halts that can be
    /// read are obeyed even so. A fault in another environment of the store is no error. If only a
    /// database fails, the files are in force.
    pub fn load(&self, source: &Source) -> Result<(), LoadError> {
        let mut stores = lock(&self.0.stores);
        source.begin(&mut stores)?;
        let outcomes = source.files().map(|(tier, path)| {
            let file = match tier {
                Tier::Manifest => {
                    Reader { store: source.store_path(), ..Reader::new(tier) }.open(path)
                }
                Tier::Store => read_text(path)
                    .and_then(|text| source.read_store(path, text.as_deref(), &mut stores)),
            };
            (tier, file.and_then(|file| source.select(tier, &file)))
        });
        let outcomes = outcomes.collect();
        self.publish_first_reading(outcomes, &mut stores)?;
        drop(stores);
        #[cfg(feature = "fleet")]
        if let Some(remote) = &source.remote {
            remote.read(self, source)?;
        }
        Ok(())
    }

    /// Puts the halts in force, and the rules too unless a file failed.
    pub(super) fn publish_first_reading(
        &self,
        outcomes: Vec<(Tier, Result<Environment, LoadError>)>,
        stores: &mut Stores,
    ) -> Result<Layers, LoadError> {
        let layers =
            outcomes.into_iter().try_fold(Layers::default(), |mut layers, (tier, read)| {
                layers[tier as usize] = read?;
                Ok(layers)
            });
        self.publish(layers.as_ref().ok(), stores);
        layers
    }

    /// For the command: a registry with the rules and halts of these files.
    #[doc(hidden)]
    pub fn from_files(manifest: &Environment, store: &Environment) -> Self {
        let registry = Self::new();
        registry.edit(|tiers| {
            tiers.set_files(manifest.under(store));
            tiers.halts.clone_from(&store.halts);
        });
        registry
    }
}

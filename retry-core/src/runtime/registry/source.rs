//! The files that a registry takes its rules from.

use super::Registry;
use crate::manifest::{Environment, LoadError, Reader, RuleFile, Tier};
use std::path::PathBuf;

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
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    environment: String,
    /// By [`Tier`].
    paths: [Option<PathBuf>; 2],
}

impl Source {
    /// The rules of this environment, in no file yet.
    pub fn new(environment: impl Into<String>) -> Self {
        Self { environment: environment.into(), paths: [None, None] }
    }

    /// Names the manifest, which must exist and have the environment.
    pub fn manifest(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths[Tier::Manifest as usize] = Some(path.into());
        self
    }

    /// Names the store, which is empty until it exists and has the environment.
    pub fn store(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths[Tier::Store as usize] = Some(path.into());
        self
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (Tier, &PathBuf)> {
        let tiers = [Tier::Manifest, Tier::Store].into_iter().zip(&self.paths);
        tiers.filter_map(|(tier, path)| Some((tier, path.as_ref()?)))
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
    /// Reads the source's files once, in place of any that were loaded before. Rules that were set
    /// or removed in code stay so.
    ///
    /// # Errors
    ///
    /// A file cannot be read or has a fault, in which case nothing changes.
    pub fn load(&self, source: &Source) -> Result<(), LoadError> {
        let mut files: [Environment; 2] = Default::default();
        for (tier, path) in source.files() {
            files[tier as usize] = source.select(tier, &Reader::new(tier).open(path)?)?;
        }
        self.set_files(&files[0], &files[1]);
        Ok(())
    }

    /// Replaces the file tiers, as one edit.
    #[doc(hidden)]
    pub fn set_files(&self, manifest: &Environment, store: &Environment) {
        let rules = manifest.under(store).map(|rule| (rule.name().into(), Some(rule.clone())));
        let (rules, halts) = (rules.collect(), store.halts.clone());
        self.edit(|tiers| (tiers.files, tiers.halts) = (rules, halts));
    }
}

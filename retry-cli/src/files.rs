//! Finding the two files and the environment, and what they say together.

use crate::{
    arguments::Location,
    failure::{Exit, Failure, Outcome},
    output::{self, name},
    store::Store,
};
use semantic_retry_core::{
    NamedPolicy, Registry,
    manifest::{Environment, Reader, RuleFile, Tier},
    model::Halt,
    syntax::nearest,
};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// One environment of both files.
pub struct Rules {
    pub environment: String,
    /// Neither file has the environment yet.
    pub is_new: bool,
    pub manifest: Environment,
    pub store: Environment,
}

/// What to do when the manifest cannot be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BadManifest {
    Refuse,
    /// A broken deploy must not stand in the way of a halt.
    Warn,
}

impl Location {
    /// A default is used only if it exists: a halt in a store that nobody watches would only seem
    /// to work.
    pub fn with_defaults(mut self) -> Self {
        let existing = |path: &str| Some(PathBuf::from(path)).filter(|path| path.exists());
        self.manifest = self.manifest.or_else(|| existing("golem.yaml"));
        self.store = self.store.or_else(|| existing("retry-store.yaml"));
        self
    }

    pub fn require_a_file(&self) -> Outcome<()> {
        if self.manifest.is_none() && self.store.is_none() {
            let help = "pass `--manifest FILE` or `--store FILE`, or run this beside a golem.yaml";
            return Err(Exit::Usage.because("there is no manifest and no store", help));
        }
        Ok(())
    }

    pub fn read(&self) -> Outcome<Rules> {
        self.require_a_file()?;
        let manifest = open(Tier::Manifest, self.manifest.as_deref())?;
        self.select(manifest, &open(Tier::Store, self.store.as_deref())?)
    }

    /// Applies `change` to the store, under its lock. If it fails, nothing is written.
    pub fn edit<R>(
        &self,
        on_bad_manifest: BadManifest,
        change: impl FnOnce(&mut Rules) -> Outcome<R>,
    ) -> Outcome<(Rules, R)> {
        let path = self.store.as_deref().ok_or_else(|| {
            let help = "pass `--store FILE` or set RETRY_POLICY_STORE, to the file that the service watches";
            Exit::Usage.because("there is no store to write to, so nothing has changed", help)
        })?;
        let manifest = match open(Tier::Manifest, self.manifest.as_deref()) {
            Err(failure) if on_bad_manifest == BadManifest::Warn => {
                output::warning(format_args!("ignoring the manifest: {}", failure.messages[0]));
                // Its environments are not known, so the store's are no guide to the one meant.
                let name = self.environment.clone().ok_or_else(|| {
                    Exit::Usage.because(
                        "the manifest cannot say which environments there are",
                        "pass `--environment NAME`",
                    )
                })?;
                let mut stand_in = RuleFile::default();
                stand_in.environments.insert(name, Environment::default());
                stand_in
            }
            manifest => manifest?,
        };
        let mut store = Store::lock(path, self.manifest.as_deref())?;
        let mut rules = self.select(manifest, &store.file)?;
        let before = rules.store.clone();
        rules.store.halts.retain(|halt| !halt.has_lapsed());
        let result = change(&mut rules)?;
        // A service keeps the halts of a store that was emptied or removed, until it is written.
        if rules.store != before || store.file.is_blank {
            store.file.environments.insert(rules.environment.clone(), rules.store.clone());
            store.save()?;
        }
        Ok((rules, result))
    }

    pub fn select(&self, mut manifest: RuleFile, store: &RuleFile) -> Outcome<Rules> {
        let known = manifest.environments.keys().chain(store.environments.keys());
        let environment = self.environment(&known.map(String::as_str).collect())?;
        Ok(Rules {
            is_new: !manifest.environments.contains_key(&environment)
                && !store.environments.contains_key(&environment),
            manifest: manifest.environments.remove(&environment).unwrap_or_default(),
            store: store.environments.get(&environment).cloned().unwrap_or_default(),
            environment,
        })
    }

    fn environment(&self, known: &BTreeSet<&str>) -> Outcome<String> {
        let listed = || known.iter().take(50).map(|it| name(it)).collect::<Vec<_>>().join(", ");
        match (self.environment.as_deref(), known.first()) {
            (None, Some(only)) if known.len() == 1 => Ok((*only).into()),
            (None, Some(_)) => Err(Exit::Usage.because(
                "there are several environments",
                format_args!("pass `--environment` with one of: {}", listed()),
            )),
            (None, None) => Err(Exit::Usage.because(
                "no file names an environment",
                "pass `--environment NAME`, with the name that the service gives `Source::new`",
            )),
            (Some(given), Some(_)) if !known.contains(given) && !self.new_environment => {
                let guess = did_you_mean(given, known.iter().copied());
                Err(Exit::Usage.because(
                    format_args!(
                        "unknown environment {}; the files have: {}",
                        name(given),
                        listed()
                    ),
                    format_args!("{guess}to start a new one, add `--new-environment`"),
                ))
            }
            (Some(given), _) => Ok(given.into()),
        }
    }
}

fn open(tier: Tier, path: Option<&Path>) -> Outcome<RuleFile> {
    Ok(path.map(|path| Reader::new(tier).open(path)).transpose()?.unwrap_or_default())
}

fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, known).map(|it| format!("did you mean {}? Or, ", name(it))).unwrap_or_default()
}

impl Rules {
    /// The rules as a service would hold them.
    pub fn registry(&self) -> Registry {
        let registry = Registry::new();
        registry.set_files(&self.manifest, &self.store);
        registry
    }

    pub fn find(&self, wanted: &str) -> Option<&NamedPolicy> {
        self.store.rules.get(wanted).or(self.manifest.rules.get(wanted))?.as_ref()
    }

    pub fn get(&self, wanted: &str) -> Outcome<&NamedPolicy> {
        self.find(wanted).ok_or_else(|| self.no_such_rule(wanted))
    }

    pub fn no_such_rule(&self, wanted: &str) -> Failure {
        let help = if self.store.rules.contains_key(wanted) {
            "it has been deleted; `retry-policy reset` brings the manifest's rule back".into()
        } else {
            let names = self.manifest.under(&self.store).map(NamedPolicy::name);
            format!("{}see `retry-policy list`", did_you_mean(wanted, names))
        };
        let (wanted, environment) = (name(wanted), name(&self.environment));
        Exit::Lookup.because(format_args!("there is no rule {wanted} in {environment}"), help)
    }

    /// The tier that the rule of this name comes from.
    pub fn tier(&self, name: &str) -> &'static str {
        if self.store.rules.contains_key(name) { "store" } else { "manifest" }
    }

    /// The halts in force.
    pub fn halts(&self) -> impl Iterator<Item = &Halt> {
        self.store.halts.iter().filter(|halt| !halt.has_lapsed())
    }
}

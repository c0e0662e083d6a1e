//! Finding the two files and the environment, and what they say together.

use crate::{
    arguments::Location,
    failure::{CommandError, CommandResult, Exit},
    output::{self, name},
    store::Store,
};
use semantic_retry_core::{
    NamedPolicy, Registry,
    manifest::{Environment, Reader, RuleFile, Tier, read_text},
    model::Halt,
    syntax::nearest,
};
use std::{collections::BTreeSet, path::PathBuf};

/// One environment of both files.
pub struct LoadedRules {
    pub environment: String,
    /// Neither file has the environment yet, and no replica does.
    pub is_new: bool,
    /// The names of the rules that live replicas have or follow.
    replicas_rules: BTreeSet<String>,
    pub manifest: Environment,
    pub store: Environment,
}

/// What an edit changes. A fault in a file stops an edit of rules, but must not stand in the way
/// of a halt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    Rules,
    Halt,
    /// Lifts one halt.
    Resume,
    /// Lifts every halt, those that cannot be read included.
    ResumeAll,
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

    pub fn require_a_file(&self) -> CommandResult<()> {
        if self.manifest.is_none() && self.store.is_none() {
            let help = "pass `--manifest FILE` or `--store FILE`, or run this beside a golem.yaml";
            return Err(Exit::Usage.because("there is no manifest and no store", help));
        }
        Ok(())
    }

    pub fn manifest_reader(&self) -> Reader<'_> {
        Reader { store: self.store.as_deref(), ..Reader::new(Tier::Manifest) }
    }

    pub fn open_manifest(&self) -> CommandResult<RuleFile> {
        let manifest = self.manifest.as_ref().map(|path| self.manifest_reader().open(path));
        Ok(manifest.transpose()?.unwrap_or_default())
    }

    /// What a halt goes by when the manifest, or a file that it includes, has this `fault`.
    fn stand_in_for_manifest(&self, fault: &str) -> CommandResult<RuleFile> {
        let alone = self.manifest.as_ref().and_then(|path| {
            self.manifest_reader().read(path, read_text(path).ok()?.as_deref()).ok()
        });
        if let Some(alone) = alone.filter(|it| !it.environments.is_empty()) {
            output::warning(format_args!("ignoring the included files: {fault}"));
            return Ok(alone);
        }
        output::warning(format_args!("ignoring the manifest: {fault}"));
        // Its environments are not known, so the store's are no guide to the one meant.
        let name = self.environment.clone().ok_or_else(|| {
            Exit::Usage.because(
                "the manifest cannot say which environments there are",
                "pass `--environment NAME`",
            )
        })?;
        let mut stand_in = RuleFile::default();
        stand_in.environments.insert(name, Environment::default());
        Ok(stand_in)
    }

    pub fn read(&self) -> CommandResult<LoadedRules> {
        self.require_a_file()?;
        let manifest = self.open_manifest()?;
        let store = match (&self.fleet, &self.store) {
            (Some(fleet), _) => Reader::salvage(fleet.name(), Some(&fleet.latest()?.1))?,
            (None, Some(path)) => Reader::salvage(path, read_text(path)?.as_deref())?,
            (None, None) => RuleFile::default(),
        };
        let rules = self.select(manifest, &store)?;
        if let Some(fault) = store.fault(&rules.environment) {
            return Err(fault.clone().into());
        }
        warn_of_faults(&store);
        if self.manifest.is_none() && rules.replicas_rules.iter().any(|it| rules.find(it).is_none())
        {
            output::note(
                "replicas know rules that are not in the store; `--manifest` shows those of their manifest",
            );
        }
        if store.is_blank && store.path.exists() {
            output::warning(
                "the store is empty, so a running service keeps its last rules and halts",
            );
        }
        Ok(rules)
    }

    /// Applies `change` to the store, under its lock. If it fails, nothing is written.
    pub fn edit<R>(
        &self,
        edit: Edit,
        change: impl FnOnce(&mut LoadedRules) -> CommandResult<R>,
    ) -> CommandResult<(LoadedRules, R)> {
        let path = self.store.as_deref().ok_or_else(|| {
            let help = "pass `--store FILE` or set RETRY_POLICY_STORE, to the file that the service watches";
            Exit::Usage.because("there is no store to write to, so nothing has changed", help)
        })?;
        let manifest = match self.open_manifest() {
            Err(failure) if edit != Edit::Rules => {
                self.stand_in_for_manifest(&failure.messages[0])?
            }
            manifest => manifest?,
        };
        let mut store = match &self.fleet {
            Some(fleet) => Store::lock_database(fleet)?,
            None => Store::lock_file(path, self.manifest.as_deref())?,
        };
        let mut rules = self.select(manifest, &store.file)?;
        self.edited.get_or_init(|| rules.environment.clone());
        refuse_or_warn_of_faults(edit, &store.file, &rules.environment)?;
        let before = rules.store.clone();
        rules.store.halts.retain(|halt| !halt.has_lapsed());
        let result = change(&mut rules)?;
        let drops_faulty =
            edit == Edit::ResumeAll && store.file.has_faulty_halts(&rules.environment);
        // A service keeps the halts of a store that was emptied or removed, until it is written.
        // So does a replica of a database that was restored, which takes `--force` to edit.
        let may_be_held = store.file.is_blank || self.fleet.is_some() && self.edits.force;
        if rules.store != before || may_be_held || drops_faulty {
            store.file.environments.insert(rules.environment.clone(), rules.store.clone());
            match store.file.faults.is_empty() {
                true => store.save()?,
                false => store.save_halts(&rules.environment, !drops_faulty)?,
            }
        }
        Ok((rules, result))
    }

    pub fn select(&self, mut manifest: RuleFile, store: &RuleFile) -> CommandResult<LoadedRules> {
        let of_replicas = self.fleet.iter().flat_map(|fleet| fleet.known().keys());
        let known =
            manifest.environments.keys().chain(store.environments.keys()).chain(of_replicas);
        let known: BTreeSet<_> = known.map(String::as_str).collect();
        let environment = self.environment(&known)?;
        let is_new = !known.contains(&*environment);
        let replicas_rules = self.known_names(&environment).map(|it| it.rules.clone());
        Ok(LoadedRules {
            is_new,
            replicas_rules: replicas_rules.unwrap_or_default(),
            manifest: manifest.environments.remove(&environment).unwrap_or_default(),
            store: store.environments.get(&environment).cloned().unwrap_or_default(),
            environment,
        })
    }

    fn environment(&self, known: &BTreeSet<&str>) -> CommandResult<String> {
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

fn refuse_or_warn_of_faults(edit: Edit, store: &RuleFile, environment: &str) -> CommandResult<()> {
    if edit == Edit::Rules
        && let Some(fault) = store.faults.keys().find_map(|name| store.fault(name))
    {
        return Err(fault.clone().into());
    }
    warn_of_faults(store);
    if edit == Edit::Resume && store.has_faulty_halts(environment) {
        let help = "mend it, or leave `--when` out to lift them all";
        return Err(Exit::Invalid.because("a service lifts no halt while one has a fault", help));
    }
    Ok(())
}

fn warn_of_faults(store: &RuleFile) {
    for fault in store.faults.keys().filter_map(|name| store.fault(name)).take(5) {
        output::warning(format_args!("the store has a fault: {}", fault.messages()[0]));
    }
}

fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, known).map(|it| format!("did you mean {}? Or, ", name(it))).unwrap_or_default()
}

impl LoadedRules {
    /// The rules as a service would hold them.
    pub fn registry(&self) -> Registry {
        Registry::from_files(&self.manifest, &self.store)
    }

    pub fn find(&self, wanted: &str) -> Option<&NamedPolicy> {
        self.store.rules.get(wanted).or(self.manifest.rules.get(wanted))?.as_ref()
    }

    pub fn get(&self, wanted: &str) -> CommandResult<&NamedPolicy> {
        self.find(wanted).ok_or_else(|| self.no_such_rule(wanted))
    }

    pub fn no_such_rule(&self, wanted: &str) -> CommandError {
        let help = if self.store.rules.contains_key(wanted) {
            "it has been deleted; `retry-policy reset` brings the manifest's rule back".into()
        } else if self.replicas_rules.contains(wanted) {
            "replicas know that name; pass their manifest as `--manifest`, or give the whole rule to `retry-policy create`".into()
        } else {
            let names = self.manifest.under(&self.store).map(NamedPolicy::name);
            let names = names.chain(self.replicas_rules.iter().map(String::as_str));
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

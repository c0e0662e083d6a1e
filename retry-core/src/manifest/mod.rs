//! Files of rules: the manifest, and the operator's store, which has the same shape.

mod error;
mod file;
mod includes;
mod lint;
mod names;
mod reader;
mod snippet;
mod splice;
mod timestamp;
mod yaml;

pub use crate::form::Dialect;
pub use error::LoadError;
pub use file::{is_url, read_from, read_text};
pub use includes::has_includes;
#[cfg(feature = "watch")]
pub(crate) use includes::{IncludedTexts, Includes, read_included};
pub use reader::Reader;
pub use snippet::{Checked, Snippet, read_policy, read_predicate, read_snippet};
pub use splice::HaltsEdit;

use crate::{NamedPolicy, form::quote, model::Halt, syntax::nearest};
use std::{collections::BTreeMap, path::PathBuf};

/// The top-level key that holds the rules.
pub const RULES_KEY: &str = "retryPolicyDefaults";
/// The top-level key that holds a store's halts.
pub const HALTS_KEY: &str = "retryHalts";
/// The top-level key that lists the other files of a manifest.
const INCLUDES_KEY: &str = "includes";
/// The size of the largest store, or manifest with its included files.
const MAX_BYTES: usize = 8 << 20;
/// The most rules, and the most halts, in one environment of a store or a manifest.
pub(crate) const MAX_RULES: usize = 10_000;

/// Which file a rule comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Deployed with the program, and never written.
    Manifest,
    /// Edited by operators. It may remove rules, and halt retries.
    Store,
}

/// A manifest or a store that has been read.
#[derive(Clone, Debug, Default)]
pub struct RuleFile {
    /// Where it was read from.
    pub path: PathBuf,
    /// The files that a manifest includes.
    pub included: Vec<IncludedFile>,
    /// The environments by name, with the rules of the included files.
    pub environments: BTreeMap<String, Environment>,
    /// The top-level keys that belong to other tools.
    pub other_keys: Vec<String>,
    /// It holds nothing at all but comments.
    pub is_blank: bool,
    /// It has the key `retryHalts`, as no manifest may.
    pub has_halts_key: bool,
    /// The faults that [`Reader::salvage`] read past, by environment.
    pub faults: BTreeMap<String, Faults>,
    /// The findings, each with its place, if the [`Reader`] was asked for them.
    pub warnings: Vec<String>,
}

/// A file whose rules count as its manifest's.
#[derive(Clone, Debug)]
pub struct IncludedFile {
    /// Where it was read from.
    pub path: PathBuf,
    /// It holds nothing at all but comments.
    pub is_blank: bool,
}

/// What could not be read in one environment of a store.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// Why some rules are missing.
    pub in_rules: Option<LoadError>,
    /// Why some halts are missing.
    pub in_halts: Option<LoadError>,
}

/// What one file says of one environment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// The rules by name. `None`, in a store, removes the manifest's rule of that name.
    pub rules: BTreeMap<String, Option<NamedPolicy>>,
    /// A store's halts, lapsed ones included.
    pub halts: Vec<Halt>,
}

impl RuleFile {
    /// A fault in this environment, if it has one.
    pub fn fault(&self, environment: &str) -> Option<&LoadError> {
        let faults = self.faults.get(environment)?;
        faults.in_halts.as_ref().or(faults.in_rules.as_ref())
    }

    /// Whether some halt of this environment could not be read.
    pub fn has_faulty_halts(&self, environment: &str) -> bool {
        self.faults.get(environment).is_some_and(|faults| faults.in_halts.is_some())
    }

    /// One environment.
    ///
    /// # Errors
    ///
    /// The file does not have it. The error lists those that it has.
    pub fn environment(&self, name: &str) -> Result<&Environment, LoadError> {
        self.environments.get(name).ok_or_else(|| {
            let known = || self.environments.keys().map(String::as_str);
            let listed = known().take(50).map(quote).collect::<Vec<_>>().join(", ");
            let help = match nearest(name, known()) {
                _ if listed.is_empty() => format!("the file has none; add it under `{RULES_KEY}`"),
                Some(meant) => format!("did you mean {}? The file has {listed}", quote(meant)),
                None => format!("the file has {listed}"),
            };
            LoadError::new(&self.path, format_args!("unknown environment {}", quote(name)), help)
        })
    }
}

impl Environment {
    /// The rules in force when `store` is laid over this environment of a manifest.
    pub fn under<'a>(&'a self, store: &'a Self) -> impl Iterator<Item = &'a NamedPolicy> {
        let kept = self.rules.iter().filter(|(name, _)| !store.rules.contains_key(*name));
        kept.chain(&store.rules).filter_map(|(_, rule)| rule.as_ref())
    }
}

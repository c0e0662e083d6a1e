//! Named rules in tiers, and the choice among them.

#[cfg(feature = "manifest")]
mod apply;
#[cfg(feature = "manifest")]
mod change;
mod current;
mod halt;
mod offer;
mod select;
#[cfg(feature = "sites")]
pub(crate) mod sites;
mod situation;
#[cfg(feature = "manifest")]
mod source;
#[cfg(feature = "fleet")]
mod stamp;
#[cfg(feature = "manifest")]
mod stores;
pub(crate) mod target;
mod tiers;
#[cfg(feature = "manifest")]
pub mod trace;
pub(crate) mod tuned;
#[cfg(feature = "watch")]
mod watch;

#[cfg(feature = "manifest")]
pub use change::Change;
pub(crate) use current::with_rules;
pub use current::{by_name, policies, policy_names, remove, resolve, set};
pub(crate) use halt::halted;
pub(crate) use select::DEFAULT;
pub(crate) use situation::Situation;
#[cfg(feature = "manifest")]
pub use source::Source;
#[cfg(feature = "fleet")]
pub(crate) use source::{RemoteStore, Reporter};
#[cfg(feature = "fleet")]
pub(crate) use stamp::Stamp;
#[cfg(feature = "watch")]
pub use watch::Watch;
#[cfg(feature = "fleet")]
pub(crate) use watch::worker::Worker;

use crate::{
    Classify, Fault, Mismatch, NamedPolicy, Scoped,
    lock::lock,
    scope::frame::{self, Surrounding},
};
use arc_swap::ArcSwap;
use select::Rules;
use std::{
    fmt,
    sync::{Arc, LazyLock, Mutex},
};
use tiers::{Snapshot, Tiers};

/// A set of named rules, which decide how managed operations retry.
///
/// Most programs use the global one, through the free functions of the same names. Make another
/// for one tenant or one test, and [`enter`](Self::enter) it. Clones share their rules. Readers
/// never block, and an edit reaches running operations at their next failure.
///
/// These methods do not see scoped rules; the free functions do.
///
/// The rule is chosen after each failure, so a success never pays for choosing. A running operation
/// keeps its retry count and its start time when its rule changes, or an edit would give it new
/// retries. Rules that are set in code last as long as the registry, through any `load`.
///
/// ```
/// use semantic_retry::{Properties, Registry, retry_policy};
///
/// let registry = Registry::new();
/// registry.set(retry_policy!(
///     named("patient", periodic(1s).max_retries(9)).applies_when(uri_host == "example.com")
/// ))?;
///
/// let chosen = registry.resolve("GET", "https://example.com/", &Properties::new())?;
/// assert_eq!(chosen.unwrap().name(), "patient");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry(Arc<RegistryState>);

#[derive(Default)]
struct RegistryState {
    /// What readers see: the tiers, merged and in order.
    snapshot: ArcSwap<Snapshot>,
    tiers: Mutex<Tiers>,
    /// Held from reading a store until its halts are in force, so that an older reading of the
    /// file never replaces a newer one.
    #[cfg(feature = "manifest")]
    stores: Mutex<stores::Stores>,
    #[cfg(feature = "sites")]
    failures: Mutex<sites::Failures>,
}

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// The registry that is current where none has been entered.
    pub fn global() -> &'static Self {
        static GLOBAL: LazyLock<Registry> = LazyLock::new(Registry::new);
        &GLOBAL
    }

    /// Adds a rule, or replaces the one of the same name in the manifest, the store or code.
    ///
    /// # Errors
    ///
    /// The rule's [`Fault`], in which case nothing changes.
    pub fn set(&self, rule: NamedPolicy) -> Result<(), Fault> {
        self.set_all([rule])
    }

    /// Sets several rules as one edit, which is also quicker than one at a time.
    ///
    /// # Errors
    ///
    /// The first [`Fault`] of any rule, in which case nothing changes.
    pub fn set_all(&self, rules: impl IntoIterator<Item = NamedPolicy>) -> Result<(), Fault> {
        let rules: Vec<_> = rules.into_iter().collect();
        rules.iter().try_for_each(NamedPolicy::validate)?;
        self.edit(|tiers| rules.into_iter().for_each(|rule| tiers.set(rule)));
        Ok(())
    }

    /// Removes the rule of this name, and returns it. One from the manifest or the store stays
    /// hidden until the name is set again, or the files drop it and later get another rule of that
    /// name. If there is no such rule, nothing changes, so call this after `load`.
    pub fn remove(&self, name: &str) -> Option<NamedPolicy> {
        self.edit(|tiers| tiers.remove(name))
    }

    /// The rule of this name.
    pub fn by_name(&self, name: &str) -> Option<NamedPolicy> {
        self.read(|rules| rules.by_name(name).cloned())
    }

    /// Every rule, in the order in which they are tried.
    pub fn policies(&self) -> Vec<NamedPolicy> {
        self.read(Rules::policies)
    }

    /// The name of every rule, in the order in which they are tried.
    pub fn policy_names(&self) -> Vec<String> {
        self.read(Rules::policy_names)
    }

    /// The rule of the highest priority whose predicate is true; a tie goes to the first name.
    /// `None` means that an operation would follow the default.
    ///
    /// This is pure selection. An operation also leaves out the rules that do not ask for its
    /// failure: see [`Operation`](crate::Operation).
    ///
    /// # Errors
    ///
    /// A [`Mismatch`] in a rule that is tried before any matches.
    pub fn resolve(
        &self,
        verb: &str,
        uri: &str,
        properties: &dyn Classify,
    ) -> Result<Option<NamedPolicy>, Mismatch> {
        self.read(|rules| rules.resolve(verb, uri, properties))
    }

    /// Runs `code` with this as the current registry.
    pub fn enter<R>(&self, code: impl FnOnce() -> R) -> R {
        frame::enter(Surrounding::Registry(self.0.clone()), code)
    }

    /// Runs `future` with this as the current registry.
    pub fn enter_async<F: Future>(&self, future: F) -> Scoped<F> {
        Scoped::new(Surrounding::Registry(self.0.clone()), future)
    }

    fn read<R>(&self, read: impl FnOnce(&Rules) -> R) -> R {
        read(&Rules::new(self.0.snapshot.load(), Vec::new()))
    }

    fn edit<R>(&self, change: impl FnOnce(&mut Tiers) -> R) -> R {
        let mut tiers = lock(&self.0.tiers);
        let output = change(&mut tiers);
        self.0.snapshot.store(Arc::new(tiers.snapshot()));
        output
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registry").field(&self.policy_names()).finish()
    }
}

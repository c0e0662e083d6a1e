//! One replica of a service, inside this process.

use super::{database::Database, eventually};
use semantic_retry::{Change, Registry, Source, Watch};
use std::sync::{Arc, Mutex};
use test_support::halt::is_halted;

pub struct Replica {
    pub registry: Registry,
    pub watch: Watch,
    changes: Arc<Mutex<Vec<Change>>>,
}

impl Replica {
    pub fn start(database: &Database, name: &str) -> Self {
        Self::of(Source::new("prod").store_url(database.url()).replica_name(name))
    }

    pub fn of(source: Source) -> Self {
        let (registry, changes) = (Registry::new(), Arc::<Mutex<Vec<_>>>::default());
        let record = Arc::clone(&changes);
        registry.on_change(move |change| record.lock().unwrap().push(change.clone()));
        let watch = registry.watch(source).unwrap().on_error(|_| {});
        Self { registry, watch, changes }
    }

    /// Returns once `status` lists them all as current.
    pub fn fleet(database: &Database, size: usize) -> Vec<Self> {
        let fleet = (0..size).map(|it| Self::start(database, &format!("shop-{it}"))).collect();
        eventually(|| database.replica_states() == vec!["current"; size]);
        fleet
    }

    pub fn changes(&self) -> Vec<Change> {
        self.changes.lock().unwrap().clone()
    }

    pub fn has_rule(&self, name: &str) -> bool {
        self.registry.by_name(name).is_some()
    }

    pub fn is_halted(&self) -> bool {
        self.registry.enter(is_halted)
    }

    /// The watch's error, or nothing.
    pub fn error(&self) -> String {
        self.watch.error().map(|it| it.to_string()).unwrap_or_default()
    }
}

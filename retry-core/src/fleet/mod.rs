//! A store in PostgreSQL, which a fleet of replicas follows.
//!
//! An edit adds a row with the store's whole text, and sends a notice. A replica applies the latest
//! row when it gets a notice, and in any case when it next checks in. `schema.sql` has the tables.

mod address;
mod database;
mod replica;
mod report;
mod sql;
mod status;

pub use address::Address;
pub use database::{Database, Note, Revision};
pub use sql::LIVE_FOR;
pub use status::{KnownNames, ReplicaState, SiteTotals};

use crate::{
    LoadError, Registry, Source,
    rules::{RemoteStore, Reporter},
};
use std::{sync::Arc, thread};

impl Source {
    /// Keeps the store in the PostgreSQL database at `url`, such as
    /// `postgres://shop@db.internal/ops?sslmode=verify-full`. The password may also come from
    /// `PGPASSWORD` or `~/.pgpass`, and is never shown.
    ///
    /// [`Registry::watch`] then returns at once, with the manifest in force, and follows the database
    /// from a thread of its own, on one connection. While the database is away, the last rules and halts
    /// stay. Dropping the watch takes the replica off the list, which can take a second.
    ///
    /// ```no_run
    /// use semantic_retry::{Registry, Source};
    ///
    /// let source = Source::new("prod").manifest("golem.yaml").store_url(std::env::var("RETRY_POLICY_STORE")?);
    /// let _watch = Registry::global().watch(source)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn store_url(mut self, url: impl AsRef<str>) -> Self {
        self.remote = Some(Arc::new(PostgresStore { address: Address::parse(url.as_ref()) }));
        self
    }

    /// What `retry-policy status` calls this replica. By default that is `host:pid`.
    pub fn replica_name(mut self, name: impl Into<String>) -> Self {
        self.replica_name = Some(name.into());
        self
    }
}

#[derive(Debug)]
struct PostgresStore {
    /// A bad URL is reported by the load or the watch, like a bad path.
    address: Result<Address, LoadError>,
}

impl RemoteStore for PostgresStore {
    fn read(&self, registry: &Registry, source: &Source) -> Result<(), LoadError> {
        let address = self.address.as_ref().map_err(Clone::clone)?;
        // On another thread, since the caller's may be running an async runtime.
        let latest =
            thread::scope(|threads| threads.spawn(|| Database::connect(address)?.latest()).join());
        match latest.unwrap_or_else(|panic| std::panic::resume_unwind(panic))? {
            Some((revision, text)) => registry.apply_revision(
                address.name(),
                revision.stamp(),
                &source.environment,
                &text,
            ),
            None => Ok(()),
        }
    }

    fn follow(
        &self,
        registry: &Registry,
        source: &Source,
        report: Reporter,
    ) -> Result<Box<dyn Send + Sync>, LoadError> {
        Ok(Box::new(replica::start(self.address.clone()?, registry, source, report)?))
    }
}

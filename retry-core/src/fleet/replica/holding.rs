//! Which revision a replica holds, and what is wrong. It outlasts each connection.

use crate::{
    LoadError, Registry, Source,
    fleet::{Address, report},
    rules::{Reporter, Stamp},
};
use std::hash::{BuildHasher, RandomState};

pub struct Holding {
    pub address: Address,
    pub registry: Registry,
    pub environment: String,
    pub id: u64,
    pub name: String,
    /// Its rules are in force.
    pub held: Stamp,
    /// The latest that was read, which is `held` unless it had a fault.
    pub read: Stamp,
    /// The database's latest.
    latest: Stamp,
    fault: Option<LoadError>,
    /// The live replicas, when this one last connected.
    pub fleet_size: u64,
    report: Reporter,
    reported: Option<LoadError>,
    /// The failures that have been reported since the last contact.
    outage: Vec<LoadError>,
}

impl Holding {
    pub fn new(address: Address, registry: &Registry, source: &Source, report: Reporter) -> Self {
        let host_and_pid =
            || format!("{}:{}", whoami::hostname().unwrap_or_default(), std::process::id());
        Self {
            address,
            registry: registry.clone(),
            environment: source.environment.clone(),
            // Its keys come from the system's randomness, so no two containers share one.
            id: RandomState::new().hash_one(()),
            name: report::short(&source.replica_name.clone().unwrap_or_else(host_and_pid)),
            held: Stamp::default(),
            read: Stamp::default(),
            latest: Stamp::default(),
            fault: None,
            fleet_size: 0,
            report,
            reported: None,
            outage: Vec::new(),
        }
    }

    /// Notes the database's latest revision, and tells whether it is yet to be read.
    ///
    /// A database that was restored from a backup goes back to an older one, which may lack a halt.
    /// That is not read. The next edit is, whatever its number.
    pub fn sees(&mut self, latest: Stamp) -> bool {
        self.latest = latest;
        latest.is_after(self.read)
    }

    pub fn apply(&mut self, stamp: Stamp, text: &str) {
        let Self { registry, address, environment, .. } = self;
        self.fault = registry.apply_revision(address.name(), stamp, environment, text).err();
        self.read = stamp;
        if self.fault.is_none() {
            self.held = stamp;
        }
    }

    /// Why the rules in force are not those of the latest revision.
    pub fn fault(&self) -> Option<LoadError> {
        if !self.latest.is_before(self.read) {
            return self.fault.clone();
        }
        let (now, before) = (self.latest.revision, self.read.revision);
        let message = format!("the database has gone back from revision {before} to {now}");
        Some(LoadError::new(
            self.address.name(),
            message,
            "replicas follow it again from its next edit",
        ))
    }

    /// Reports the fault, or else the database's `refusal` of a check-in, if that is news.
    pub fn make_contact(&mut self, refusal: Option<&sqlx::Error>) {
        self.outage.clear();
        self.tell(self.fault().or_else(|| refusal.map(|error| self.address.error(error))));
    }

    /// Reports each of the first few ways in which an outage shows, once.
    pub fn lose_contact(&mut self, error: &sqlx::Error) {
        let error = self.address.error(error);
        if self.outage.len() < 8 && !self.outage.contains(&error) {
            self.outage.push(error.clone());
            self.tell(Some(error));
        }
    }

    fn tell(&mut self, error: Option<LoadError>) {
        if self.reported != error {
            self.reported.clone_from(&error);
            (self.report)(error);
        }
    }
}

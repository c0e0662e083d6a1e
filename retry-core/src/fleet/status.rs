//! What the replicas have said of themselves.

use super::{
    Database,
    database::time,
    sql::{BRIEF_LOCK_WAIT, IsLive, Text, unsigned},
};
use crate::LoadError;
use sqlx::Row;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, SystemTime},
};

/// One replica, as of its latest check-in.
#[derive(Clone, Debug)]
pub struct ReplicaState {
    /// Its `replica_name`.
    pub name: String,
    /// The environment that it follows.
    pub environment: String,
    /// The release of this library that it was built with.
    pub build: String,
    /// The revision whose rules it has in force, or 0.
    pub revision: u64,
    /// When that revision was made.
    pub held_made_at: SystemTime,
    /// When the latest revision that it has read was made. A later one than it holds had a fault.
    pub read_made_at: SystemTime,
    /// Why it does not hold the latest revision.
    pub fault: Option<String>,
    /// The time since the check-in.
    pub silence: Duration,
    /// Whether that is short enough for it to count as running.
    pub is_live: bool,
}

/// One site under one policy, over all live replicas.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is that of `RetrySite`")]
pub struct SiteTotals {
    pub name: String,
    pub kind: String,
    pub policy: Option<String>,
    pub rule: Option<String>,
    pub retries: u64,
    pub give_ups: u64,
    /// How many have it.
    pub replicas: u64,
}

/// The names that the live replicas of one environment have.
#[derive(Clone, Debug, Default)]
pub struct KnownNames {
    /// Of `rerun` functions, and of the remote functions whose calls have failed.
    pub functions: BTreeSet<String>,
    /// Of their rules, and of those that their code follows.
    pub rules: BTreeSet<String>,
}

impl Database {
    /// Every replica that has not been silent for long, in order of name.
    pub fn replicas(&self) -> Result<Vec<ReplicaState>, LoadError> {
        let query = format!(
            "{BRIEF_LOCK_WAIT};
            SELECT name, environment, build, revision, held_made_at, read_made_at, fault, {IsLive} AS is_live,
                (extract(epoch FROM now() - seen_at) * 1000)::bigint AS silence
            FROM semantic_retry.replicas WHERE {IsLive} OR seen_at > now() - interval '10 min' ORDER BY name"
        );
        self.read(query, |row| {
            Ok(ReplicaState {
                name: row.try_get("name")?,
                environment: row.try_get("environment")?,
                build: row.try_get("build")?,
                revision: unsigned(row, "revision")?,
                held_made_at: time(row, "held_made_at")?,
                read_made_at: time(row, "read_made_at")?,
                fault: row.try_get("fault")?,
                silence: Duration::from_millis(unsigned(row, "silence")?),
                is_live: row.try_get("is_live")?,
            })
        })
    }

    /// The sites of one environment, busiest first.
    pub fn sites(&self, environment: &str) -> Result<Vec<SiteTotals>, LoadError> {
        let query = format!(
            "{BRIEF_LOCK_WAIT};
            SELECT site.name, kind, policy, rule, count(*) AS replicas,
                sum(retries)::bigint AS retries, sum(give_ups)::bigint AS give_ups
            FROM semantic_retry.replicas, jsonb_to_recordset(report -> 'sites')
                AS site(name text, kind text, policy text, rule text, retries bigint, give_ups bigint)
            WHERE environment = {} AND {IsLive}
            GROUP BY 1, 2, 3, 4 ORDER BY sum(retries) + sum(give_ups) DESC, 1, 3",
            Text(environment)
        );
        self.read(query, |row| {
            Ok(SiteTotals {
                name: row.try_get("name")?,
                kind: row.try_get("kind")?,
                policy: row.try_get("policy")?,
                rule: row.try_get("rule")?,
                retries: unsigned(row, "retries")?,
                give_ups: unsigned(row, "give_ups")?,
                replicas: unsigned(row, "replicas")?,
            })
        })
    }

    /// By environment, for each that has a live replica.
    pub fn known_names(&self) -> Result<BTreeMap<String, KnownNames>, LoadError> {
        // Replicas of one build say the same, so few rows are left.
        let query = format!(
            "{BRIEF_LOCK_WAIT};
            SELECT DISTINCT environment, (report -> 'functions')::text AS functions, (report -> 'rules')::text AS rules
            FROM semantic_retry.replicas WHERE {IsLive}"
        );
        let rows = self.read(query, |row| {
            let names = |column| -> sqlx::Result<_> {
                let list: Option<&str> = row.try_get(column)?;
                Ok(list.and_then(|it| serde_json::from_str::<Vec<String>>(it).ok()))
            };
            Ok((row.try_get("environment")?, names("functions")?, names("rules")?))
        })?;
        let mut known = BTreeMap::<String, KnownNames>::new();
        for (environment, functions, rules) in rows {
            let names = known.entry(environment).or_default();
            names.functions.extend(functions.into_iter().flatten());
            names.rules.extend(rules.into_iter().flatten());
        }
        Ok(known)
    }
}

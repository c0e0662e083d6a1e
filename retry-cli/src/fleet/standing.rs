//! Whether a replica has a revision.

use crate::output::{self, GREEN, RED, YELLOW, paint};
use semantic_retry_core::fleet::{LIVE_FOR, ReplicaState, Revision};
use serde_json::{Value as Json, json};
use std::time::UNIX_EPOCH;

/// From the most to the least worth a look.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It will not catch up until someone acts.
    Stuck,
    Behind,
    Silent,
    Current,
}

impl Standing {
    /// `wanted` is `None` before the first edit.
    pub fn of(replica: &ReplicaState, wanted: Option<&Revision>) -> Self {
        let made_at = wanted.map_or(UNIX_EPOCH, |it| it.made_at);
        let has_read_it = replica.read_made_at >= made_at;
        match replica.fault {
            _ if !replica.is_live => Self::Silent,
            Some(_) if has_read_it => Self::Stuck,
            // Just after a restart of the database, it counts as live without having been heard from.
            None if replica.held_made_at >= made_at && replica.silence < LIVE_FOR => Self::Current,
            _ => Self::Behind,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Stuck | Self::Behind => "behind",
            Self::Silent => "silent",
            Self::Current => "current",
        }
    }
}

pub fn data(replica: &ReplicaState, standing: Standing) -> Json {
    json!({
        "name": replica.name,
        "environment": replica.environment,
        "build": replica.build,
        "revision": replica.revision,
        "state": standing.word(),
        "reason": replica.fault,
        "seconds_since_seen": replica.silence.as_secs_f64(),
    })
}

/// A table of the first replicas, each with its reason for being behind.
pub fn table(replicas: &[(Standing, ReplicaState)]) -> Vec<String> {
    const MOST: usize = 20;
    let row = |(standing, replica): &(Standing, ReplicaState)| {
        let colour = match standing {
            Standing::Stuck => RED,
            Standing::Behind | Standing::Silent => YELLOW,
            Standing::Current => GREEN,
        };
        let reason = replica.fault.iter().flat_map(|fault| fault.lines().next());
        let state = reason
            .fold(standing.word().to_owned(), |word, it| format!("{word}: {}", output::plain(it)));
        let (revision, seen) =
            (replica.revision.to_string(), format!("{}s ago", replica.silence.as_secs()));
        [
            output::plain(&replica.name),
            output::plain(&replica.build),
            revision,
            seen,
            paint(colour, state),
        ]
    };
    output::short_table(["REPLICA", "BUILD", "REVISION", "SEEN", "STATE"], replicas, MOST, row)
}

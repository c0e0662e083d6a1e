//! `--wait`.

use super::standing::{self, Standing};
use crate::{
    failure::Exit,
    output::{self, GREEN, Printout, RED, counted, paint},
};
use semantic_retry_core::{
    LoadError,
    fleet::{Database, ReplicaState, Revision},
};
use serde_json::{Value as Json, json};
use std::{
    collections::BTreeSet,
    thread,
    time::{Duration, Instant},
};

/// Waits until no live replica of `environment` is on its way to `revision`, and adds the outcome to
/// `printout`. The edit stands whatever that is.
pub fn for_replicas(
    database: &Database,
    revision: Option<&Revision>,
    environment: Option<&str>,
    limit: Duration,
    printout: &mut Printout,
) {
    let start = Instant::now();
    let replicas = match poll(database, revision, environment, limit) {
        Ok(replicas) => replicas,
        Err(error) => {
            output::error(format_args!("the edit is saved, but the wait for it failed: {error}"));
            printout.exit = Exit::Unconfirmed;
            return;
        }
    };
    let (current, mut others): (Vec<_>, Vec<_>) =
        replicas.into_iter().partition(|(it, _)| *it == Standing::Current);
    others.sort_by_key(|(standing, _)| *standing);
    let behind = others.iter().filter(|(it, _)| *it != Standing::Silent).count();
    let (live, took) = (counted(current.len() + behind, "live replica"), start.elapsed());
    let is_confirmed = behind == 0 && !current.is_empty();
    printout.lines.push(match behind {
        _ if is_confirmed => {
            format!("{} in all {live}, after {took:.0?}.", paint(GREEN, "In force"))
        }
        0 => format!(
            "{}: no live replica follows this store and environment.",
            paint(RED, "NOT CONFIRMED")
        ),
        _ => {
            format!("{}: {behind} of {live} behind, after {took:.0?}.", paint(RED, "NOT CONFIRMED"))
        }
    });
    if others.len() > behind {
        printout.lines.push("A silent replica that is still running may not have it.".into());
    }
    if !others.is_empty() {
        printout.lines.extend(standing::table(&others));
    }
    let others: Json = others.iter().map(|(it, replica)| standing::data(replica, *it)).collect();
    printout.data["wait"] =
        json!({ "confirmed": is_confirmed, "current": current.len(), "others": others });
    if !is_confirmed {
        printout.exit = Exit::Unconfirmed;
    }
}

fn poll(
    database: &Database,
    revision: Option<&Revision>,
    environment: Option<&str>,
    limit: Duration,
) -> Result<Vec<(Standing, ReplicaState)>, LoadError> {
    let (start, mut has_said, mut awaited) = (Instant::now(), false, BTreeSet::new());
    loop {
        let replicas = database.replicas()?.into_iter();
        let meant = replicas.filter(|it| environment.is_none_or(|only| it.environment == only));
        let judge = |mut replica: ReplicaState| match Standing::of(&replica, revision) {
            // It may be dead, or cut off and still retrying.
            Standing::Silent if awaited.contains(&replica.name) => {
                replica.fault = Some("it fell silent before it had the edit".into());
                (Standing::Stuck, replica)
            }
            standing => (standing, replica),
        };
        let replicas: Vec<_> = meant.map(judge).collect();
        let lacks_it = |(it, _): &&(Standing, _)| *it <= Standing::Behind;
        awaited = replicas.iter().filter(lacks_it).map(|(_, it)| it.name.clone()).collect();
        let behind = replicas.iter().filter(|(it, _)| *it == Standing::Behind).count();
        if behind == 0 || start.elapsed() >= limit {
            return Ok(replicas);
        }
        if start.elapsed().as_secs() >= 1 && !std::mem::replace(&mut has_said, true) {
            output::note(format_args!(
                "the edit is saved; waiting for {}",
                counted(behind, "replica")
            ));
        }
        // Often at first, and less so for a large or slow fleet.
        thread::sleep(
            (start.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_millis(500)),
        );
    }
}

//! `status`.

use super::halt;
use crate::{
    arguments::{Format, Location},
    document,
    failure::CommandResult,
    fleet::{
        Fleet, failed,
        standing::{self, Standing},
    },
    output::{self, BOLD, Printout, counted, name, paint, plain},
};
use semantic_retry_core::{fleet::SiteTotals, manifest::Reader};
use serde_json::{Value as Json, json};
use std::{
    io::{IsTerminal, Write},
    thread,
    time::Duration,
};

const MOST_SITES: usize = 40;

pub fn status(location: &Location) -> CommandResult<Printout> {
    let fleet = location.require_fleet("status")?;
    let (latest, text) = fleet.latest()?;
    // A store that this release cannot read is just when the replicas' reasons are needed.
    let store = Reader::salvage(fleet.name(), Some(&text)).inspect_err(|it| output::warning(it));
    let manifest = location.open_manifest().unwrap_or_default();
    let rules = location.select(manifest, &store.unwrap_or_default())?;

    let database = fleet.database()?;
    let replicas = database.replicas().map_err(failed)?.into_iter();
    let replicas = replicas.filter(|it| it.environment == rules.environment);
    let mut replicas: Vec<_> =
        replicas.map(|it| (Standing::of(&it, latest.as_ref()), it)).collect();
    replicas.sort_by_key(|(standing, _)| *standing);
    let sites = database.sites(&rules.environment).map_err(failed)?;

    let revision = latest.map_or(0, |it| it.number);
    let count = |word| replicas.iter().filter(|(it, _)| it.word() == word).count();
    let counts = ["current", "behind", "silent"].map(|word| format!("{} {word}", count(word)));
    let headline = format!("{} is at revision {revision}", name(&rules.environment));
    let mut lines = vec![format!(
        "{}. {}: {}.",
        paint(BOLD, headline),
        counted(replicas.len(), "replica"),
        counts.join(", ")
    )];
    lines.extend(halt::banner(&rules));
    if !replicas.is_empty() {
        lines.extend([String::new()].into_iter().chain(standing::table(&replicas)));
    }
    if !sites.is_empty() {
        lines.extend([String::new()].into_iter().chain(site_table(&sites)));
    }
    let data = json!({
        "environment": rules.environment,
        "revision": revision,
        "halts": rules.halts().map(document::halt).collect::<Json>(),
        "replicas": replicas.iter().map(|(it, replica)| standing::data(replica, *it)).collect::<Json>(),
        "sites": sites.iter().map(site_data).collect::<Json>(),
    });
    Ok(Printout::new(lines, data))
}

/// Prints the status until the output is closed. It outlasts an outage of the database.
pub fn watch(mut location: Location, format: Format) -> CommandResult<Printout> {
    let mut outcome: CommandResult<_> = Ok(status(&location)?);
    loop {
        let clear = if format == Format::Text && std::io::stdout().is_terminal() {
            "\x1b[H\x1b[2J"
        } else {
            ""
        };
        let _ = write!(std::io::stdout(), "{clear}");
        match outcome {
            Ok(printout) => _ = printout.print(format)?,
            Err(failure) => {
                let _ = std::io::stdout().flush();
                failure.messages.iter().for_each(output::error);
                location.fleet.iter_mut().for_each(Fleet::disconnect);
            }
        }
        if writeln!(std::io::stdout(), "{}", if format == Format::Yaml { "---" } else { "" })
            .is_err()
        {
            return Ok(Printout::new(Vec::new(), Json::Null));
        }
        thread::sleep(Duration::from_secs(2));
        outcome = status(&location);
    }
}

fn site_table(sites: &[SiteTotals]) -> Vec<String> {
    let row = |site: &SiteTotals| {
        let unknown = if site.kind == "rerun" {
            "that of an override, or the default"
        } else {
            "none took its failures"
        };
        let policy = site.policy.as_deref().map_or(unknown.into(), plain);
        let policy =
            site.rule.iter().fold(policy, |policy, rule| format!("{policy} (rule {})", name(rule)));
        let count =
            |count: u64| if site.kind == "override" { "-".into() } else { count.to_string() };
        [
            plain(&site.name),
            plain(&site.kind),
            site.replicas.to_string(),
            count(site.retries),
            count(site.give_ups),
            policy,
        ]
    };
    let header = ["SITE", "KIND", "REPLICAS", "RETRIES", "GIVE-UPS", "POLICY"];
    let mut lines = output::short_table(header, sites, MOST_SITES, row);
    lines.push("Counts are of the last five minutes.".into());
    lines
}

fn site_data(site: &SiteTotals) -> Json {
    let SiteTotals { name, kind, policy, rule, retries, give_ups, replicas } = site;
    json!({
        "name": name, "kind": kind, "policy": policy, "rule": rule,
        "replicas": replicas, "retries": retries, "give_ups": give_ups,
    })
}

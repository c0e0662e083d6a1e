//! `history`, `rollback`, `import` and `export`, which deal in whole stores.

use crate::{
    arguments::Location,
    failure::{CommandResult, Exit},
    fleet::{self, Fleet, failed},
    output::{self, GREEN, Printout, paint, plain},
    store::{self, Store},
};
use semantic_retry_core::{fleet::Revision, manifest::is_url};
use serde_json::{Value as Json, json};
use std::path::Path;

pub fn history(location: &Location, limit: u32) -> CommandResult<Printout> {
    let revisions =
        location.require_fleet("history")?.database()?.history(limit).map_err(failed)?;
    let time = |it: &Revision| humantime::format_rfc3339_seconds(it.made_at).to_string();
    let row = |it: &Revision| {
        [
            it.number.to_string(),
            time(it),
            plain(&it.note.author),
            plain(&it.note.reason),
            plain(&it.note.summary),
        ]
    };
    let lines = match Vec::from_iter(revisions.iter().map(row)) {
        rows if rows.is_empty() => vec!["There are no revisions.".into()],
        rows => output::table(["REVISION", "TIME", "AUTHOR", "REASON", "CHANGE"], &rows),
    };
    let entry = |it: &Revision| {
        let note = &it.note;
        json!({ "revision": it.number, "time": time(it), "author": note.author, "reason": note.reason, "change": note.summary })
    };
    Ok(Printout::new(lines, json!({ "revisions": revisions.iter().map(entry).collect::<Json>() })))
}

pub fn rollback(location: &Location, number: u64) -> CommandResult<Printout> {
    let fleet = location.require_fleet("rollback")?;
    let text = match fleet.database()?.revision(number).map_err(failed)? {
        Some((_, text)) => text,
        None if number == 0 => fleet::EMPTY.into(),
        None => {
            let help = "`retry-policy history` lists those that are kept";
            return Err(Exit::Lookup.because(format_args!("there is no revision {number}"), help));
        }
    };
    replace(location, fleet, &text, format!("{} to revision {number}", paint(GREEN, "Rolled back")))
}

pub fn import(location: &Location, file: &Path) -> CommandResult<Printout> {
    let fleet = location.require_fleet("import")?;
    let (store, text) = store::read(as_file(file)?)?;
    if let Some(fault) = store.faults.keys().find_map(|name| store.fault(name)) {
        return Err(fault.clone().into());
    }
    if store.is_blank {
        let help = "check the path; to clear the database's store, use `retry-policy rollback 0`";
        return Err(
            Exit::Invalid.because(format_args!("{} is missing or empty", file.display()), help)
        );
    }
    for (environment, stored) in &store.environments {
        stored.halts.iter().for_each(|halt| location.warn_of_halt(environment, &halt.when));
    }
    replace(location, fleet, &text, format!("{} {}", paint(GREEN, "Imported"), file.display()))
}

fn replace(
    location: &Location,
    fleet: &Fleet,
    text: &str,
    headline: String,
) -> CommandResult<Printout> {
    let before = fleet.lock()?;
    if !location.edits.force {
        refuse_to_lift_other_halts(location, fleet, &before, text)?;
    }
    if before != text || location.edits.force {
        fleet.save(&before, text)?;
    }
    let change = fleet.summary();
    let lines = [headline].into_iter().chain(change.iter().map(|it| format!("  {}", plain(it))));
    Ok(Printout::new(lines.collect(), json!({ "change": change })))
}

/// These commands replace every environment, which someone who has named one may not expect.
fn refuse_to_lift_other_halts(
    location: &Location,
    fleet: &Fleet,
    before: &str,
    after: &str,
) -> CommandResult<()> {
    let Some(meant) = &location.environment else { return Ok(()) };
    let [before, after] = [before, after].map(|it| fleet.readable_part(it));
    for (environment, stored) in before.environments.iter().filter(|(it, _)| *it != meant) {
        let kept = after.environments.get(environment).map_or(&[][..], |it| &it.halts);
        if stored.halts.iter().any(|halt| !halt.has_lapsed() && !kept.contains(halt)) {
            return Err(Exit::Invalid.because(
                format_args!("this would also lift a halt in {}", output::name(environment)),
                "it replaces the store of every environment; if that is meant, add `--force`",
            ));
        }
    }
    Ok(())
}

pub fn export(location: &Location, file: &Path) -> CommandResult<Printout> {
    let (revision, text) = location.require_fleet("export")?.latest()?;
    let target = Store::lock_file(as_file(file)?, location.manifest.as_deref())?;
    if !target.file.is_blank && target.text != text && !location.edits.force {
        let help = "give another path, or add `--force` to replace it";
        return Err(
            Exit::Lookup.because(format_args!("{} holds another store", file.display()), help)
        );
    }
    target.replace(&text)?;
    let number = revision.map_or(0, |it| it.number);
    let line = format!("{} revision {number} to {}", paint(GREEN, "Exported"), file.display());
    Ok(Printout::new(vec![line], json!({ "revision": number })))
}

fn as_file(file: &Path) -> CommandResult<&Path> {
    match is_url(file) || file == Path::new("-") {
        true => Err(Exit::Usage
            .because("this takes the path of a file", "the database is given as `--store`")),
        false => Ok(file),
    }
}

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
    replace(fleet, &text, format!("{} to revision {number}", paint(GREEN, "Rolled back")))
}

pub fn import(location: &Location, file: &Path) -> CommandResult<Printout> {
    let fleet = location.require_fleet("import")?;
    let (store, text) = store::read(refuse_url(file)?)?;
    if let Some(fault) = store.faults.keys().find_map(|name| store.fault(name)) {
        return Err(fault.clone().into());
    }
    if store.is_blank {
        let help = "check the path; to clear the database's store, use `retry-policy rollback 0`";
        return Err(
            Exit::Invalid.because(format_args!("{} is missing or empty", file.display()), help)
        );
    }
    replace(fleet, &text, format!("{} {}", paint(GREEN, "Imported"), file.display()))
}

fn replace(fleet: &Fleet, text: &str, headline: String) -> CommandResult<Printout> {
    let before = fleet.lock()?;
    if before != text {
        fleet.save(&before, text)?;
    }
    let change = fleet.summary();
    let lines = [headline].into_iter().chain(change.iter().map(|it| format!("  {}", plain(it))));
    Ok(Printout::new(lines.collect(), json!({ "change": change })))
}

pub fn export(location: &Location, file: &Path) -> CommandResult<Printout> {
    let (revision, text) = location.require_fleet("export")?.latest()?;
    let target = Store::lock_file(refuse_url(file)?, location.manifest.as_deref())?;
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

fn refuse_url(file: &Path) -> CommandResult<&Path> {
    match is_url(file) {
        true => Err(Exit::Usage
            .because("a URL stands in place of the file", "give the database as `--store`")),
        false => Ok(file),
    }
}

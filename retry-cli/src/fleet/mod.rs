//! A store in a database, and the replicas that follow it.

pub mod help;
mod names;
pub mod standing;
mod summary;
mod wait;

use crate::{
    arguments::{EditOptions, Location},
    failure::{CommandError, CommandResult, Exit},
    output::{self, Printout},
};
use semantic_retry_core::{
    LoadError,
    fleet::{Address, Database, KnownNames, Note, Revision},
    manifest::{Reader, RuleFile, is_url},
};
use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

/// The text of a database that has had no edit.
pub const EMPTY: &str = "retryHalts: {}\n";

/// It connects on first use, since many commands need no store.
#[derive(Debug)]
pub struct Fleet {
    address: Address,
    author: String,
    reason: String,
    force: bool,
    database: OnceCell<Database>,
    known: OnceCell<BTreeMap<String, KnownNames>>,
    /// The latest revision when the edit began, and then the one that it added.
    edit: RefCell<Option<Edit>>,
}

#[derive(Debug)]
struct Edit {
    revision: Option<Revision>,
    is_added: bool,
}

/// A failure of the database.
pub fn failed(error: LoadError) -> CommandError {
    CommandError { exit: Exit::Write, messages: error.messages() }
}

impl Location {
    /// Takes the password out of `store`, before anything can print that.
    pub fn with_fleet(mut self) -> CommandResult<Self> {
        if self.manifest.as_deref().is_some_and(is_url) {
            return Err(
                Exit::Usage.because("the manifest is a URL", "give a database as `--store`")
            );
        }
        if let Some(url) = self.store.take_if(|store| is_url(store)) {
            let address = Address::parse(&url.to_string_lossy());
            let address = address.map_err(|it| CommandError { exit: Exit::Usage, ..it.into() })?;
            self.store = Some(address.name().into());
            self.fleet = Some(Fleet::new(address, &self.edits));
        }
        Ok(self)
    }

    /// Ends a command that may have made an edit.
    pub fn conclude_edit(&self, printout: &mut Printout) -> CommandResult<()> {
        let (EditOptions { reason, wait, .. }, environment) = (&self.edits, self.edited.get());
        if let Some(fleet) = &self.fleet {
            return fleet.conclude(printout, environment.map(String::as_str), *wait);
        }
        if environment.is_some() && reason.is_some() {
            output::warning("a file has no history, so `--reason` is not kept");
        }
        if environment.is_some() && wait.is_some() {
            output::error("the edit is saved, but only replicas of a database can confirm one");
            printout.exit = Exit::Unconfirmed;
        }
        Ok(())
    }

    /// For a `command` that has no meaning for a file.
    pub fn require_fleet(&self, command: &str) -> CommandResult<&Fleet> {
        let help = "pass `--store postgres://…`, or set RETRY_POLICY_STORE to that";
        self.fleet.as_ref().ok_or_else(|| {
            Exit::Usage.because(format_args!("`{command}` needs a store in a database"), help)
        })
    }
}

impl Fleet {
    fn new(address: Address, options: &EditOptions) -> Self {
        let author = options.author.clone().or_else(|| whoami::username().ok()).unwrap_or_default();
        let (reason, (database, known, edit)) =
            (options.reason.clone().unwrap_or_default(), Default::default());
        Self { address, author, reason, force: options.force, database, known, edit }
    }

    pub fn name(&self) -> &Path {
        self.address.name()
    }

    pub fn database(&self) -> CommandResult<&Database> {
        if let Some(database) = self.database.get() {
            return Ok(database);
        }
        let database = Database::connect(&self.address).map_err(failed)?;
        Ok(self.database.get_or_init(|| database))
    }

    /// Makes the next use connect again.
    pub fn disconnect(&mut self) {
        (self.database, self.known) = Default::default();
    }

    /// The latest revision, and the store's text.
    pub fn latest(&self) -> CommandResult<(Option<Revision>, String)> {
        let (revision, text) = self.database()?.latest().map_err(failed)?.unzip();
        Ok((revision, text.unwrap_or_else(|| EMPTY.into())))
    }

    /// What this release can read of a revision's text, which may be nothing.
    pub fn readable_part(&self, text: &str) -> RuleFile {
        Reader::salvage(self.name(), Some(text)).unwrap_or_default()
    }

    /// What the live replicas have, by environment. It only serves advice, so a failure to read it
    /// does not stand in the way of a halt.
    pub fn known(&self) -> &BTreeMap<String, KnownNames> {
        self.known.get_or_init(|| {
            self.database().ok().and_then(|it| it.known_names().ok()).unwrap_or_default()
        })
    }

    /// Starts an edit, and gives the store's text, which no other edit changes meanwhile.
    pub fn lock(&self) -> CommandResult<String> {
        let database = self.database()?;
        // First, since a query that fails would end the edit's transaction.
        self.known();
        let replicas = database.replicas().unwrap_or_default();
        database.lock().map_err(failed)?;
        let (revision, text) = self.latest()?;
        // A replica reads only what is committed, so one that is ahead has seen what is now lost.
        let made_at = revision.as_ref().map_or(UNIX_EPOCH, |it| it.made_at);
        let ahead = replicas.iter().filter(|it| it.is_live && it.read_made_at > made_at).count();
        if ahead > 0 && !self.force {
            return Err(Exit::Invalid.because(
                format_args!(
                    "the database has lost edits, as after a restore, which are still in force in {}",
                    output::counted(ahead, "replica")
                ),
                "the next edit takes those back in every environment, halts included; add `--force`, and then make them again",
            ));
        }
        self.edit.replace(Some(Edit { revision, is_added: false }));
        Ok(text)
    }

    /// Ends the edit, with a revision that has the text `after` in place of `before`.
    pub fn save(&self, before: &str, after: &str) -> CommandResult<()> {
        let summary = summary::of(&self.readable_part(before), &self.readable_part(after));
        let note = Note { author: self.author.clone(), reason: self.reason.clone(), summary };
        let revision = self.database()?.add(after, &note).map_err(failed)?;
        self.database()?.commit().map_err(|error| {
            let message = format!(
                "revision {} may or may not have been saved: {}",
                revision.number,
                error.messages()[0]
            );
            CommandError {
                exit: Exit::Unconfirmed,
                messages: vec![message, "`retry-policy history` will tell".into()],
            }
        })?;
        self.edit.replace(Some(Edit { revision: Some(revision), is_added: true }));
        Ok(())
    }

    /// Adds the revision to what an edit prints, and then waits for the replicas if that is asked for.
    /// `environment` is `None` for an edit of the whole store.
    fn conclude(
        &self,
        printout: &mut Printout,
        environment: Option<&str>,
        wait: Option<Duration>,
    ) -> CommandResult<()> {
        let Some(Edit { revision, is_added }) = self.edit.take() else { return Ok(()) };
        let number = revision.as_ref().map_or(0, |it| it.number);
        if is_added {
            printout.lines.push(format!("Saved as revision {number}."));
        } else {
            self.database()?.abandon().map_err(failed)?;
            printout.lines.push(format!("Nothing has changed since revision {number}."));
        }
        printout.data["revision"] = number.into();
        if let Some(limit) = wait {
            wait::for_replicas(self.database()?, revision.as_ref(), environment, limit, printout);
        }
        Ok(())
    }

    /// What the edit that was just saved did.
    pub fn summary(&self) -> Option<String> {
        let edit = self.edit.borrow();
        Some(edit.as_ref().filter(|it| it.is_added)?.revision.as_ref()?.note.summary.clone())
    }
}

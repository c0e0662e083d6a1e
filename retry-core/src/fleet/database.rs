//! The revisions, as the command reads and adds to them.

use super::{
    Address,
    sql::{self, CHANNEL, Text, VERSION, unsigned},
};
use crate::{LoadError, rules::Stamp};
use sqlx::{Connection, PgConnection, Row, postgres::PgRow};
use std::{
    cell::RefCell,
    fmt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};
use tokio::runtime::Runtime;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the wait for the lock.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(40);
/// History keeps this many revisions, or fewer if their text passes `MAX_HISTORY_BYTES`.
const MAX_HISTORY: u64 = 1000;
const MAX_HISTORY_BYTES: u64 = 64 << 20;

/// Who made an edit, and why.
#[derive(Clone, Debug)]
pub struct Note {
    /// The operator.
    pub author: String,
    /// In their words.
    pub reason: String,
    /// What changed.
    pub summary: String,
}

/// One edit.
#[derive(Clone, Debug)]
pub struct Revision {
    /// From 1, without gaps.
    pub number: u64,
    /// By the database's clock, but later than that of any earlier revision. It tells two revisions of
    /// one number apart, after the database has been restored from a backup.
    pub made_at: SystemTime,
    /// Who made it, and why.
    pub note: Note,
}

impl Revision {
    const COLUMNS: &str = "revision, made_at, author, reason, summary";

    fn of(row: &PgRow) -> sqlx::Result<Self> {
        let [author, reason, summary] = ["author", "reason", "summary"].map(|it| row.try_get(it));
        let note = Note { author: author?, reason: reason?, summary: summary? };
        Ok(Self { number: unsigned(row, "revision")?, made_at: time(row, "made_at")?, note })
    }

    pub(super) fn stamp(&self) -> Stamp {
        let made_at = self.made_at.duration_since(UNIX_EPOCH).unwrap_or_default();
        Stamp { revision: self.number, made_at: made_at.as_micros() as u64 }
    }
}

pub(super) fn time(row: &PgRow, column: &str) -> sqlx::Result<SystemTime> {
    Ok(UNIX_EPOCH + Duration::from_micros(unsigned(row, column)?))
}

/// One blocking connection. Each method fails if the database does, or does not answer in time.
pub struct Database {
    address: Address,
    connection: RefCell<PgConnection>,
    runtime: Runtime,
}

impl Database {
    /// Connects, and creates the tables on first use.
    pub fn connect(address: &Address) -> Result<Self, LoadError> {
        let connect = async {
            let mut connection = PgConnection::connect_with(address.options()).await?;
            sql::create_schema(&mut connection).await?;
            Ok(RefCell::new(connection))
        };
        let open = || {
            let runtime = sql::runtime()?;
            let connection = runtime.block_on(sql::within(CONNECT_TIMEOUT, connect))?;
            Ok(Self { address: address.clone(), connection, runtime })
        };
        open().map_err(|error| address.error(&error))
    }

    /// The latest revision and the store's text, unless there has been no edit.
    pub fn latest(&self) -> Result<Option<(Revision, String)>, LoadError> {
        self.with_text("ORDER BY revision DESC LIMIT 1")
    }

    /// The revision of this number and its text, if history still has it.
    pub fn revision(&self, number: u64) -> Result<Option<(Revision, String)>, LoadError> {
        self.with_text(&format!("WHERE revision = {number}"))
    }

    fn with_text(&self, choice: &str) -> Result<Option<(Revision, String)>, LoadError> {
        let query =
            format!("SELECT {}, store FROM semantic_retry.revisions {choice}", Revision::COLUMNS);
        Ok(self.read(query, |row| Ok((Revision::of(row)?, row.try_get("store")?)))?.pop())
    }

    /// The latest revisions, newest first.
    pub fn history(&self, most: u32) -> Result<Vec<Revision>, LoadError> {
        let columns = Revision::COLUMNS;
        let query = format!(
            "SELECT {columns} FROM semantic_retry.revisions ORDER BY revision DESC LIMIT {most}"
        );
        self.read(query, Revision::of)
    }

    /// Starts an edit. Other edits wait until [`commit`](Self::commit), [`abandon`](Self::abandon) or
    /// the end of the connection; replicas do not.
    pub fn lock(&self) -> Result<(), LoadError> {
        // A command that freezes while it has the lock is cut off, or it would block every halt.
        let statements = "BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL lock_timeout = '30s';
            SET LOCAL idle_in_transaction_session_timeout = '10s';
            LOCK TABLE semantic_retry.revisions IN EXCLUSIVE MODE;
            SELECT version FROM semantic_retry.version";
        match self.read(statements.into(), |row| row.try_get::<i32, _>("version"))?[..] {
            [VERSION] => Ok(()),
            ref found => {
                let message = format!(
                    "its tables are of version {found:?}, and this release writes version {VERSION}"
                );
                Err(LoadError::new(self.address.name(), message, "upgrade retry-policy"))
            }
        }
    }

    /// Adds a revision with this text to the edit, and trims the history.
    pub fn add(&self, text: &str, note: &Note) -> Result<Revision, LoadError> {
        let [author, reason, summary, text] =
            [&note.author, &note.reason, &note.summary, text].map(Text);
        let statements = format!(
            "INSERT INTO semantic_retry.revisions (revision, made_at, author, reason, summary, store)
            SELECT coalesce(max(revision), 0) + 1,
                greatest((extract(epoch FROM clock_timestamp()) * 1e6)::bigint, max(made_at) + 1),
                {author}, {reason}, {summary}, {text}
            FROM semantic_retry.revisions
            RETURNING {};
            DELETE FROM semantic_retry.revisions WHERE revision IN (
                SELECT revision FROM (
                    SELECT revision, count(*) OVER newer AS place, sum(octet_length(store)) OVER newer AS bytes
                    FROM semantic_retry.revisions WINDOW newer AS (ORDER BY revision DESC)
                ) sized WHERE place > {MAX_HISTORY} OR bytes > {MAX_HISTORY_BYTES}
            );
            NOTIFY {CHANNEL}",
            Revision::COLUMNS
        );
        let added = self.read(statements, Revision::of)?.pop();
        added.ok_or_else(|| self.address.error(&sqlx::Error::RowNotFound))
    }

    /// Ends the edit. After an error, it is not known whether the revision was added.
    pub fn commit(&self) -> Result<(), LoadError> {
        self.read("COMMIT".into(), |_| Ok(())).map(drop)
    }

    /// Ends an edit that changed nothing.
    pub fn abandon(&self) -> Result<(), LoadError> {
        self.read("ROLLBACK".into(), |_| Ok(())).map(drop)
    }

    pub(super) fn read<T>(
        &self,
        statements: String,
        read_row: impl Fn(&PgRow) -> sqlx::Result<T>,
    ) -> Result<Vec<T>, LoadError> {
        let connection = &mut self.connection.borrow_mut();
        let rows = self
            .runtime
            .block_on(sql::within(STATEMENT_TIMEOUT, sql::rows(connection, statements)));
        rows.and_then(|rows| rows.iter().map(read_row).collect())
            .map_err(|error| self.address.error(&error))
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Database").field(&self.address).finish()
    }
}

//! Sending statements.
//!
//! They go as plain text, in one round trip each. Bound parameters need a prepared statement, which
//! PgBouncer loses between two transactions.

use crate::rules::Stamp;
use sqlx::{AssertSqlSafe, Executor, PgConnection, Row, postgres::PgRow};
use std::{fmt, io, time::Duration};
use tokio::runtime::{Builder, Runtime};

/// The channel of the notice that each edit sends.
pub const CHANNEL: &str = "semantic_retry";
/// The version that `schema.sql` creates.
pub const VERSION: i32 = 1;

/// Goes before a statement, so that a locked table of replicas holds up no halt. Besides, the server
/// does not notice that a client has left while it waits, so each that gave up would waste a connection.
pub const BRIEF_LOCK_WAIT: &str = "SET LOCAL lock_timeout = '1s'";

/// A replica checks in every 4.5 s, and counts as live until it has been silent for this long.
pub const LIVE_FOR: Duration = Duration::from_secs(15);

/// Whether a replica's row is live. After a restart of the server, each has that long to come back.
pub struct IsLive;

impl fmt::Display for IsLive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = LIVE_FOR.as_secs();
        write!(f, "greatest(seen_at, pg_postmaster_start_time()) > now() - interval '{seconds} s'")
    }
}

/// Any text, as an SQL expression. It goes in hex, so no character of it can end the literal.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("convert_from(decode('")?;
        self.0.bytes().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str("', 'hex'), 'UTF8')")
    }
}

/// [`Text`], or `NULL`.
pub fn nullable(text: Option<&str>) -> String {
    text.map_or_else(|| "NULL".into(), |text| Text(text).to_string())
}

pub fn runtime() -> sqlx::Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

/// A connection that has gone silent never fails by itself.
pub async fn within<T>(
    limit: Duration,
    work: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    let silent = || io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {limit:?}"));
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(silent().into()))
}

/// Runs `statements`, in which all text that is not ours must be a [`Text`].
pub async fn rows(connection: &mut PgConnection, statements: String) -> sqlx::Result<Vec<PgRow>> {
    connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(statements))).await
}

/// A `bigint` that is never negative.
pub fn unsigned(row: &PgRow, column: &str) -> sqlx::Result<u64> {
    Ok(row.try_get::<i64, _>(column)?.try_into().unwrap_or(0))
}

pub fn stamp(row: &PgRow) -> sqlx::Result<Stamp> {
    Ok(Stamp { revision: unsigned(row, "revision")?, made_at: unsigned(row, "made_at")? })
}

/// Creates the tables if this is the first use. Only then does it need the right to.
pub async fn create_schema(connection: &mut PgConnection) -> sqlx::Result<()> {
    const TABLES: &str = "SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = 'semantic_retry'";
    if rows(connection, TABLES.into()).await?.is_empty() {
        // The lock lets only the first of many that start together do it.
        let statements = format!(
            "SET LOCAL transaction_isolation = 'read committed';
            SELECT pg_advisory_xact_lock(hashtext('semantic_retry'));
            DO $$ BEGIN
                IF NOT EXISTS (SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = 'semantic_retry') THEN
                    CREATE SCHEMA semantic_retry;
                END IF;
                IF NOT EXISTS ({TABLES}) THEN
                    {}
                END IF;
            END $$",
            include_str!("schema.sql")
        );
        rows(connection, statements).await?;
    }
    Ok(())
}

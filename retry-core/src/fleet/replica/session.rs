//! One connection of a replica.
//!
//! Every 1.5 s it pings, which is no statement, to learn of a connection that has gone silent. Every
//! third time it checks in instead: one statement that reports its state and asks for the latest
//! revision, in case a notice was lost. So it is never more than 5 s behind.

use super::holding::Holding;
use crate::fleet::{
    report,
    sql::{self, BRIEF_LOCK_WAIT, CHANNEL, IsLive, Text, nullable, stamp, unsigned, within},
};
use sqlx::{
    Acquire, Connection, PgConnection, Row,
    postgres::{PgListener, PgPoolOptions, PgRow},
};
use std::{convert::Infallible, io, time::Duration};
use tokio::time::{Instant, timeout_at};

const TICK: Duration = Duration::from_millis(1500);
const TICKS_PER_CHECK_IN: u32 = 3;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// What surely arrives in a second. A larger store is asked for by itself, and given time to match.
const BYTES_PER_SECOND: u64 = 256 << 10;

pub struct Session {
    listener: PgListener,
    /// The report that the database has.
    sent: Option<String>,
}

impl Session {
    /// After a failure to connect, it first tries a plain connection. The pool that a listener needs
    /// would make many attempts of its own, and hide why they failed.
    pub async fn open(holding: &Holding, was_unreachable: bool) -> sqlx::Result<Self> {
        let options = holding.address.options();
        if was_unreachable {
            within(CONNECT_TIMEOUT, async {
                PgConnection::connect_with(options).await?.close().await
            })
            .await?;
        }
        let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options.clone());
        let mut listener = within(CONNECT_TIMEOUT, PgListener::connect_with(&pool)).await?;
        listener.eager_reconnect(false);
        Ok(Self { listener, sent: None })
    }

    /// Runs until the connection fails.
    pub async fn follow(&mut self, holding: &mut Holding) -> sqlx::Result<Infallible> {
        within(CONNECT_TIMEOUT, sql::create_schema(self.listener.acquire().await?)).await?;
        // It listens before it reads, so that no edit falls in between. A standby refuses to.
        unless_refused(within(ANSWER_TIMEOUT, self.listener.listen(CHANNEL)).await)?.ok();
        self.fetch(holding).await?;
        self.check_in(holding).await?;
        unless_refused(self.tidy(holding).await)?.ok();

        // Each replica starts at a random point of the cycle, so that they do not check in together.
        let mut next_tick = Instant::now() + TICK.mul_f64(fastrand::f64());
        let mut ticks = fastrand::u32(..TICKS_PER_CHECK_IN);
        loop {
            if let Ok(notice) = timeout_at(next_tick, self.listener.try_recv()).await {
                let closed = || {
                    io::Error::new(io::ErrorKind::ConnectionAborted, "the connection was closed")
                };
                notice?.ok_or_else(closed)?;
                // One fetch answers all the notices that have come.
                while self.listener.next_buffered().is_some() {}
                self.fetch(holding).await?;
                self.check_in(holding).await?;
                continue;
            }
            next_tick = Instant::now() + TICK;
            ticks = (ticks + 1) % TICKS_PER_CHECK_IN;
            if ticks > 0 {
                within(ANSWER_TIMEOUT, self.listener.acquire().await?.ping()).await?;
            } else if self.check_in(holding).await? {
                self.fetch(holding).await?;
                self.check_in(holding).await?;
            }
        }
    }

    /// Applies the latest revision, if it is new. Any in between are left out: one of them could lift
    /// a halt for a moment that the latest has again.
    async fn fetch(&mut self, holding: &mut Holding) -> sqlx::Result<()> {
        let mut most_bytes = BYTES_PER_SECOND;
        let mut limit = ANSWER_TIMEOUT;
        loop {
            let query = format!(
                "{BRIEF_LOCK_WAIT};
                SELECT revision, made_at, octet_length(store)::bigint AS bytes,
                    CASE WHEN made_at <> {} AND octet_length(store) <= {most_bytes} THEN store END AS store
                FROM semantic_retry.revisions ORDER BY revision DESC LIMIT 1",
                holding.read.made_at
            );
            let row = self.rows(limit, query).await?.pop();
            let latest = row.as_ref().map(stamp).transpose()?.unwrap_or_default();
            let (true, Some(row)) = (holding.sees(latest), row) else { return Ok(()) };
            let bytes = unsigned(&row, "bytes")?;
            if bytes <= most_bytes {
                if let Some(text) = row.try_get("store")? {
                    holding.apply(latest, text);
                }
                return Ok(());
            }
            (most_bytes, limit) =
                (bytes, ANSWER_TIMEOUT + Duration::from_secs(bytes / BYTES_PER_SECOND));
        }
    }

    /// Reports the replica's state, and tells whether there may be a revision to fetch.
    async fn check_in(&mut self, holding: &mut Holding) -> sqlx::Result<bool> {
        let report = Some(report::of(&holding.registry));
        let fault = holding.fault().and_then(|it| it.messages().into_iter().next());
        let Holding { id, held, read, .. } = holding;
        // A lost check-in is soon made again, so it need not wait for the disk.
        let statement = format!(
            "SELECT *, set_config('synchronous_commit', 'off', true)
            FROM semantic_retry.check_in('{id:016x}', {}, {}, {}, {}, {}, {}, {}, ({})::jsonb)",
            Text(&holding.name),
            Text(&holding.environment),
            Text(env!("CARGO_PKG_VERSION")),
            held.revision,
            held.made_at,
            read.made_at,
            nullable(fault.as_deref().map(report::short).as_deref()),
            nullable(report.as_deref().filter(|_| report != self.sent)),
        );
        // A replica that may not write must still obey halts.
        let rows = unless_refused(self.rows(ANSWER_TIMEOUT, statement).await)?;
        let mut has_news = true;
        if let Some(row) = rows.iter().flatten().next() {
            self.sent = if row.try_get("has_report")? { report } else { None };
            has_news = holding.sees(stamp(row)?);
        }
        holding.make_contact(rows.as_ref().err());
        Ok(has_news)
    }

    /// Removes the rows of replicas that died, and counts the others. Each that connects does this, so
    /// the dead are never more than those of the last ten minutes before that.
    async fn tidy(&mut self, holding: &mut Holding) -> sqlx::Result<()> {
        let statement = format!(
            "{BRIEF_LOCK_WAIT};
            WITH dead AS (
                DELETE FROM semantic_retry.replicas WHERE id IN (
                    SELECT id FROM semantic_retry.replicas
                    WHERE NOT {IsLive} AND seen_at < now() - interval '10 min' FOR UPDATE SKIP LOCKED
                )
            )
            SELECT count(*) AS size FROM semantic_retry.replicas WHERE {IsLive}"
        );
        for row in self.rows(CONNECT_TIMEOUT, statement).await? {
            holding.fleet_size = unsigned(&row, "size")?;
        }
        Ok(())
    }

    /// Takes the replica off the list, so that `--wait` does not wait for it.
    pub async fn leave(mut self, holding: &Holding) {
        let statement = format!(
            "{BRIEF_LOCK_WAIT}; DELETE FROM semantic_retry.replicas WHERE id = '{:016x}'",
            holding.id
        );
        let _ = self.rows(Duration::from_secs(1), statement).await;
    }

    async fn rows(&mut self, limit: Duration, statements: String) -> sqlx::Result<Vec<PgRow>> {
        within(limit, async { sql::rows(self.listener.acquire().await?, statements).await }).await
    }
}

/// Fails if the connection has. A statement that the server only refused is the inner error.
fn unless_refused<T>(outcome: sqlx::Result<T>) -> sqlx::Result<sqlx::Result<T>> {
    match outcome {
        Err(error) if error.as_database_error().is_none() => Err(error),
        outcome => Ok(outcome),
    }
}

//! Retries for PostgreSQL transactions, through [sqlx].
//!
//! ```no_run
//! use semantic_retry::sqlx::{TransactionError, Transactions};
//!
//! # async fn example(pool: sqlx::PgPool) -> Result<(), TransactionError> {
//! let transactions = Transactions::new(pool).serializable();
//! let seats: i64 = transactions
//!     .run(|tx| {
//!         Box::pin(async move {
//!             let take = "UPDATE flights SET seats = seats - 1 WHERE id = 7 RETURNING seats";
//!             Ok::<_, TransactionError>(sqlx::query_scalar(take).fetch_one(&mut **tx).await?)
//!         })
//!     })
//!     .await?;
//! # Ok(()) }
//! ```
//!
//! Your own dependency on sqlx chooses the runtime and TLS. The `sqlx` feature turns on no driver
//! but PostgreSQL's.
//!
//! # Every error
//!
//! This is what `sqlx::Error` says, in [`Transactions`] or outside it. "No effect" is what the
//! error proves by itself, and so what lets an [`Operation`] repeat a statement that is not
//! idempotent. `Transactions` has more proof: any failure of sqlx to connect, any SQLSTATE and any
//! lost session had no effect if `COMMIT` had not been sent.
//!
//! | Error | `error_type` | No effect |
//! |---|---|---|
//! | `PoolTimedOut`: the pool is full, or the server refuses, is silent, is full or is starting | `transient` | yes: nothing was sent |
//! | `Io`: refused, or a failed name lookup | `transient` | yes: nothing was sent |
//! | `Io`: a reset, a close, a timeout, no route | `transient` | no |
//! | `Io`: a missing file, which is the Unix socket during a restart | `transient`; `not-found` in `Transactions` over TCP, where it is a certificate or a key | no |
//! | `Io`: no permission for a socket or a file | `authentication` | no |
//! | `Io`: invalid data, which is how rustls reports a bad certificate or record | `validation` † | no |
//! | `Tls`: the connection broke during the handshake | `transient` | no |
//! | `Protocol`: an error message in answer to the request for TLS | `transient` | no |
//! | any other `Io`, `Tls` or `Protocol`: a bad certificate, a server without TLS, bytes that make no sense | `other` † | no |
//! | PostgreSQL's 40001 and 40P01, MySQL's 1213: a conflict | `transient` | yes: the server rolled back |
//! | 08000, 08001, 08003, 08004, 08006: no connection | `transient` | no |
//! | 53300, 57P01, 57P02, 57P03: the server is full, stopping or starting | `transient` | no |
//! | 25P03, 25P04, 57P05: a session or its transaction timed out | `transient` | no |
//! | `FATAL` or `PANIC` in class 53, 57, 58 or XX: the server is in trouble | `transient` | no |
//! | 28000, 28P01; PgBouncer's 08P01 for a wrong user, password or certificate | `authentication` | no |
//! | PgBouncer's 08P01 for an unknown database or parameter, missing TLS, or a pooling mode without transactions | `database` | no |
//! | any other 08P01 of PgBouncer's: the server crashed or is down, a timeout, too many clients | `transient` | no |
//! | any other SQLSTATE, such as 25006, 57014, or PostgreSQL's own 08P01 | `database` † | no |
//! | MySQL's 1205: a lock timed out | `transient` | no: by default only the statement is undone, and the transaction stays open |
//! | MySQL's 08S01: the link failed | `transient`; `database` for 1153, a packet that is too large | no |
//! | SQLite's `BUSY` and `LOCKED`, with their extended codes | `transient` | no: earlier statements stand, and the transaction can stay open |
//! | SQLite's other codes | `database` | no |
//! | `RowNotFound` | `not-found` | no |
//! | `Configuration`, `InvalidArgument` | `validation` | no |
//! | `Encode`, `Decode`, `ColumnDecode`, `ColumnNotFound`, `ColumnIndexOutOfBounds`, `TypeNotFound`, `AnyDriverError`, `Migrate`, `ConfigFile`, `PoolClosed`, `WorkerCrashed`, `BeginFailed`, `InvalidSavePointStatement` | `other` | no |
//!
//! † In `Transactions` it is `transient` if it ends the session between `BEGIN` and `COMMIT`. For a
//! SQLSTATE, that means the severity `FATAL` or `PANIC`.
//!
//! # Tests against a server
//!
//! In the repository, `.ci/postgres` starts a throwaway server, and a PgBouncer that pools
//! transactions. It installs Debian's packages if they are missing, and turns their services off.
//!
//! ```sh
//! .ci/postgres cargo run -p semantic-retry-examples --example postgres
//! .ci/postgres cargo test -p semantic-retry-adapter-tests --test adapters -- --ignored postgres
//! ```
//!
//! In the tests, a proxy cuts, stalls or drains the connection at the login, `BEGIN`, a statement,
//! the check before `COMMIT`, and `COMMIT`, both before the server has the message and before its
//! answer. The proxy stands before the server, before PgBouncer, or between the two, and the
//! database counts the commits. Of these 90 transactions, the 72 that are hit before `COMMIT`
//! succeed, the 18 that are hit during it give `OutcomeUnknown`, and none commits twice.

mod commit;
mod failure;
mod read_only;

pub use crate::sqlx_errors::{LostCommit, TransactionError};

use crate::{
    Classify, Operation, Prop,
    adapter::{Request, Retrier},
    shared::{BoxFuture, common_options, lock},
};
use commit::commit;
use failure::Failure;
use sqlx::{Executor, PgPool, PgTransaction};
use std::{
    fmt,
    marker::PhantomData,
    sync::{Arc, Mutex},
};

/// Runs transactions on a pool, each as a [managed operation](Operation): from `BEGIN` to `COMMIT`,
/// and again if whichever rule applies says so.
///
/// A serialization failure (40001), a deadlock (40P01), a failure to connect and a connection that
/// is lost before `COMMIT` are transient. A statement is never retried by itself. A connection that
/// is lost during `COMMIT` gives [`TransactionError::OutcomeUnknown`], which no rule can retry.
///
/// Clones share the pool and the budget. A conflict means that another transaction got through, so
/// it is no outage, and the default budget does not pay for it. A hard cap that you set does.
///
/// The pool's `acquire_timeout` limits each wait for a connection.
///
/// A primary that was demoted refuses writes with 25006. [`run`](Self::run) then ends that session
/// with `pg_terminate_backend` and closes the pool's idle connections, so the next attempt connects
/// anew.
#[derive(Clone)]
#[must_use]
pub struct Transactions {
    pool: PgPool,
    begin: &'static str,
    /// The host and the port.
    destination: String,
    /// Without the user and the password.
    uri: String,
    retrier: Arc<Retrier>,
}

impl Transactions {
    /// Transactions at the server's default isolation level, with a budget.
    pub fn new(pool: PgPool) -> Self {
        let options = pool.connect_options();
        let destination = match (options.get_host(), options.get_port()) {
            (directory, port) if directory.starts_with('/') => format!("localhost:{port}"),
            (ipv6, port) if ipv6.contains(':') => {
                format!("[{}]:{port}", ipv6.trim_matches(['[', ']']))
            }
            (host, port) => format!("{}:{port}", host.to_ascii_lowercase()),
        };
        let uri = format!("postgres://{destination}/{}", options.get_database().unwrap_or(""));
        Self { pool, begin: "BEGIN", destination, uri, retrier: Arc::default() }
    }

    /// Begins each transaction at the serializable isolation level.
    pub fn serializable(self) -> Self {
        self.begin_with("BEGIN ISOLATION LEVEL SERIALIZABLE")
    }

    /// Begins each transaction with `statement`, such as `BEGIN ISOLATION LEVEL REPEATABLE READ`.
    pub fn begin_with(mut self, statement: &'static str) -> Self {
        self.begin = statement;
        self
    }

    common_options!();

    /// Runs `body` in a transaction, and commits if it gives `Ok`.
    ///
    /// `body` can run several times, so it must leave nothing behind outside the transaction, and
    /// must not commit by itself. Its future can borrow from the caller.
    ///
    /// Before `COMMIT` it checks, with one more round trip, that `body` has ignored no failed
    /// statement.
    ///
    /// `E` is [`TransactionError`], `anyhow::Error`, a `Box<dyn Error + Send + Sync>`, or a type of
    /// your own whose [`Classify`] passes on what its `sqlx::Error` says.
    ///
    /// ```
    /// use semantic_retry::{Classify, sqlx::TransactionError};
    ///
    /// #[derive(Debug, Classify)]
    /// enum PaymentError {
    ///     NoFunds,
    ///     #[classify(transparent)]
    ///     Database(TransactionError),
    /// }
    ///
    /// impl From<TransactionError> for PaymentError {
    ///     fn from(error: TransactionError) -> Self {
    ///         Self::Database(error)
    ///     }
    /// }
    ///
    /// // For `?` on statements.
    /// impl From<sqlx::Error> for PaymentError {
    ///     fn from(error: sqlx::Error) -> Self {
    ///         Self::Database(error.into())
    ///     }
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// The last error of `body`, unchanged, or a [`TransactionError`] from `BEGIN` or `COMMIT`.
    pub fn run<'env, T, E, F>(&self, body: F) -> impl Future<Output = Result<T, E>> + Send
    where
        F: for<'tx> FnMut(&'tx mut PgTransaction<'env>) -> BoxFuture<'tx, Result<T, E>> + Send,
        T: Send,
        E: From<TransactionError> + Classify + Send,
    {
        // Each attempt has the closure only for as long as it takes to make its future.
        let body = Mutex::new(body);
        let attempts = TransactionBody { on: self, body, env: PhantomData };
        self.run_attempts(attempts)
    }

    /// Apart from `run`, and not an `async fn`: the compiler cannot prove a future `Send` that holds
    /// both `'env` and a closure that is bound to it.
    #[expect(clippy::manual_async_fn)]
    fn run_attempts<T: Send, E: From<TransactionError> + Classify + Send>(
        &self,
        attempts: impl MakeAttempt<Result<T, Failure<E>>> + Send + Sync,
    ) -> impl Future<Output = Result<T, E>> + Send {
        async move {
            let request = TransactionCall { on: self, outcome: PhantomData };
            let outcome = self.retrier.run_async(&request, |_| attempts.attempt()).await;
            outcome.map_err(Failure::into_error)
        }
    }
}

impl fmt::Debug for Transactions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transactions")
            .field("destination", &self.destination)
            .field("begin", &self.begin)
            .field("retrier", &self.retrier)
            .finish_non_exhaustive()
    }
}

struct TransactionCall<'a, T, E> {
    on: &'a Transactions,
    outcome: PhantomData<fn() -> (T, E)>,
}

impl<T, E: Classify> Request for TransactionCall<'_, T, E> {
    type Outcome = Result<T, Failure<E>>;

    fn destination(&self) -> &str {
        &self.on.destination
    }

    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> {
        outcome.as_ref().err().map(Failure::for_rules)
    }

    fn operation(&self) -> Operation<'_> {
        Operation::new("transaction", &self.on.uri).with_property(Prop::DB_TYPE, "postgres")
    }
}

/// Hides the closure's type, and with it `'env`, from `run_attempts`.
trait MakeAttempt<O> {
    fn attempt(&self) -> impl Future<Output = O> + Send;
}

struct TransactionBody<'a, 'env, F> {
    on: &'a Transactions,
    body: Mutex<F>,
    env: PhantomData<&'env ()>,
}

impl<'env, T: Send, E: Classify + Send, F> MakeAttempt<Result<T, Failure<E>>>
    for TransactionBody<'_, 'env, F>
where
    F: for<'tx> FnMut(&'tx mut PgTransaction<'env>) -> BoxFuture<'tx, Result<T, E>> + Send,
{
    async fn attempt(&self) -> Result<T, Failure<E>> {
        let pool = &self.on.pool;
        let begun = pool.begin_with(self.on.begin).await;
        let mut tx = begun.map_err(|error| Failure::at_begin(error, pool))?;
        let body = lock(&self.body)(&mut tx);
        let value = match body.await {
            Ok(value) => value,
            Err(error) if read_only::is_refused_write(&error) => {
                read_only::close_sessions(tx, pool).await;
                return Err(Failure::in_body(error, true));
            }
            Err(error) => {
                // Awaited, so that the locks are free before the wait.
                let lost_session = tx.rollback().await.is_err();
                return Err(Failure::in_body(error, lost_session));
            }
        };
        // After a failed statement that the body ignored, COMMIT rolls back and reports success. Any
        // other statement fails there. It also finds a dead connection while the outcome is still known.
        if let Err(error) = tx.execute("SELECT").await {
            let lost_session = tx.rollback().await.is_err();
            return Err(Failure::before_commit(error, lost_session));
        }
        commit(tx).await.map(|()| value).map_err(Failure::at_commit)
    }
}

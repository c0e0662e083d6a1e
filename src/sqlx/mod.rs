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
/// Clones share the pool and the budget.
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
    /// `E` is [`TransactionError`], `anyhow::Error`, a `Box<dyn Error + Send + Sync>`, or a type of
    /// your own whose [`Classify`] passes on what its `sqlx::Error` says.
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

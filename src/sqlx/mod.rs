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

pub use crate::sqlx_errors::{LostCommit, TransactionError};

use crate::{
    Classify, Operation, Prop,
    adapter::{Request, Retrier},
    shared::{BoxFuture, Witnessed, common_options, lock},
};
use commit::commit;
use sqlx::{PgPool, PgTransaction};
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
        attempts: impl MakeAttempt<Result<T, TransactionFailure<E>>> + Send + Sync,
    ) -> impl Future<Output = Result<T, E>> + Send {
        async move {
            let request = TransactionCall { on: self, outcome: PhantomData };
            let outcome = self.retrier.run_async(&request, |_| attempts.attempt()).await;
            outcome.map_err(|failure| match failure {
                TransactionFailure::Body { error, .. } => error,
                TransactionFailure::Boundary(error) => error.into(),
            })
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

enum TransactionFailure<E> {
    Body {
        error: E,
        lost_connection: bool,
    },
    /// `BEGIN` or `COMMIT` failed. The rules see the error before it becomes an `E`, which could hide what it is.
    Boundary(TransactionError),
}

struct TransactionCall<'a, T, E> {
    on: &'a Transactions,
    outcome: PhantomData<fn() -> (T, E)>,
}

impl<T, E: Classify> Request for TransactionCall<'_, T, E> {
    type Outcome = Result<T, TransactionFailure<E>>;

    fn destination(&self) -> &str {
        &self.on.destination
    }

    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> {
        Some(match outcome.as_ref().err()? {
            // A rollback does not undo what another dependency did before it failed.
            TransactionFailure::Body { error, lost_connection } => Witnessed {
                failure: error as &dyn Classify,
                had_no_effect: *lost_connection || error.property("sql-state").is_some(),
            },
            TransactionFailure::Boundary(error) => {
                Witnessed { failure: error as _, had_no_effect: !error.is_permanent() }
            }
        })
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

impl<'env, T: Send, E: Send, F> MakeAttempt<Result<T, TransactionFailure<E>>>
    for TransactionBody<'_, 'env, F>
where
    F: for<'tx> FnMut(&'tx mut PgTransaction<'env>) -> BoxFuture<'tx, Result<T, E>> + Send,
{
    async fn attempt(&self) -> Result<T, TransactionFailure<E>> {
        let begun = self.on.pool.begin_with(self.on.begin).await;
        let mut tx = begun.map_err(|error| TransactionFailure::Boundary(error.into()))?;
        let body = lock(&self.body)(&mut tx);
        match body.await {
            Ok(value) => commit(tx).await.map(|()| value).map_err(TransactionFailure::Boundary),
            // Awaited, so that the locks are free before the wait.
            Err(error) => Err(TransactionFailure::Body {
                error,
                lost_connection: tx.rollback().await.is_err(),
            }),
        }
    }
}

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

pub use semantic_retry_core::{LostCommit, TransactionError};

use crate::{
    Classify, Operation, Prop,
    adapter::{BoxFuture, Request, Retrier, Witnessed, common_options},
};
use semantic_retry_core::runtime::lock;
use sqlx::{
    Executor, PgPool, PgTransaction,
    postgres::{PgDatabaseError, PgSeverity},
};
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
        let attempts = Attempts { on: self, body, env: PhantomData };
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
            let request = Transaction { on: self, outcome: PhantomData };
            let outcome = self.retrier.run_async(&request, |_| attempts.attempt()).await;
            outcome.map_err(|failure| match failure {
                Failure::Body { error, .. } => error,
                Failure::Boundary(error) => error.into(),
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

enum Failure<E> {
    Body {
        error: E,
        lost_connection: bool,
    },
    /// Of `BEGIN` or `COMMIT`. It is judged before it becomes an `E`, which could hide what it is.
    Boundary(TransactionError),
}

struct Transaction<'a, T, E> {
    on: &'a Transactions,
    outcome: PhantomData<fn() -> (T, E)>,
}

impl<T, E: Classify> Request for Transaction<'_, T, E> {
    type Outcome = Result<T, Failure<E>>;

    fn destination(&self) -> &str {
        &self.on.destination
    }

    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> {
        Some(match outcome.as_ref().err()? {
            // A rollback does not undo what another dependency did before it failed.
            Failure::Body { error, lost_connection } => Witnessed {
                failure: error as &dyn Classify,
                had_no_effect: *lost_connection || error.property("sql-state").is_some(),
            },
            Failure::Boundary(error) => {
                Witnessed { failure: error as _, had_no_effect: !error.is_permanent() }
            }
        })
    }

    fn operation(&self) -> Operation<'_> {
        Operation::new("transaction", &self.on.uri).with_property(Prop::DB_TYPE, "postgres")
    }
}

trait MakeAttempt<O> {
    fn attempt(&self) -> impl Future<Output = O> + Send;
}

struct Attempts<'a, 'env, F> {
    on: &'a Transactions,
    body: Mutex<F>,
    env: PhantomData<&'env ()>,
}

impl<'env, T: Send, E: Send, F> MakeAttempt<Result<T, Failure<E>>> for Attempts<'_, 'env, F>
where
    F: for<'tx> FnMut(&'tx mut PgTransaction<'env>) -> BoxFuture<'tx, Result<T, E>> + Send,
{
    async fn attempt(&self) -> Result<T, Failure<E>> {
        let begun = self.on.pool.begin_with(self.on.begin).await;
        let mut tx = begun.map_err(|error| Failure::Boundary(error.into()))?;
        let body = lock(&self.body)(&mut tx);
        match body.await {
            Ok(value) => commit(tx).await.map(|()| value).map_err(Failure::Boundary),
            // Awaited, so that the locks are free before the wait.
            Err(error) => {
                Err(Failure::Body { error, lost_connection: tx.rollback().await.is_err() })
            }
        }
    }
}

async fn commit(mut tx: PgTransaction<'_>) -> Result<(), TransactionError> {
    // After a failed statement that the body ignored, COMMIT rolls back and reports success. Any
    // other statement fails there. It also finds a dead connection while the outcome is still known.
    tx.execute("SELECT").await?;
    tx.commit().await.map_err(|error| {
        if is_refusal(&error) {
            error.into()
        } else {
            TransactionError::OutcomeUnknown(LostCommit(error))
        }
    })
}

/// Whether an error from `COMMIT` is the server's word that it rolled back. One that ends the
/// session, or tells of trouble with a connection or in the server, can follow the commit.
fn is_refusal(error: &sqlx::Error) -> bool {
    const UNSURE: [&str; 5] = ["08", "40003", "57", "58", "XX"];
    let error = error.as_database_error().and_then(|it| it.try_downcast_ref::<PgDatabaseError>());
    error.is_some_and(|error| {
        error.severity() == PgSeverity::Error
            && !UNSURE.iter().any(|class| error.code().starts_with(class))
    })
}

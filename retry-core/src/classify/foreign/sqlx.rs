//! sqlx's errors, and the error of a transaction.

use crate::{
    Classify, Value,
    classify::{Chain, codes, error_type, forward_classify, is_conflict},
};
use sqlx::postgres::PgDatabaseError;
use std::{borrow::Cow, error::Error, fmt, time::Duration};

/// SQLite's codes are shorter, and are not SQLSTATEs.
fn sql_state(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code().filter(|code| code.len() == 5)
}

#[diagnostic::do_not_recommend]
impl Classify for sqlx::Error {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let own = match (name, self) {
            ("sql-state", _) => sql_state(self).map(Value::from),
            ("db-type", Self::Database(error)) => {
                error.try_downcast_ref::<PgDatabaseError>().map(|_| Value::text("postgres"))
            }
            (_, Self::Io(error)) => return error.property(name),
            (_, Self::Database(_)) => {
                error_type(name, sql_state(self).as_deref().map_or("database", codes::of_sql_state))
            }
            (_, Self::PoolTimedOut) => error_type(name, "transient"),
            (_, Self::RowNotFound) => error_type(name, "not-found"),
            (_, Self::Configuration(_) | Self::InvalidArgument(_)) => {
                error_type(name, "validation")
            }
            _ => error_type(name, "other"),
        };
        own.or_else(|| Chain(self.source()?).property(name))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.source()?.retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.source().is_some_and(Classify::is_permanent)
    }

    fn had_no_effect(&self) -> bool {
        match self {
            Self::PoolTimedOut => true,
            Self::Io(error) => error.had_no_effect(),
            _ => sql_state(self).is_some_and(|state| is_conflict(&state)),
        }
    }
}

/// Why a transaction is not known to have committed.
///
/// Both variants print a summary, and have sqlx's error among their sources.
#[derive(Debug)]
pub enum TransactionError {
    /// Nothing was committed.
    RolledBack(sqlx::Error),
    /// `COMMIT` was sent and no verdict came back, so the transaction may have committed. This is
    /// permanent: no enclosing schedule or `rerun` function that can see it runs again.
    OutcomeUnknown(LostCommit),
}

/// What is inside [`TransactionError::OutcomeUnknown`]. As a link of its own in the source chain, it
/// keeps the failure permanent under a wrapper such as thiserror's `#[error(transparent)]`.
#[derive(Debug)]
pub struct LostCommit(pub sqlx::Error);

impl fmt::Display for LostCommit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("COMMIT got no verdict")
    }
}

impl Error for LostCommit {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

#[diagnostic::do_not_recommend]
impl Classify for LostCommit {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        error_type(name, "permanent").or_else(|| self.0.property(name))
    }

    fn is_permanent(&self) -> bool {
        true
    }
}

impl TransactionError {
    /// sqlx's own error.
    pub fn get_ref(&self) -> &sqlx::Error {
        let (Self::RolledBack(error) | Self::OutcomeUnknown(LostCommit(error))) = self;
        error
    }
}

/// For `?` on the statements inside a transaction.
impl From<sqlx::Error> for TransactionError {
    fn from(error: sqlx::Error) -> Self {
        Self::RolledBack(error)
    }
}

// `RolledBack` does not vouch for "no effect": `?` also makes one from a statement that ran outside
// any transaction.
forward_classify! {
    [] TransactionError => |error| match error {
        TransactionError::RolledBack(error) => error as &dyn Classify,
        TransactionError::OutcomeUnknown(lost) => lost,
    };
}

impl fmt::Display for TransactionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RolledBack(_) => "the transaction was not committed",
            Self::OutcomeUnknown(_) => "the transaction may have committed",
        })
    }
}

impl Error for TransactionError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(match self {
            Self::RolledBack(error) => error,
            Self::OutcomeUnknown(lost) => lost,
        })
    }
}

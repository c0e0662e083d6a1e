//! sqlx's errors, and the error of a transaction.

mod database;

use crate::{
    Classify, Value,
    classify::{Chain, error_type, forward_classify, is_conflict},
};
use std::{borrow::Cow, error::Error, fmt, io, time::Duration};

fn sql_state(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    database::sql_state(error.as_database_error()?)
}

/// The `error-type`, where it is not left to the error's source.
fn own_error_type(error: &sqlx::Error) -> Option<&'static str> {
    use sqlx::Error::*;
    Some(match error {
        Database(error) => database::error_type(&**error),
        // A server removes its Unix socket while it restarts.
        Io(error) if error.kind() == io::ErrorKind::NotFound && error.get_ref().is_none() => {
            "transient"
        }
        Io(_) => return None,
        Tls(error) if is_broken_handshake(&**error) => "transient",
        // 0x45 starts an error message, which is how a server says that it cannot start a process.
        Protocol(text) if text.contains("response from SSLRequest: 0x45") => "transient",
        PoolTimedOut => "transient",
        RowNotFound => "not-found",
        Configuration(_) | InvalidArgument(_) => "validation",
        _ => "other",
    })
}

/// Whether the connection broke under native-tls. OpenSSL tells of a close only in words.
fn is_broken_handshake(error: &(dyn Error + 'static)) -> bool {
    Chain(error).property("error-type") == Some(Value::text("transient"))
        || error.to_string().to_ascii_lowercase().contains("unexpected eof")
}

/// Whether a lost session can be the cause of `error`, which a broken constraint, say, cannot.
fn may_be_lost_session(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Database(error) => database::ends_session(&**error),
        _ => matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_)),
    }
}

#[diagnostic::do_not_recommend]
impl Classify for sqlx::Error {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let own = match (name, self) {
            ("sql-state", _) => sql_state(self).map(Value::from),
            ("db-type", Self::Database(error)) => {
                database::postgres(&**error).map(|_| Value::text("postgres"))
            }
            // For `Transactions`, which sees this error only through the closure's own type.
            ("sql-session-error", _) => may_be_lost_session(self).then_some(Value::Boolean(true)),
            ("error-type", _) => own_error_type(self).map(Value::text),
            _ => None,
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

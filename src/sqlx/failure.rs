//! How an attempt at a transaction failed, and what the rules are told of it.

use super::TransactionError;
use crate::{Classify, Value, shared::Witnessed};
use sqlx::PgPool;
use std::{io, time::Duration};

pub(super) struct Failure<E> {
    cause: Cause<E>,
    /// The `error-type`, where the attempt knows more than its error does.
    error_type: Option<&'static str>,
    had_no_effect: bool,
}

enum Cause<E> {
    Body(E),
    /// The rules see this error before it becomes an `E`, which could hide what it is.
    Boundary(TransactionError),
}

impl<E: Classify> Failure<E> {
    /// No connection could be had, or `BEGIN` failed.
    pub fn at_begin(error: sqlx::Error, pool: &PgPool) -> Self {
        let options = pool.connect_options();
        let has_unix_socket = options.get_socket().is_some() || options.get_host().starts_with('/');
        // The error does not name the file. Where there is no socket, it is a certificate or a key.
        let lacks_file =
            matches!(&error, sqlx::Error::Io(it) if it.kind() == io::ErrorKind::NotFound);
        let error_type = (lacks_file && !has_unix_socket).then_some("not-found");
        Self { cause: Cause::Boundary(error.into()), error_type, had_no_effect: true }
    }

    pub fn in_body(error: E, lost_session: bool) -> Self {
        let error_type = of_lost_session(&error, lost_session);
        Self {
            error_type,
            // A rollback does not undo what another dependency did before it failed.
            had_no_effect: error_type.is_some() || error.property("sql-state").is_some(),
            cause: Cause::Body(error),
        }
    }

    /// The check between the body and `COMMIT` failed.
    pub fn before_commit(error: sqlx::Error, lost_session: bool) -> Self {
        let error_type = of_lost_session(&error, lost_session);
        Self { cause: Cause::Boundary(error.into()), error_type, had_no_effect: true }
    }

    pub fn at_commit(error: TransactionError) -> Self {
        let had_no_effect = matches!(error, TransactionError::RolledBack(_));
        Self { cause: Cause::Boundary(error), error_type: None, had_no_effect }
    }

    pub fn for_rules(&self) -> impl Classify {
        let error: &dyn Classify = match &self.cause {
            Cause::Body(error) => error,
            Cause::Boundary(error) => error,
        };
        let failure = Retyped { error, error_type: self.error_type };
        Witnessed { failure, had_no_effect: self.had_no_effect }
    }

    pub fn into_error(self) -> E
    where
        E: From<TransactionError>,
    {
        match self.cause {
            Cause::Body(error) => error,
            Cause::Boundary(error) => error.into(),
        }
    }
}

/// A lost session is transient, whatever form its error takes. An error that has another cause, such
/// as one of the caller's own, stays what it is.
fn of_lost_session(error: &impl Classify, lost_session: bool) -> Option<&'static str> {
    let is_its_error = error.property("sql-session-error").is_some() && !error.is_permanent();
    (lost_session && is_its_error).then_some("transient")
}

/// An error with another `error-type`, if one is given.
struct Retyped<'a> {
    error: &'a dyn Classify,
    error_type: Option<&'static str>,
}

impl Classify for Retyped<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let error_type = self.error_type.filter(|_| name == "error-type");
        error_type.map(Value::text).or_else(|| self.error.property(name))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.error.retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.error.is_permanent()
    }
}

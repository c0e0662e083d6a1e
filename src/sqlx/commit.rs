//! Commits a transaction, and tells a rollback from an outcome that nobody knows.

use super::{LostCommit, TransactionError};
use sqlx::{
    PgTransaction,
    postgres::{PgDatabaseError, PgSeverity},
};

pub(super) async fn commit(tx: PgTransaction<'_>) -> Result<(), TransactionError> {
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
/// PgBouncer's errors are among those: it says 08P01 whether or not it had passed `COMMIT` on.
fn is_refusal(error: &sqlx::Error) -> bool {
    const UNSURE: [&str; 5] = ["08", "40003", "57", "58", "XX"];
    let error = error.as_database_error().and_then(|it| it.try_downcast_ref::<PgDatabaseError>());
    error.is_some_and(|error| {
        error.severity() == PgSeverity::Error
            && !UNSURE.iter().any(|class| error.code().starts_with(class))
    })
}

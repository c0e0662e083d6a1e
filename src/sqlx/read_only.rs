//! Gets rid of sessions on a server that no longer takes writes, as after a failover.

use crate::{Classify, Value};
use sqlx::{Executor, PgPool, PgTransaction};

pub(super) fn is_refused_write(error: &impl Classify) -> bool {
    error.property("sql-state") == Some(Value::text("25006"))
}

/// Rolls back, and ends the session of `tx` and the pool's idle ones, which are likely to be on the
/// same server. The next attempt then connects anew, to wherever the host's name now leads.
pub(super) async fn close_sessions(mut tx: PgTransaction<'_>, pool: &PgPool) {
    // sqlx cannot close a connection that a transaction owns, so the server is asked to. Behind
    // PgBouncer, that also ends the connection that matters: the one from PgBouncer to the server.
    // A role taken with SET ROLE may lack the right to do it.
    const END_SESSION: &str =
        "ROLLBACK; SET LOCAL ROLE NONE; SELECT pg_terminate_backend(pg_backend_pid())";
    // Success shows as an error. The pool tests the connection as it comes back, and drops it.
    let _ = tx.execute(END_SESSION).await;
    for mut idle in (0..pool.num_idle()).map_while(|_| pool.try_acquire()) {
        idle.close_on_drop();
    }
}

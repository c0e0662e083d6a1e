//! The errors that a database sends: those of PostgreSQL, PgBouncer, MySQL and SQLite.
//!
//! Naming the error types of MySQL and SQLite would build their drivers into every program, so
//! those errors are known by their code and their text.

use crate::classify::codes;
use sqlx::{
    error::DatabaseError,
    postgres::{PgDatabaseError, PgSeverity},
};
use std::borrow::Cow;

pub(super) fn postgres(error: &dyn DatabaseError) -> Option<&PgDatabaseError> {
    error.try_downcast_ref()
}

/// SQLite's codes are shorter, and are not SQLSTATEs.
pub(super) fn sql_state(error: &dyn DatabaseError) -> Option<Cow<'_, str>> {
    error.code().filter(|code| code.len() == 5)
}

/// Whether PostgreSQL closes the connection after this error.
pub(super) fn ends_session(error: &dyn DatabaseError) -> bool {
    postgres(error).is_some_and(|it| matches!(it.severity(), PgSeverity::Fatal | PgSeverity::Panic))
}

pub(super) fn error_type(error: &dyn DatabaseError) -> &'static str {
    match (postgres(error), sql_state(error)) {
        (Some(error), _) => of_postgres(error),
        (None, Some(state)) => of_mysql(error, &state),
        (None, None) => of_sqlite(error),
    }
}

fn of_postgres(error: &PgDatabaseError) -> &'static str {
    // Out of resources, stopped by an operator, or broken. The other classes that end a session
    // refuse a login, and would refuse the next one too.
    const SERVER_TROUBLE: [&str; 4] = ["53", "57", "58", "XX"];
    let is_server_trouble = |state: &str| SERVER_TROUBLE.iter().any(|it| state.starts_with(it));
    match error.code() {
        // PostgreSQL names the function that raised an error, and PgBouncer does not. From
        // PostgreSQL, this code is a mistake of the client's, such as a parameter with no value.
        "08P01" if error.routine().is_some() => "database",
        "08P01" => of_pgbouncer(error.message()),
        state if ends_session(error) && is_server_trouble(state) => "transient",
        state => codes::of_sql_state(state),
    }
}

/// PgBouncer has one code for its errors, so only the text tells a refusal from an outage.
fn of_pgbouncer(message: &str) -> &'static str {
    const REFUSED_LOGIN: [&str; 6] = [
        "authentication failed",
        "certificate required",
        "empty password",
        "login rejected",
        "no such user",
        "wrong password type",
    ];
    const MISCONFIGURED: [&str; 6] = [
        "does not exist",
        "no such database",
        "no username",
        "not allowed",
        "SSL required",
        "unsupported startup parameter",
    ];
    let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    if says_any(&REFUSED_LOGIN) {
        "authentication"
    } else if says_any(&MISCONFIGURED) {
        "database"
    } else {
        "transient"
    }
}

fn of_mysql(error: &dyn DatabaseError, state: &str) -> &'static str {
    const LOCK_WAIT_TIMEOUT: &str = "1205";
    // It has the SQLSTATE of a lost connection, but the same packet would fail again.
    const PACKET_TOO_LARGE: &str = "1153";
    // The text is like "1205 (HY000): Lock wait timeout exceeded".
    match error.to_string().split_once(" (") {
        Some((LOCK_WAIT_TIMEOUT, _)) => "transient",
        Some((PACKET_TOO_LARGE, _)) => "database",
        _ => codes::of_sql_state(state),
    }
}

fn of_sqlite(error: &dyn DatabaseError) -> &'static str {
    const BUSY: u16 = 5;
    const LOCKED: u16 = 6;
    // The low byte of an extended code is its primary code.
    match error.code().and_then(|code| code.parse::<u16>().ok()).map(|code| code & 0xff) {
        Some(BUSY | LOCKED) => "transient",
        _ => "database",
    }
}

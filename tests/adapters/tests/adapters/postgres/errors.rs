//! What the errors of each driver say, without a database.

use super::proxy::error_message;
use crate::classify::assert_says;
use semantic_retry_adapter_tests::listen;
use sqlx::{
    Connection, PgConnection,
    error::{DatabaseError, ErrorKind},
};
use std::{borrow::Cow, error::Error, fmt, io};
use tokio::io::AsyncWriteExt;

/// The error of a login to a server that answers with this message.
async fn login_error(severity: &str, state: &str, text: &str) -> sqlx::Error {
    let (listener, address) = listen().await;
    let answer = async {
        let (mut client, _) = listener.accept().await.unwrap();
        client.write_all(&error_message(severity, state, text)).await.unwrap();
        client
    };
    let url = format!("postgres://shop@{address}/shop?sslmode=disable");
    tokio::join!(PgConnection::connect(&url), answer).0.unwrap_err()
}

#[tokio::test]
async fn errors_of_postgresql_and_pgbouncer() {
    for (severity, state, text, error_type) in [
        ("FATAL", "08P01", "server conn crashed?", "transient"),
        ("ERROR", "08P01", "query_wait_timeout", "transient"),
        ("FATAL", "08P01", "no more connections allowed (max_client_conn)", "transient"),
        ("FATAL", "08P01", "SASL authentication failed", "authentication"),
        ("FATAL", "08P01", "SSL required", "database"),
        ("FATAL", "08P01", "transaction blocks not allowed in statement pooling mode", "database"),
        ("FATAL", "25P03", "idle in transaction", "transient"),
        ("FATAL", "57P05", "idle session", "transient"),
        ("FATAL", "53200", "out of memory", "transient"),
        ("PANIC", "58030", "could not write", "transient"),
        ("ERROR", "53200", "out of memory", "database"),
        ("ERROR", "57014", "statement timeout", "database"),
        ("ERROR", "08007", "resolution unknown", "database"),
        ("FATAL", "3D000", "no such database", "database"),
    ] {
        let error = login_error(severity, state, text).await;
        assert_says(error, (error_type, Some(state), None, false));
    }
}

#[test]
fn a_tls_handshake_is_transient_only_if_its_connection_broke() {
    let reset = io::Error::from(io::ErrorKind::ConnectionReset);
    assert_says(sqlx::Error::Tls(reset.into()), ("transient", None, None, false));
    assert_says(sqlx::Error::Tls("unexpected EOF".into()), ("transient", None, None, false));
    assert_says(sqlx::Error::Tls("certificate verify failed".into()), ("other", None, None, false));
}

/// Has the code and the text that sqlx's SQLite and MySQL drivers give, whose errors only they can make.
#[derive(Debug)]
struct DriverError {
    code: String,
    text: String,
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Error for DriverError {}

impl DatabaseError for DriverError {
    fn message(&self) -> &str {
        "failed"
    }

    fn code(&self) -> Option<Cow<'_, str>> {
        Some(Cow::from(&self.code))
    }

    fn as_error(&self) -> &(dyn Error + Send + Sync + 'static) {
        self
    }

    fn as_error_mut(&mut self) -> &mut (dyn Error + Send + Sync + 'static) {
        self
    }

    fn into_error(self: Box<Self>) -> Box<dyn Error + Send + Sync> {
        self
    }

    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }
}

#[test]
fn sqlites_busy_and_locked_are_transient_and_prove_nothing() {
    let sqlite = |code: u32| {
        let text = format!("(code: {code}) failed");
        sqlx::Error::from(DriverError { code: code.to_string(), text })
    };
    for code in [5, 261, 517, 773, 6, 262, 518] {
        assert_says(sqlite(code), ("transient", None, None, false));
    }
    // 1555 and 2067 are broken constraints.
    for code in [1, 8, 1555, 2067] {
        assert_says(sqlite(code), ("database", None, None, false));
    }
}

#[test]
fn mysqls_lock_timeout_and_lost_link_are_transient_and_prove_nothing() {
    for (number, state, error_type, had_no_effect) in [
        (1205, "HY000", "transient", false),
        (1053, "08S01", "transient", false),
        (1213, "40001", "transient", true),
        (1153, "08S01", "database", false),
        (1364, "HY000", "database", false),
    ] {
        let error = DriverError { code: state.into(), text: format!("{number} ({state}): failed") };
        assert_says(sqlx::Error::from(error), (error_type, Some(state), None, had_no_effect));
    }
}

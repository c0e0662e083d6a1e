//! The `error-type` of each protocol's codes. The adapters and `retry-policy resolve` both ask here.

use crate::Properties;

pub(super) const HTTP_STATUS: &str = "http-status";

/// The `error-type` that an adapter gives a failure with the protocol code in `failure`, if any.
pub fn implied_error_type(failure: &Properties) -> Option<&'static str> {
    let text = |name| failure.get(name)?.as_text();
    (failure.get("status-code").map(|_| HTTP_STATUS))
        .or_else(|| text("grpc-code").map(of_grpc_code))
        .or_else(|| text("sql-state").map(of_sql_state))
}

pub(super) fn of_grpc_code(name: &str) -> &'static str {
    if name == "UNAVAILABLE" { "transient" } else { "grpc-status" }
}

pub(super) fn of_sql_state(state: &str) -> &'static str {
    match state {
        _ if is_conflict(state) => "transient",
        // No connection. 08P01 is PgBouncer's code for that, and 08S01 is MySQL's.
        "08000" | "08001" | "08003" | "08004" | "08006" | "08P01" | "08S01" => "transient",
        // Too many connections, or a server that is stopping or starting.
        "53300" | "57P01" | "57P02" | "57P03" => "transient",
        // The server ended a session that was idle, or in one transaction, for too long.
        "25P03" | "25P04" | "57P05" => "transient",
        "28000" | "28P01" => "authentication",
        _ => "database",
    }
}

/// A serialization failure or a deadlock, for which the server rolls the transaction back.
pub fn is_conflict(state: &str) -> bool {
    matches!(state, "40001" | "40P01")
}

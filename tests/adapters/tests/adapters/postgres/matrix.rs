//! Each fault at each stage of a transaction, while the database counts the commits.

use super::{
    PATIENT, observed, pgbouncer,
    proxy::{Fault, Moment, Plan, Proxy},
    server, variable,
};
use crate::support::under;
use semantic_retry::sqlx::TransactionError;
use sqlx::{AssertSqlSafe, Executor, PgPool, postgres::PgConnectOptions, query_scalar};

/// Text in the message that starts a session.
const CONNECT: &str = "database\0";
/// `SELECT` is the check that comes just before `COMMIT`.
const STAGES: [&str; 5] = [CONNECT, "BEGIN", "INSERT", "SELECT", "COMMIT"];

fn plans() -> impl Iterator<Item = Plan> {
    let moments = [Moment::BeforeTheServerHasIt, Moment::BeforeItsAnswer];
    let points = STAGES.into_iter().flat_map(move |stage| moments.map(|moment| (stage, moment)));
    points.flat_map(|(stage, moment)| {
        [Fault::Cut, Fault::Stall, Fault::Drain].map(|fault| (stage, moment, fault))
    })
}

/// Runs one transaction for each plan, on the options that `route` gives. Each adds a row to `table`.
async fn assert_matrix(table: &str, route: impl AsyncFn(Plan) -> (Proxy, PgConnectOptions)) {
    let direct = PgPool::connect_with(server()).await.unwrap();
    let create = format!("DROP TABLE IF EXISTS {table}; CREATE TABLE {table} (plan int)");
    direct.execute(AssertSqlSafe(create)).await.unwrap();
    let mut expected_rows = Vec::new();
    for (number, plan) in (0_i32..).zip(plans()) {
        let (proxy, options) = route(plan).await;
        let (transactions, events) = observed(&PgPool::connect_lazy_with(options));
        // Not prepared: PgBouncer before 1.21 cannot pool prepared statements.
        let insert = &format!("INSERT INTO {table} VALUES ({number})");
        let transaction = transactions.run(|tx| {
            Box::pin(async move { Ok(_ = tx.execute(AssertSqlSafe(insert.clone())).await?) })
        });
        let outcome: Result<(), TransactionError> = under(PATIENT, transaction).await;

        assert!(proxy.has_struck(), "{plan:?}: {outcome:?}");
        let (stage, moment, _) = plan;
        if stage == "COMMIT" {
            let is_unknown = matches!(outcome, Err(TransactionError::OutcomeUnknown(_)));
            assert!(is_unknown, "{plan:?}: {outcome:?}");
        } else {
            assert!(outcome.is_ok(), "{plan:?}: {outcome:?}");
            // PgBouncer can repeat a login by itself.
            assert!(stage == CONNECT || events.0.count() > 0, "{plan:?} was not retried");
        }
        if (stage, moment) != ("COMMIT", Moment::BeforeTheServerHasIt) {
            expected_rows.push(number);
        }
    }
    let rows = query_scalar(AssertSqlSafe(format!("SELECT plan FROM {table} ORDER BY plan")));
    let rows: Vec<i32> = rows.fetch_all(&direct).await.unwrap();
    assert_eq!(rows, expected_rows);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn faults_between_the_client_and_the_server() {
    assert_matrix("direct_commits", async |plan| Proxy::before(&server(), plan).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer: run .ci/postgres"]
async fn faults_between_the_client_and_pgbouncer() {
    assert_matrix("pooled_commits", async |plan| Proxy::before(&pgbouncer(), plan).await).await;
}

/// To PgBouncer these are crashes of the server, which it reports as 08P01.
#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer: run .ci/postgres"]
async fn faults_between_pgbouncer_and_the_server() {
    let socket = variable("PGBOUNCER_PROXY_SOCKET");
    let route = async |plan| {
        (Proxy::on_socket(socket.as_ref(), &server(), Some(plan)), pgbouncer().database("proxied"))
    };
    assert_matrix("crashed_commits", route).await;
}

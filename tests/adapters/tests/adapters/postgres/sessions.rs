//! Sessions that cannot start, that are lost, or that can no longer write.

use super::{
    accounts, balances, deposit_and, observed, pgbouncer,
    proxy::{Fault, Moment, Proxy},
    server,
};
use crate::{classify::assert_says, support::*};
use semantic_retry::{
    Classify, Reason,
    sqlx::{TransactionError, Transactions},
};
use semantic_retry_adapter_tests::{Log, listen};
use sqlx::{
    Executor, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
    query, query_scalar,
};
use std::{sync::OnceLock, time::Duration};

async fn do_nothing(on: &Transactions) -> Result<(), TransactionError> {
    on.run(|_| Box::pin(async { Ok(()) })).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_unix_socket_that_is_missing_during_a_restart_is_waited_for() {
    let (pool, directory) = (accounts("restart").await, tempfile::tempdir().unwrap());
    let options = PgConnectOptions::clone(&pool.connect_options()).socket(directory.path());
    let socket = directory.path().join(format!(".s.PGSQL.{}", options.get_port()));
    let restarting = PgPool::connect_lazy_with(options);
    assert_says(restarting.acquire().await.unwrap_err(), ("transient", None, None, false));

    let restarted = OnceLock::new();
    let transactions = Transactions::new(restarting).on_event(move |_| {
        restarted.get_or_init(|| Proxy::on_socket(&socket, &server(), None));
    });
    quickly(deposit_and(&transactions, "SELECT")).await.unwrap();
    assert_eq!(balances(&pool).await[0], 101);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer: run .ci/postgres"]
async fn a_login_that_is_refused_for_good_is_not_retried() {
    for options in [server(), pgbouncer()] {
        for (options, error_type) in [
            (options.clone().password("wrong"), "authentication"),
            (options.clone().username("nobody"), "authentication"),
            (options.clone().database("missing"), "database"),
            (options.options([("no_such_setting", "on")]), "database"),
        ] {
            let (transactions, events) = observed(&PgPool::connect_lazy_with(options));
            let error = quickly(do_nothing(&transactions)).await.unwrap_err();
            assert_eq!(error.property("error-type"), Some(error_type.into()), "{error:?}");
            assert_eq!((events.0.count(), events.reason()), (1, Reason::Filtered));
        }
    }
}

#[tokio::test]
async fn a_login_that_gets_no_answer_is_retried() {
    let (_silent, address) = listen().await;
    let (transactions, events) = observed(&super::unreachable_pool(address));
    quickly(do_nothing(&transactions)).await.unwrap_err();
    assert_eq!((events.last().attempt(), events.reason()), (4, Reason::Exhausted));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn the_servers_own_08p01_is_a_mistake_in_the_program() {
    let pool = PgPool::connect_with(server()).await.unwrap();
    let unbound = query("SELECT $1::int").execute(&pool).await.unwrap_err();
    assert_says(unbound, ("database", Some("08P01"), None, false));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer: run .ci/postgres"]
async fn a_session_that_the_server_ends_before_commit_is_retried() {
    const KILL: &str = "SELECT pg_terminate_backend(pg_backend_pid())";
    const IDLE: &str = "SET LOCAL idle_in_transaction_session_timeout = 1";
    for options in [server(), pgbouncer()] {
        for ending in [KILL, IDLE] {
            let (transactions, events) = observed(&PgPool::connect_lazy_with(options.clone()));
            let mut is_first = true;
            let transaction = transactions.run(|tx| {
                let is_first = std::mem::take(&mut is_first);
                Box::pin(async move {
                    if is_first {
                        // Only the end of the session leaves this loop.
                        loop {
                            tx.execute(ending).await?;
                            tokio::time::sleep(Duration::from_millis(20)).await;
                        }
                    }
                    Ok::<_, TransactionError>(())
                })
            });
            quickly(transaction).await.unwrap();
            assert!(events.0.count() > 0, "{ending}");
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_session_that_is_garbled_before_commit_is_retried() {
    for stage in ["UPDATE", "SELECT"] {
        let pool = accounts("garbled").await;
        let plan = (stage, Moment::BeforeItsAnswer, Fault::Garble);
        let (_proxy, proxied) = Proxy::before(&pool.connect_options(), plan).await;
        let (transactions, events) = observed(&PgPool::connect_lazy_with(proxied));
        quickly(deposit_and(&transactions, "VALUES (1)")).await.unwrap();
        assert_eq!((events.0.count(), balances(&pool).await[0]), (1, 101), "{stage}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn an_error_of_your_own_stays_yours_when_the_session_is_lost_too() {
    for kind in [std::io::ErrorKind::InvalidInput, std::io::ErrorKind::TimedOut] {
        let plan = ("ROLLBACK", Moment::BeforeItsAnswer, Fault::Cut);
        let (proxy, proxied) = Proxy::before(&server(), plan).await;
        let (transactions, events) = observed(&PgPool::connect_lazy_with(proxied));
        let pay = move || Err(std::io::Error::new(kind, "not paid").into());
        let outcome: anyhow::Result<()> =
            quickly(transactions.run(|_| Box::pin(async move { pay() }))).await;
        assert_eq!(outcome.unwrap_err().to_string(), "not paid");
        assert_eq!((proxy.has_struck(), events.last().attempt()), (true, 1));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_rule_that_retries_25006_gets_a_new_session() {
    let direct = accounts("failover").await;
    let role = "DROP ROLE IF EXISTS failover_writer;
        CREATE ROLE failover_writer IN ROLE pg_read_all_data, pg_write_all_data";
    direct.execute(role).await.unwrap();
    let options = PgConnectOptions::clone(&direct.connect_options());
    let pool = PgPoolOptions::new().max_connections(3).connect_lazy_with(options);
    let mut sessions = Vec::new();
    for _ in 0..3 {
        // As on a primary that was demoted. The role has no right to end the session.
        let demote = "SET default_transaction_read_only = on; SET ROLE failover_writer";
        let mut session = pool.acquire().await.unwrap();
        session.execute(demote).await.unwrap();
        sessions.push(session);
    }
    drop(sessions);
    while pool.num_idle() < 3 {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }

    let (transactions, pids) = (Transactions::new(pool), &Log::<i32>::default());
    let write = transactions.run(|tx| {
        Box::pin(async move {
            pids.push(query_scalar("SELECT pg_backend_pid()").fetch_one(&mut **tx).await?);
            tx.execute("UPDATE accounts SET balance = 7").await?;
            Ok::<_, TransactionError>(())
        })
    });
    under("immediate().only_when(sql_state == 25006).max_retries(1)", write).await.unwrap();
    assert!(matches!(pids.all()[..], [first, second] if first != second));
    assert_eq!(balances(&direct).await, [7; 4]);
}

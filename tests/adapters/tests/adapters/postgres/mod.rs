//! Transactions, on the server that `DATABASE_URL` names. `.ci/postgres` starts one and runs these.

mod errors;
mod matrix;
mod proxy;
mod sessions;

use crate::{
    budget::{GENEROUS, two_retries},
    classify::assert_says,
    support::*,
};
use proxy::{Fault, Moment, Proxy};
use semantic_retry::{
    Classify, Policy, Properties, Reason, retry,
    sqlx::{TransactionError, Transactions},
};
use semantic_retry_adapter_tests::{Log, refusing};
use sqlx::{
    AssertSqlSafe, Executor, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
    query, query_scalar,
};
use std::time::Duration;
use tokio::sync::Barrier;

const PATIENT: &str = "exponential(1ms).max_delay(50ms).with_full_jitter().max_retries(500)";
const CONFLICT: &str = "DO $$ BEGIN RAISE serialization_failure; END $$";

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/postgres"))
}

fn server() -> PgConnectOptions {
    variable("DATABASE_URL").parse().unwrap()
}

/// The same server, through a PgBouncer that pools transactions.
fn pgbouncer() -> PgConnectOptions {
    variable("PGBOUNCER_URL").parse().unwrap()
}

/// A pool whose schema is new, and has four accounts of 100.
async fn accounts(schema: &str) -> PgPool {
    let pool = PgPool::connect_with(server().options([("search_path", schema)])).await.unwrap();
    let setup = format!(
        "DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema};
         CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL);
         INSERT INTO accounts SELECT id, 100 FROM generate_series(0, 3) id"
    );
    pool.execute(AssertSqlSafe(setup)).await.unwrap();
    pool
}

async fn balances(pool: &PgPool) -> Vec<i32> {
    query_scalar("SELECT balance FROM accounts ORDER BY id").fetch_all(pool).await.unwrap()
}

fn observed(pool: &PgPool) -> (Transactions, Events) {
    let events = Events::default();
    (Transactions::new(pool.clone()).on_event(events.observer()), events)
}

/// Adds 1 to the first account, and then runs `statement`.
async fn deposit_and(on: &Transactions, statement: &'static str) -> Result<(), TransactionError> {
    on.run(|tx| {
        Box::pin(async move {
            tx.execute("UPDATE accounts SET balance = balance + 1 WHERE id = 0").await?;
            tx.execute(statement).await?;
            Ok(())
        })
    })
    .await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn concurrent_serializable_transfers_end_with_the_right_balances() {
    let pool = accounts("transfers").await;
    let (transactions, events) = observed(&pool);
    let transactions = transactions.serializable().without_budget();
    let (mut expected, mut random) = (vec![100; 4], fastrand::Rng::with_seed(4));
    let mut tasks = Vec::new();
    // Three transfers read before any writes. Among four accounts, two of them must conflict.
    let readers = Log::default();
    for _ in 0..80 {
        let (from, amount) = (random.i32(0..4), random.i32(1..20));
        let mut changes = [(from, -amount), ((from + random.i32(1..4)) % 4, amount)];
        changes.sort_unstable();
        changes.iter().for_each(|(id, change)| expected[*id as usize] += change);
        let (transactions, readers) = (transactions.clone(), readers.clone());
        tasks.push(tokio::spawn(under(PATIENT, async move {
            let (changes, readers) = (&changes, &readers);
            let transfer = transactions.run(|tx| {
                Box::pin(async move {
                    // Reading and then writing loses updates at any weaker isolation level.
                    for (id, change) in changes {
                        let read = query_scalar("SELECT balance FROM accounts WHERE id = $1");
                        let balance: i32 = read.bind(id).fetch_one(&mut **tx).await?;
                        readers.push(());
                        readers.reaches(3).await;
                        let write = query("UPDATE accounts SET balance = $2 WHERE id = $1");
                        write.bind(id).bind(balance + change).execute(&mut **tx).await?;
                    }
                    anyhow::Ok(())
                })
            });
            transfer.await
        })));
    }
    for task in tasks {
        task.await.unwrap().unwrap();
    }
    assert_eq!(balances(&pool).await, expected);
    assert!(events.0.all().iter().any(|event| event.sql_state() == Some("40001")));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_deadlocks_victim_runs_again() {
    let pool = accounts("deadlock").await;
    let ((transactions, events), both_hold_one) = (observed(&pool), &Barrier::new(2));
    let cross = async |ids: [i32; 2]| {
        let mut is_first = true;
        let transaction = transactions.run(|tx| {
            let is_first = std::mem::take(&mut is_first);
            Box::pin(async move {
                let add =
                    |id| query("UPDATE accounts SET balance = balance + 1 WHERE id = $1").bind(id);
                add(ids[0]).execute(&mut **tx).await?;
                if is_first {
                    both_hold_one.wait().await;
                }
                add(ids[1]).execute(&mut **tx).await?;
                Ok::<_, TransactionError>(())
            })
        });
        transaction.await.unwrap();
    };
    tokio::join!(cross([0, 1]), cross([1, 0]));
    assert_eq!(balances(&pool).await, [102, 102, 100, 100]);
    assert_eq!(events.last().sql_state(), Some("40P01"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_conflict_at_commit_runs_the_whole_transaction_again() {
    let pool = accounts("at_commit").await;
    let conflict_once = "CREATE SEQUENCE commits;
        CREATE FUNCTION conflict() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('commits') = 1 THEN RAISE serialization_failure; END IF; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER conflict AFTER UPDATE ON accounts INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION conflict()";
    pool.execute(conflict_once).await.unwrap();
    let (transactions, events) = observed(&pool);
    quickly(deposit_and(&transactions, "SELECT")).await.unwrap();
    assert_eq!((balances(&pool).await[0], events.last().sql_state()), (101, Some("40001")));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn other_errors_roll_back_and_go_only_to_rules_that_ask() {
    const DUPLICATE: &str = "INSERT INTO accounts VALUES (0, 0)";
    let pool = accounts("other_errors").await;
    let (transactions, events) = observed(&pool);
    let error = quickly(deposit_and(&transactions, DUPLICATE)).await.unwrap_err();
    assert_says(error, ("database", Some("23505"), None, false));
    assert_eq!((events.0.count(), events.reason()), (1, Reason::Filtered));

    let asks = "immediate().only_when(db_type == postgres && sql_state == 23505).max_retries(2)";
    under(asks, deposit_and(&transactions, DUPLICATE)).await.unwrap_err();
    assert_eq!((events.last().attempt(), balances(&pool).await[0]), (3, 100));
    assert_says(
        pool.execute(CONFLICT).await.unwrap_err(),
        ("transient", Some("40001"), None, true),
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_failed_statement_that_is_ignored_is_not_reported_as_committed() {
    let pool = accounts("ignored").await;
    let outcome: Result<(), TransactionError> = Transactions::new(pool)
        .run(|tx| Box::pin(async move { Ok(_ = tx.execute("SELECT 1 / 0").await) }))
        .await;
    assert_says(outcome.unwrap_err(), ("database", Some("25P02"), None, false));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn another_dependencys_timeout_in_the_body_is_not_repeated() {
    let (transactions, events) = observed(&accounts("other_dependency").await);
    let time_out = transactions.run(|_| Box::pin(async { Err(semantic_retry::TimedOut.into()) }));
    let outcome: anyhow::Result<()> = quickly(time_out).await;
    assert_eq!((outcome.is_err(), events.reason()), (true, Reason::NotReplaySafe));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn two_tokens_make_three_transactions() {
    let (transactions, events) = observed(&accounts("budget").await);
    let transactions = transactions.with_budget(two_retries());
    let (_, waits) = with_waits(under(GENEROUS, deposit_and(&transactions, CONFLICT))).await;
    assert_eq!((waits.len(), events.last().attempt(), events.reason()), (2, 3, Reason::Budget));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn conflicts_do_not_empty_the_default_budget() {
    let (transactions, events) = observed(&accounts("contention").await);
    let _ =
        quickly(under("immediate().max_retries(120)", deposit_and(&transactions, CONFLICT))).await;
    assert_eq!((events.last().attempt(), events.reason()), (121, Reason::Exhausted));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_connection_cut_during_commit_commits_at_most_once() {
    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn pay(transactions: &Transactions) -> anyhow::Result<()> {
        Ok(deposit_and(transactions, "SELECT").await?)
    }
    for (moment, balance) in [(Moment::BeforeTheServerHasIt, 100), (Moment::BeforeItsAnswer, 101)] {
        let pool = accounts("cut_commit").await;
        let (_proxy, proxied) =
            Proxy::before(&pool.connect_options(), ("COMMIT", moment, Fault::Cut)).await;
        let (transactions, events) = observed(&PgPool::connect_lazy_with(proxied));
        let eager = "immediate().only_when(error_type in [transient, permanent]).max_retries(5)";
        let error = under(eager, pay(&transactions)).await.unwrap_err();
        assert!(matches!(error.downcast_ref(), Some(TransactionError::OutcomeUnknown(_))));
        assert_eq!((events.0.count(), events.reason()), (1, Reason::Permanent));
        assert_eq!(balances(&pool).await[0], balance);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_lost_commit_in_a_derived_error_stops_a_schedule_whatever_its_options() {
    #[derive(Debug, Classify)]
    enum PaymentError {
        #[classify(transparent)]
        Database(TransactionError),
    }
    for option in ["when", "any_error", "with_properties"] {
        let pool = accounts("cut_scheduled").await;
        let plan = ("COMMIT", Moment::BeforeItsAnswer, Fault::Cut);
        let (_proxy, proxied) = Proxy::before(&pool.connect_options(), plan).await;
        let transactions = Transactions::new(PgPool::connect_lazy_with(proxied));
        let pay = || async {
            let insert = "INSERT INTO accounts SELECT max(id) + 1, 0 FROM accounts";
            deposit_and(&transactions, insert).await.map_err(PaymentError::Database)
        };
        let schedule = Policy::immediate().max_retries(3).schedule();
        let transient = |_: &PaymentError| Properties::new().with("error-type", "transient");
        let outcome = match option {
            "when" => schedule.when(|_: &PaymentError| true).retry_async(pay).await,
            "any_error" => schedule.any_error().retry_async(pay).await,
            _ => schedule.with_properties(transient).retry_async(pay).await,
        };
        assert_eq!(balances(&pool).await, [101, 100, 100, 100, 0], "{option}");
        assert!(matches!(
            outcome,
            Err(PaymentError::Database(TransactionError::OutcomeUnknown(_)))
        ));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
async fn a_session_that_is_ended_during_commit_is_an_unknown_outcome() {
    let pool = accounts("ended").await;
    let end_session = "CREATE FUNCTION quit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(10); RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER quit AFTER UPDATE ON accounts INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION quit()";
    pool.execute(end_session).await.unwrap();
    let outcome = quickly(deposit_and(&Transactions::new(pool), "SELECT")).await;
    assert!(matches!(outcome, Err(TransactionError::OutcomeUnknown(_))), "{outcome:?}");
}

/// A pool for an address that refuses.
fn unreachable_pool(address: std::net::SocketAddr) -> PgPool {
    let url = format!("postgres://shop@{address}/shop");
    PgPoolOptions::new().acquire_timeout(Duration::from_millis(20)).connect_lazy(&url).unwrap()
}

#[tokio::test]
async fn a_failure_to_connect_is_retried() {
    let (_socket, address) = refusing();
    let (transactions, events) = observed(&unreachable_pool(address));
    let outcome = quickly(deposit_and(&transactions, "SELECT")).await;
    assert!(matches!(outcome, Err(TransactionError::RolledBack(sqlx::Error::PoolTimedOut))));
    assert_eq!((events.last().attempt(), events.last().host()), (4, Some("127.0.0.1")));
}

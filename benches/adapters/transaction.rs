//! A transaction of one statement, on the server that `DATABASE_URL` names.

use bench_support::{header, race, repeat, row, show};
use futures_util::future::join_all;
use semantic_retry::sqlx::{TransactionError, Transactions};
use sqlx::{Executor, PgPool};

pub fn report() {
    let Ok(url) = std::env::var("DATABASE_URL") else {
        return println!("\nPostgreSQL was not timed: run this under .ci/postgres.");
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let pool = runtime.block_on(PgPool::connect(&url)).unwrap();
    let transactions = Transactions::new(pool.clone());
    let by_hand = async |statements| {
        let mut tx = pool.begin().await.unwrap();
        for _ in 0..statements {
            tx.execute("SELECT 1").await.unwrap();
        }
        tx.commit().await.unwrap();
    };
    let ours = async || {
        let run = transactions.run(|tx| Box::pin(async { Ok(tx.execute("SELECT 1").await?) }));
        run.await.unwrap_or_else(|error: TransactionError| panic!("{error:?}"));
    };

    header(&["Transactions at once", "sqlx alone", "sqlx, one more round trip", "semantic-retry"]);
    for at_once in [1, 8] {
        let times = race(vec![
            repeat("", || runtime.block_on(join_all((0..at_once).map(|_| by_hand(1))))),
            repeat("", || runtime.block_on(join_all((0..at_once).map(|_| by_hand(2))))),
            repeat("", || runtime.block_on(join_all((0..at_once).map(|_| ours())))),
        ]);
        let times = times.iter().map(|(_, nanos)| show(nanos / f64::from(at_once)));
        row(&[at_once.to_string()].into_iter().chain(times).collect::<Vec<_>>());
    }
}

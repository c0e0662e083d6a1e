//! Serializable transactions that conflict, and all commit.
//!
//! `.ci/postgres cargo run -p semantic-retry-examples --example postgres`, or set
//! `DATABASE_URL`. It makes the table `example_tickets`, and drops it again.

use futures_util::future::try_join_all;
use semantic_retry::{
    retry,
    sqlx::{TransactionError, Transactions},
};
use sqlx::{Executor, PgPool, query_scalar};

#[retry(policy = "exponential(5ms).with_full_jitter().max_retries(10)")]
async fn take_ticket(db: &Transactions, holder: &str) -> Result<i32, TransactionError> {
    db.run(|tx| {
        Box::pin(async move {
            let next = "INSERT INTO example_tickets
                SELECT coalesce(max(number), 0) + 1, $1 FROM example_tickets RETURNING number";
            Ok(query_scalar(next).bind(holder).fetch_one(&mut **tx).await?)
        })
    })
    .await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let pool = PgPool::connect(&std::env::var("DATABASE_URL")?).await?;
    pool.execute("CREATE TABLE example_tickets (number int, holder text)").await?;

    let db = Transactions::new(pool.clone()).serializable().on_event(|event| println!("{event}"));
    let tickets =
        try_join_all(["a", "b", "c", "d", "e"].map(|holder| take_ticket(&db, holder))).await;

    pool.execute("DROP TABLE example_tickets").await?;
    println!("tickets: {:?}", tickets?);
    Ok(())
}

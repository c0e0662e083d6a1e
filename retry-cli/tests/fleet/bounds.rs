//! History and dead replicas take bounded space.

use crate::support::{database::Database, eventually, replica::Replica};

/// Adds the revisions from 2 to `last`, each with the text of the SQL expression `store`.
fn fill_history(database: &Database, last: u32, store: &str) {
    database.expect(&["halt"], 0, "revision 1");
    database.sql(&format!(
        "INSERT INTO semantic_retry.revisions
        SELECT number, made_at + number, '', '', '', CASE number WHEN {last} THEN store ELSE {store} END
        FROM semantic_retry.revisions, generate_series(2, {last}) number"
    ));
}

const KEPT: &str = "SELECT min(revision), max(revision), count(*) FROM semantic_retry.revisions";

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn history_keeps_a_thousand_revisions() {
    let database = Database::fresh();
    fill_history(&database, 1200, "store");
    database.expect(&["resume"], 0, "revision 1201");
    assert_eq!(database.sql(KEPT), "202|1201|1000");
    database.expect(&["rollback", "201"], 3, "there is no revision 201");
    database.expect(&["rollback", "202"], 0, "revision 1202");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn history_keeps_64_mib() {
    let database = Database::fresh();
    fill_history(&database, 12, "repeat('#', 7 << 20)");
    database.expect(&["resume"], 0, "revision 13");
    // Nine of 7 MiB, and the two small ones after them.
    assert_eq!(database.sql(KEPT), "3|13|11");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_dead_replica_is_listed_as_silent_and_then_removed() {
    let database = Database::fresh();
    database.expect(&["halt"], 0, "revision 1");
    database.sql(
        "INSERT INTO semantic_retry.replicas
        SELECT name, name, 'prod', '0.1.0', 0, 0, 0, NULL, NULL, now() - name::interval
        FROM unnest(ARRAY['1 min', '11 min', '30 days']) name",
    );
    // A server that has just started counts every replica as live.
    eventually(|| database.replica_states() == ["silent"]);
    let _replica = Replica::start(&database, "shop");
    let names = "SELECT name FROM semantic_retry.replicas ORDER BY name";
    eventually(|| database.sql(names) == "1 min\nshop");
    database.expect(&["resume", "--wait"], 0, "In force in all 1 live replica");
}

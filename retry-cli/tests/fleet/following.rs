//! What a replica does with the revisions that it finds.

use crate::support::{
    database::{Database, create},
    eventually,
    proxy::{Proxy, Verdict},
    replica::Replica,
};
use semantic_retry::Source;
use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};
use test_support::folder::{Folder, many_rules};

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_replica_holds_one_connection_and_gets_a_notice_of_each_edit() {
    let database = Database::fresh();
    let (proxy, notices) = (Proxy::to(&database), Arc::new(AtomicU32::new(0)));
    let count = Arc::clone(&notices);
    proxy.judge(move |message| {
        count.fetch_add((message[0] == b'A').into(), Ordering::SeqCst);
        Verdict::Pass
    });
    let fleet = Replica::fleet(&proxy.database, 4);
    let has_connections = |count: &str| {
        count
            == database.sql(
                "SELECT count(*) FROM pg_stat_activity
                WHERE datname = current_database() AND application_name = 'semantic-retry'",
            )
    };
    database.expect(&["halt", "--wait"], 0, "In force in all 4");
    eventually(|| notices.load(Ordering::SeqCst) == 4 && has_connections("4"));

    drop(fleet);
    eventually(|| has_connections("0"));
    database.expect(&["resume", "--wait"], 5, "no live replica follows");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn replicas_and_the_command_work_through_pgbouncer() {
    let database = Database::fresh().on_port(Database::named_by("PGBOUNCER_URL").port);
    // More than PgBouncer has connections to the server.
    let fleet = Replica::fleet(&database, 25);
    database.expect(&create("api"), 0, "revision 1");
    database.expect(&["halt", "--wait"], 0, "In force in all 25");
    assert!(fleet.iter().all(|it| it.is_halted() && it.has_rule("api")));
    database.expect(&["rollback", "1", "--wait"], 0, "In force in all 25");
    assert!(!fleet.iter().any(Replica::is_halted));
    eventually(|| fleet.iter().all(|it| it.watch.error().is_none()));
    assert_eq!(database.column(&["history"], "revisions", "revision"), [3, 2, 1]);
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_large_store_arrives_whole() {
    let (database, folder) = (Database::fresh(), Folder::new());
    let fleet = Replica::fleet(&database, 1);
    let file = folder.write("store.yaml", many_rules(1000) + "retryHalts: { prod: [when: true] }");
    database.expect(&["import", file.to_str().unwrap(), "--wait"], 0, "In force");
    assert!(fleet[0].is_halted());
    assert_eq!(fleet[0].changes()[0].set.len(), 1000);
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_replica_that_cannot_read_a_revision_keeps_its_rules_and_obeys_halts() {
    let unknown_policy = "retryPolicyDefaults:
  prod:
    new: { priority: 1, predicate: 'true', policy: 'telepathic(1s)' }
";
    for (store, word) in [(unknown_policy, "telepathic"), ("retryQuotas: {}\n", "retryQuotas")] {
        let database = Database::fresh();
        database.expect(&create("api"), 0, "revision 1");
        let replica = &Replica::fleet(&database, 1)[0];

        database.insert_revision(&format!("{store}retryHalts:\n  prod:\n  - when: 'true'\n"));
        eventually(|| database.column(&["status"], "replicas", "reason")[0].is_string());
        assert!(replica.is_halted() && replica.has_rule("api") && !replica.has_rule("new"));
        eventually(|| replica.error().contains(word));
        let status = database.json(&["status"]);
        let row = &status["replicas"][0];
        assert!(status["revision"] == 2 && row["revision"] == 1 && row["state"] == "behind");
        assert!(row["reason"].as_str().unwrap().contains(word), "{row}");

        let output = database.expect(&["rollback", "2", "--wait"], 5, "1 of 1 live replica behind");
        assert!(output.contains("shop-0") && output.contains(word), "{output}");
        database.expect(&["rollback", "1", "--wait"], 0, "In force");
        assert!(!replica.is_halted());
        eventually(|| replica.watch.error().is_none());
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_halt_can_be_added_to_a_revision_that_has_a_faulty_rule() {
    let database = Database::fresh();
    database.expect(&create("api"), 0, "revision 1");
    let replica = &Replica::fleet(&database, 1)[0];
    database.insert_revision("retryPolicyDefaults:\n  prod:\n    new: telepathic(1s)\n");
    database.expect(&["halt", "--wait"], 5, "behind");
    assert!(replica.is_halted() && replica.has_rule("api"));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_database_that_goes_back_lifts_no_halt_until_its_next_edit() {
    let database = Database::fresh();
    let replica = &Replica::fleet(&database, 1)[0];
    database.expect(&create("api"), 0, "revision 1");
    database.expect(&create("lost"), 0, "revision 2");
    database.expect(&["halt", "--wait"], 0, "In force");

    database.sql("DELETE FROM semantic_retry.revisions WHERE revision > 1; NOTIFY semantic_retry");
    eventually(|| replica.error().contains("gone back from revision 3 to 1"));
    eventually(|| database.replica_states() == ["behind"]);
    database.expect(&["status"], 0, "gone back from revision 3 to 1");
    replica.registry.load(&Source::new("prod").store_url(database.url())).unwrap();
    assert!(replica.is_halted() && replica.has_rule("lost"));

    database.expect(&create("other"), 1, "the database has lost edits");
    database.expect(&["resume", "--force", "--wait"], 0, "Saved as revision 2");
    assert!(!replica.is_halted() && replica.has_rule("api") && !replica.has_rule("lost"));
    eventually(|| replica.watch.error().is_none());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_database_that_loses_its_tables_lifts_no_halt() {
    let database = Database::fresh();
    let replica = &Replica::fleet(&database, 1)[0];
    database.expect(&["halt", "--wait"], 0, "In force");
    database.sql("DROP SCHEMA semantic_retry CASCADE; NOTIFY semantic_retry");
    eventually(|| replica.error().contains("gone back from revision 1 to 0"));
    assert!(replica.is_halted());

    // Revision 1 again, but another one.
    database.expect(&[&create("api")[..], &["--force"]].concat(), 0, "Saved as revision 1");
    eventually(|| replica.has_rule("api"));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn tables_of_a_later_version_are_followed_but_not_edited() {
    let database = Database::fresh();
    database.expect(&["halt"], 0, "revision 1");
    database.sql("UPDATE semantic_retry.version SET version = 2");
    database.expect(&["resume"], 4, "upgrade retry-policy");
    assert!(Replica::fleet(&database, 1)[0].is_halted());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn text_cannot_be_applied_over_the_databases_rules() {
    let database = Database::fresh();
    database.expect(&create("api"), 0, "revision 1");
    let replica = &Replica::fleet(&database, 1)[0];
    let error = replica.registry.apply("prod", "{}").unwrap_err();
    assert!(error.to_string().contains("has its store in a database"), "{error}");
    assert!(replica.has_rule("api"));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_locked_table_holds_up_no_halt_and_wastes_no_connection() {
    let database = Database::fresh();
    let replica = &Replica::fleet(&database, 1)[0];
    let connections = "SELECT string_agg(pid::text, ' ') FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'semantic-retry' AND backend_start < now() - interval '0.5 s'";
    eventually(|| !database.sql(connections).is_empty());
    let before = database.sql(connections);
    let mut migration = database.psql("LOCK semantic_retry.replicas; SELECT pg_sleep(60)");
    let mut migration = migration.stdout(std::process::Stdio::null()).spawn().unwrap();
    eventually(|| replica.error().contains("holds a lock"));
    database.expect(&["halt"], 0, "revision 1");
    eventually(|| replica.is_halted());
    eventually(|| database.sql(connections) == before);
    migration.kill().and_then(|()| migration.wait()).unwrap();
}

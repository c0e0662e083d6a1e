//! While the database is away no halt lifts and no call waits, and afterwards every replica catches up.

use crate::support::{
    cluster::Cluster,
    database::{Database, create},
    eventually,
    proxy::{Proxy, Verdict},
    replica::Replica,
};
use semantic_retry::Source;
use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};
use test_support::folder::{Folder, many_rules};

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_server_is_killed_and_restarted() {
    let mut cluster = Cluster::new("password", "fsync = off");
    cluster.start();
    let database = cluster.database.clone();
    while_halted(&database, |fleet| {
        cluster.kill();
        eventually(|| fleet.iter().all(|it| it.watch.error().is_some()));
        database.expect(&["resume"], 4, "check that the database is up");
        let newcomer = start_on_manifest(&database);
        cluster.start();
        assert!(cluster.log().contains("automatic recovery"));
        database.expect(&create("news"), 0, "revision 2");
        newcomer.catches_up();
    });
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn connections_are_cut() {
    let database = Database::fresh();
    let proxy = Proxy::to(&database);
    while_halted(&proxy.database, |fleet| {
        proxy.judge(|_| Verdict::Cut);
        proxy.cut();
        eventually(|| fleet.iter().all(|it| it.watch.error().is_some()));
        database.expect(&create("news"), 0, "revision 2");
        let newcomer = start_on_manifest(&proxy.database);
        proxy.judge(|_| Verdict::Pass);
        newcomer.catches_up();
    });
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_server_ends_each_connection() {
    let database = Database::fresh();
    while_halted(&database, |_| {
        database.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = 'semantic-retry'",
        );
        database.expect(&create("news"), 0, "revision 2");
    });
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn connections_go_silent() {
    let database = Database::fresh();
    let proxy = Proxy::to(&database);
    while_halted(&proxy.database, |fleet| {
        proxy.silence();
        database.expect(&create("news"), 0, "revision 2");
        database.expect(&["halt", "--wait=100ms"], 5, "3 of 3 live replicas behind");
        let newcomer = start_on_manifest(&proxy.database);
        eventually(|| fleet.iter().all(|it| it.error().contains("no answer")));
        proxy.mend();
        newcomer.catches_up();
    });
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_connection_goes_silent_just_after_a_notice() {
    let database = Database::fresh();
    let proxy = Proxy::to(&database);
    let fleet = Replica::fleet(&proxy.database, 1);
    let (mut has_notice, mut has_struck) = (false, false);
    proxy.judge(move |message| {
        has_notice |= message[0] == b'A';
        let strikes = has_notice && message[0] == b'Q' && !std::mem::replace(&mut has_struck, true);
        if strikes { Verdict::Silence } else { Verdict::Pass }
    });
    database.expect(&["halt"], 0, "HALTED");
    // The patience that the largest store needs would make this half a minute.
    let start = Instant::now();
    eventually(|| fleet[0].is_halted());
    assert!(start.elapsed() < Duration::from_secs(20), "{:?}", start.elapsed());
}

/// Halts a fleet and keeps making calls in it, during an `outage` that must add the rule `news`, and
/// until all have that.
fn while_halted(database: &Database, outage: impl FnOnce(&[Replica])) {
    let fleet = &Replica::fleet(database, 3);
    database.expect(&["halt", "--wait"], 0, "In force in all 3");
    thread::scope(|threads| {
        let (_calls_go_on, stop) = mpsc::channel::<()>();
        threads.spawn(move || {
            while stop.recv_timeout(Duration::from_millis(5)) == Err(RecvTimeoutError::Timeout) {
                let start = Instant::now();
                assert!(fleet.iter().all(Replica::is_halted), "a halt has lifted");
                // The least that a replica waits for an answer.
                assert!(start.elapsed() < Duration::from_secs(2), "a call was held up");
            }
        });
        outage(fleet);
        eventually(|| fleet.iter().all(|it| it.has_rule("news") && it.watch.error().is_none()));
    });
    for replica in fleet {
        let changes = Vec::from_iter(replica.changes().iter().map(|it| (it.revision, it.halts)));
        assert_eq!(changes, [(1, 1), (2, 1)]);
    }
    database.expect(&["resume", "--wait"], 0, "In force in all");
    assert!(!fleet.iter().any(Replica::is_halted));
}

/// A replica that starts while the database is away.
fn start_on_manifest(database: &Database) -> Newcomer {
    let folder = Folder::new();
    let source = Source::new("prod").manifest(folder.write("golem.yaml", many_rules(1)));
    let replica = Replica::of(source.store_url(database.url()));
    assert!(replica.has_rule("rule-0") && !replica.is_halted());
    eventually(|| replica.watch.error().is_some());
    assert!(replica.has_rule("rule-0"));
    Newcomer { replica, _manifest: folder }
}

struct Newcomer {
    replica: Replica,
    _manifest: Folder,
}

impl Newcomer {
    fn catches_up(self) {
        let Self { replica, .. } = &self;
        eventually(|| replica.is_halted() && replica.has_rule("news"));
        assert!(replica.has_rule("rule-0"));
    }
}

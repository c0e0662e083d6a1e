//! An edit is all or nothing, whoever else is editing and whenever it dies.

use crate::support::{
    database::{Database, create},
    eventually,
    proxy::{Proxy, Verdict, contains},
    replica::Replica,
};
use std::{
    collections::BTreeSet,
    process::{Child, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn forty_first_edits_at_once_lose_nothing() {
    forty_edits_at_once(&Database::fresh());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn forty_first_edits_through_pgbouncer_lose_nothing() {
    forty_edits_at_once(&Database::fresh().on_port(Database::named_by("PGBOUNCER_URL").port));
}

fn forty_edits_at_once(database: &Database) {
    let names: Vec<_> = (0..40).map(|it| format!("rule-{it:02}")).collect();
    let edit = |name| database.json(&create(name))["revision"].as_u64().unwrap();
    let (replica, revisions) = thread::scope(|threads| {
        let edits: Vec<_> = names.iter().map(|it| threads.spawn(move || edit(it))).collect();
        let replica = Replica::start(database, "shop");
        (replica, BTreeSet::from_iter(edits.into_iter().map(|it| it.join().unwrap())))
    });
    assert!(revisions.into_iter().eq(1..=40));
    assert_eq!(database.column(&["list"], "rules", "name"), names);

    eventually(|| replica.changes().last().is_some_and(|it| it.revision == 40));
    // Revision n has n rules, so each was applied whole and in order.
    let mut rules = 0;
    for change in replica.changes() {
        rules += change.set.len() as u64;
        assert!(change.revision == rules && change.removed.is_empty(), "{change}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_command_cut_off_at_any_message_leaves_the_old_revision_or_the_new() {
    let mut outcomes = BTreeSet::new();
    at_each_message(
        Verdict::Cut,
        |command| command.wait().unwrap().code(),
        |code, is_saved| {
            outcomes.insert((code.unwrap(), is_saved));
        },
    );
    // It says 4 only if nothing has changed, and 5 if it cannot know.
    outcomes.remove(&(0, true));
    assert_eq!(outcomes, [(4, false), (5, false), (5, true)].into());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_command_killed_at_any_message_leaves_the_old_revision_or_the_new() {
    let mut outcomes = BTreeSet::new();
    let kill = |command: &mut Child| command.kill().and_then(|()| command.wait()).unwrap();
    at_each_message(Verdict::Silence, kill, |_, is_saved| _ = outcomes.insert(is_saved));
    assert_eq!(outcomes, [false, true].into());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_first_use_that_is_cut_off_does_not_spoil_the_next() {
    // Before the server has the statement that creates the tables, and while it runs it.
    for messages_after in [0, 1] {
        let database = Database::fresh();
        let (proxy, mut since) = (Proxy::to(&database), None);
        proxy.judge(move |message| {
            since = since.map(|it| it + 1).or(contains(message, "CREATE SCHEMA").then_some(0));
            if since == Some(messages_after) { Verdict::Cut } else { Verdict::Pass }
        });
        proxy.database.expect(&["halt"], 4, "this halt is NOT in force");
        database.expect(&["halt"], 0, "Saved as revision 1");
    }
}

/// Stops an edit at its first message, then another at its second, and so on until one runs to its end.
fn at_each_message<T>(
    verdict: Verdict,
    end: impl Fn(&mut Child) -> T,
    mut note: impl FnMut(T, bool),
) {
    let database = Database::fresh();
    database.expect(&create("first"), 0, "revision 1");
    let (proxy, mut saved) = (Proxy::to(&database), 1);
    for stop_at in 1.. {
        let (mut count, (reach, reached)) = (0, mpsc::channel());
        proxy.judge(move |_| {
            count += 1;
            if count == stop_at && reach.send(()).is_ok() { verdict } else { Verdict::Pass }
        });
        let name = format!("rule-{stop_at}");
        let mut command = proxy.database.command(&create(&name));
        let mut command = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        loop {
            let status = command.try_wait().unwrap();
            if reached.recv_timeout(Duration::from_millis(5)).is_ok() {
                break;
            } else if let Some(status) = status {
                assert!(status.success() && saved > 1, "{status} after {stop_at} messages");
                return assert_eq!(rules(&database).len(), saved + 1);
            }
        }
        let ending = end(&mut command);
        let names = rules(&database);
        let is_saved = names.contains(&name);
        saved += usize::from(is_saved);
        assert_eq!(names.len(), saved, "stopped at message {stop_at}");
        note(ending, is_saved);
    }
}

/// The rules' names, once any edit has ended. There must be as many revisions.
fn rules(database: &Database) -> Vec<String> {
    // An edit that changes nothing still waits for the lock, so it shows too that the lock is let go.
    let listed = database.json(&["resume", "--when", "false"]);
    let names = database.column(&["list"], "rules", "name");
    assert_eq!(listed["revision"], names.len());
    names.iter().map(|it| it.as_str().unwrap().into()).collect()
}

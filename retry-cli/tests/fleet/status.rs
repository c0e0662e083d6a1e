//! What the command knows of the replicas' code.

use crate::support::{
    database::{Database, create},
    eventually,
    proxy::{Proxy, Verdict},
    replica::Replica,
};
use semantic_retry::retry;
use serde_json::Value as Json;
use std::{
    io::{self, BufRead, BufReader},
    process::Stdio,
};

#[retry(policy = "immediate().max_retries(2)", rerun, rule = "payments")]
fn charge_card() -> io::Result<()> {
    Err(io::ErrorKind::ConnectionRefused.into())
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn status_adds_up_a_sites_retries_over_the_fleet() {
    let database = Database::fresh();
    let fleet = Replica::fleet(&database, 2);
    fleet.iter().for_each(|it| assert!(it.registry.enter(charge_card).is_err()));
    let mut site = Json::Null;
    eventually(|| {
        site = database.json(&["status"])["sites"][0].take();
        site["give_ups"] == 2
    });
    assert!(site["name"].as_str().unwrap().starts_with("charge_card "), "{site}");
    assert!(site["retries"] == 4 && site["replicas"] == 2 && site["kind"] == "rerun", "{site}");
    let text = database.expect(&["status"], 0, "2 replicas: 2 current, 0 behind, 0 silent");
    assert!(["shop-0", "shop-1", "max_retries(2)"].iter().all(|it| text.contains(it)), "{text}");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_misspelt_function_draws_a_did_you_mean() {
    let database = Database::fresh();
    let _fleet = Replica::fleet(&database, 1);
    let halt = |when| ["halt", "--when", when];
    let output = database.expect(&halt("function == charge_crad"), 1, "did you mean charge_card?");
    assert!(output.contains("NOT in force") && !output.contains("HALTED"), "{output}");
    assert_eq!(database.json(&["status"])["revision"], 0);

    let forced = ["halt", "--when", "function == charge_crad", "--force"];
    database.expect(&forced, 0, "did you mean charge_card?");
    database.expect(&halt("function == ship"), 0, "no live replica has the function ship");
    let output = database.expect(&halt("function == charge_card"), 0, "HALTED");
    assert!(!output.contains("warning"), "{output}");

    let mut rule = create("cards");
    rule[5] = "function == charge_crad";
    database.expect(&rule, 0, "did you mean charge_card?");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_misspelt_rule_name_draws_a_did_you_mean() {
    let database = Database::fresh();
    let _fleet = Replica::fleet(&database, 1);
    database.expect(&["update", "paymnets", "--priority", "2"], 3, "payments");
    database.expect(&create("paymnets"), 0, "did you mean payments?");
    for name in ["payments", "shipping"] {
        let output = database.expect(&create(name), 0, "Created");
        assert!(!output.contains("did you mean"), "{output}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn status_watch_outlasts_an_outage_and_ends_with_its_reader() {
    let database = Database::fresh();
    let proxy = Proxy::to(&database);
    let mut watch = proxy.database.command(&["status", "--watch"]);
    let mut watch = watch.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(watch.stdout.take().unwrap()).lines();
    // It prints a line at least every two seconds.
    let mut shows = |text| stdout.by_ref().take(60).any(|it| it.unwrap().contains(text));
    assert!(shows("prod is at revision 0"));

    proxy.judge(|_| Verdict::Cut);
    let mut stderr = BufReader::new(watch.stderr.take().unwrap()).lines();
    assert!(stderr.any(|it| it.unwrap().contains("check that the database is up")));
    database.expect(&["halt"], 0, "revision 1");
    proxy.judge(|_| Verdict::Pass);
    assert!(shows("prod is at revision 1") && shows("HALTED"));

    drop(stdout);
    eventually(|| watch.try_wait().unwrap().is_some());
    assert!(watch.wait().unwrap().success());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_wait_is_not_confirmed_by_a_replica_that_falls_silent() {
    let database = Database::fresh();
    let _fleet = Replica::fleet(&database, 1);
    database.sql(
        "INSERT INTO semantic_retry.replicas
        VALUES ('cut-off', 'cut-off', 'prod', '0.1.0', 0, 0, 0, NULL, NULL, now() - interval '1 min')",
    );
    // A server that has just started counts every replica as live.
    eventually(|| database.replica_states() == ["silent", "current"]);
    let last_seen = |time| {
        database.sql(&format!(
            "UPDATE semantic_retry.replicas SET seen_at = {time} WHERE id = 'cut-off'"
        ))
    };
    last_seen("now()");
    let mut halt = database.command(&["halt", "--wait"]);
    let mut halt = halt.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(halt.stderr.take().unwrap()).lines();
    assert!(notes.any(|note| note.unwrap().contains("waiting for")));
    last_seen("now() - interval '1 min'");
    let output = halt.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(5), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("it fell silent"), "{output:?}");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn an_edit_that_would_miss_the_replicas_draws_a_warning() {
    let database = Database::fresh();
    let _fleet = Replica::fleet(&database, 1);
    database.expect(&["list"], 0, "replicas know rules that are not in the store");
    let mut rule = create("cards");
    rule[5] = "function == charge_card";
    database.expect(&rule, 0, "it follows only the rule that its `rule");
    let elsewhere = ["halt", "-e", "staging", "--new-environment"];
    database.expect(&elsewhere, 0, "no live replica follows the environment staging");

    let folder = test_support::folder::Folder::new();
    let store = folder.write("store.yaml", "retryHalts: { prod: [when: function == charge_crad] }");
    let import = ["import", store.to_str().unwrap(), "--force"];
    database.expect(&import, 0, "did you mean charge_card?");
}

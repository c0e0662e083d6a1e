//! The two notes that a debug build prints. They are per process, so each test runs itself again.

use crate::failures::Failure;
use semantic_retry::{Operation, retry, retry_policy};
use std::{env, process::Command};

/// Runs `scenario` in a process of its own, and gives the notes that it printed.
fn notes(test: &str, scenario: fn()) -> Vec<String> {
    if env::var_os("ADVICE_SCENARIO").is_some() {
        scenario();
        std::process::exit(0);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command
        .args(["--exact", &format!("advice::{test}")])
        .env("ADVICE_SCENARIO", "1")
        .output()
        .unwrap();
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stdout).contains("running 1 test")
    );
    String::from_utf8(output.stderr).unwrap().lines().map(str::to_owned).collect()
}

const IN_DEBUG_ONLY: usize = cfg!(debug_assertions) as usize;

#[retry(policy = "immediate().max_retries(3)")]
fn overriding(body: fn()) {
    body();
}

#[test]
fn an_override_with_nothing_to_govern_suggests_rerun_once() {
    let notes = notes("an_override_with_nothing_to_govern_suggests_rerun_once", || {
        (0..2).for_each(|_| overriding(|| ()))
    });
    assert_eq!(notes.len(), IN_DEBUG_ONLY);
    assert!(notes.iter().all(|note| note.contains("`overriding") && note.contains("rerun)]")));
}

#[test]
fn a_filter_on_a_failure_without_properties_is_pointed_out_once() {
    let notes = notes("a_filter_on_a_failure_without_properties_is_pointed_out_once", || {
        for _ in 0..2 {
            retry_policy!(immediate().only_when(transient).max_retries(3))
                .retry(|| Err::<(), _>("busy"))
                .unwrap_err();
        }
    });
    assert_eq!(notes.len(), IN_DEBUG_ONLY);
    assert!(notes.iter().all(|note| note.contains("no properties")));
}

#[test]
fn proper_use_is_silent() {
    let notes = notes("proper_use_is_silent", || {
        overriding(|| drop(Operation::new("GET", "kv://a").run(|| Err::<(), _>(Failure::Denied))));
        let tenant = semantic_retry::Properties::new().with("tenant", "other");
        let policy = retry_policy!(immediate().only_when(prop("tenant") == acme).max_retries(3));
        policy.retry(|| Err::<(), _>(tenant.clone())).unwrap_err();
    });
    assert_eq!(notes, [""; 0]);
}

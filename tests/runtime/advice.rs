//! The two notes about mistakes that compile. They are per process, so each test runs itself again.

use crate::failures::Failure;
use futures_lite::future::block_on;
use semantic_retry::{Operation, Policy, retry, retry_policy};
use std::{
    env,
    fmt::Debug,
    future::ready,
    io::{self, Write},
    pin::Pin,
    process::Command,
};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

/// Runs `scenario` in a process of its own, and gives the notes that it printed.
fn notes(test: &str, scenario: fn()) -> Vec<String> {
    if env::var_os("ADVICE_SCENARIO").is_some() {
        tracing::subscriber::with_default(Warnings, scenario);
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

/// Prints the message of each warning that has no attempt, and so is no retry or give-up.
struct Warnings;

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN && metadata.fields().field("retry.attempt").is_none()
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message" {
                // Not `eprintln!`, which the test harness captures.
                io::stderr().write_all(format!("traced: {value:?}\n").as_bytes()).unwrap();
            }
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Checks that `notes` suggest `rerun` for these functions, by the means that this build has.
#[track_caller]
fn assert_suggest_rerun(notes: &[String], functions: &[&str]) {
    let (start, functions) = match (cfg!(feature = "tracing"), cfg!(debug_assertions)) {
        (true, _) => ("traced: ", functions),
        (false, true) => ("semantic-retry: ", functions),
        (false, false) => ("", &[][..]),
    };
    assert_eq!(notes.len(), functions.len(), "{notes:?}");
    for (note, function) in notes.iter().zip(functions) {
        assert!(note.starts_with(start) && note.contains("rerun)]"), "{note}");
        assert!(note.contains(&format!("`{function} (")), "{note}");
    }
}

#[retry(policy = "immediate().max_retries(3)")]
fn overriding(body: fn() -> Result<(), Failure>) -> Result<(), Failure> {
    body()
}

fn managed() -> Result<(), Failure> {
    Operation::new("GET", "kv://a").run(|| Err(Failure::Denied))
}

#[test]
fn an_error_from_plain_code_suggests_rerun_once_whatever_runs_elsewhere() {
    let notes =
        notes("an_error_from_plain_code_suggests_rerun_once_whatever_runs_elsewhere", || {
            managed().unwrap_err();
            for _ in 0..2 {
                // An operation that is made and never run is nothing to govern.
                let unused = || Err((Operation::new("GET", "kv://a"), Failure::Flaky).1);
                overriding(unused).unwrap_err();
            }
        });
    assert_suggest_rerun(&notes, &["overriding"]);
}

#[test]
fn each_kind_of_function_gets_its_own_suggestion() {
    type Aliased = Pin<Box<dyn Future<Output = Result<(), Failure>>>>;
    #[retry(policy = "never()")]
    async fn asynchronous() -> Result<(), Failure> {
        Err(Failure::Flaky)
    }
    #[retry(policy = "never()")]
    fn opaque() -> impl Future<Output = Result<(), Failure>> {
        ready(Err(Failure::Flaky))
    }
    #[retry(policy = "never()")]
    fn aliased() -> Aliased {
        Box::pin(ready(Err(Failure::Flaky)))
    }
    #[retry(policy = "never()")]
    #[track_caller]
    fn tracked(text: &str) -> Result<u8, std::num::ParseIntError> {
        Ok(text.parse::<u8>()? / 2)
    }
    let notes = notes("each_kind_of_function_gets_its_own_suggestion", || {
        tracked("2").unwrap();
        block_on(asynchronous()).unwrap_err();
        block_on(opaque()).unwrap_err();
        block_on(aliased()).unwrap_err();
        tracked("x").unwrap_err();
    });
    assert_suggest_rerun(&notes, &["asynchronous", "opaque", "aliased", "tracked"]);
}

#[test]
fn a_computed_policy_gets_the_same_advice() {
    #[retry(policy = policy)]
    fn plain(policy: &Policy) -> Result<(), Failure> {
        Err(Failure::Flaky)
    }
    #[retry(policy = policy)]
    fn governing(policy: &Policy) -> Result<(), Failure> {
        overriding(managed)
    }
    let notes = notes("a_computed_policy_gets_the_same_advice", || {
        for _ in 0..2 {
            plain(&Policy::never()).unwrap_err();
            governing(&Policy::never()).unwrap_err();
        }
    });
    assert_suggest_rerun(&notes, &["plain"]);
}

#[test]
fn a_success_is_silent() {
    let notes = notes("a_success_is_silent", || overriding(|| Ok(())).unwrap());
    assert_eq!(notes, [""; 0]);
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
    assert!(notes.iter().all(|note| note.contains("no properties") && note.contains(file!())));
}

#[test]
fn proper_use_is_silent() {
    let notes = notes("proper_use_is_silent", || {
        #[retry(policy = "never()")]
        fn outer() -> Result<(), Failure> {
            overriding(managed)
        }
        outer().unwrap_err();
        overriding(|| Err(Failure::Flaky)).unwrap_err();
        let tenant = semantic_retry::Properties::new().with("tenant", "other");
        let policy = retry_policy!(immediate().only_when(prop("tenant") == acme).max_retries(3));
        policy.retry(|| Err::<(), _>(tenant.clone())).unwrap_err();
    });
    assert_eq!(notes, [""; 0]);
}

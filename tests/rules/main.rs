//! Rules from files: the manifest, the store, the watcher and `include_rules!`.

mod applied;
mod braking;
mod halts;
mod hosts;
mod includes;
mod manifest;
mod selection;
mod sites;
mod tiers;
mod watch;

use semantic_retry::{Operation, Properties, Reason, Registry, testing::VirtualClock};
use std::sync::Mutex;
use test_support::{folder, generate};

fn fixture(name: &str) -> String {
    format!("{}/tests/rules/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A file with these lines in `prod`.
fn in_prod(lines: &[&str]) -> String {
    format!("retryPolicyDefaults:\n  prod:\n    {}\n", lines.join("\n    "))
}

/// A rule that always applies, on one line.
fn rule(name: &str, priority: u32) -> String {
    format!(
        "{name}: {{ priority: {priority}, predicate: true, policy: periodic(1s).max_retries(2) }}"
    )
}

/// Why an operation that always fails with `status` gives up, and after how many attempts.
fn give_up(registry: &Registry, uri: &str, status: u16) -> (Reason, u32) {
    let last = Mutex::new(None);
    let operation = Operation::new("GET", uri).idempotent().on_event(|event| {
        *last.lock().unwrap() = event.reason().map(|reason| (reason.clone(), event.attempt()));
    });
    let fail = || Err::<(), _>(Properties::new().with("status-code", status));
    assert!(VirtualClock::new().run(|| registry.enter(|| operation.run(fail))).is_err());
    last.lock().unwrap().take().unwrap()
}

//! How long each command takes, and how soon an edit reaches a running process.
//!
//! The second is timed from the start of `update` until the rule is in force, 50 times. Where the
//! manual has several commands in one row, it gives the slowest.

use bench_support::{header, row, show};
use semantic_retry::{Registry, Source};
use std::{
    process::Command,
    thread,
    time::{Duration, Instant},
};
use test_support::folder::{Folder, eventually, many_rules};

/// In an order that leaves the store as it was.
const COMMANDS: [&str; 11] = [
    "halt --for 15m",
    "resume",
    "create new --priority 1 --predicate true --policy never",
    "update new --priority 2",
    "delete new",
    "list",
    "get rule-0",
    "check",
    "resolve GET https://host-0.example.com/ --status 503",
    "explain rule-0",
    "convert --format yaml",
];

fn with_rules(count: usize) -> Folder {
    let folder = Folder::new();
    folder.write("golem.yaml", many_rules(count));
    folder
}

fn run(folder: &Folder, arguments: &str) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_retry-policy"));
    command.current_dir(&folder.0).args(["--manifest", "golem.yaml", "--store", "store.yaml"]);
    let start = Instant::now();
    assert!(command.args(arguments.split(' ')).output().unwrap().status.success(), "{arguments}");
    start.elapsed()
}

fn shown(time: Duration) -> String {
    show(time.as_nanos() as f64)
}

fn main() {
    let columns = [10, 1000, 10_000].map(|count| {
        let folder = with_rules(count);
        let rounds: Vec<_> = (0..5).map(|_| COMMANDS.map(|it| run(&folder, it))).collect();
        (0..COMMANDS.len())
            .filter_map(|at| rounds.iter().map(|it| it[at]).min())
            .collect::<Vec<_>>()
    });
    header(&["Command", "10 rules", "1,000", "10,000"]);
    for (at, command) in COMMANDS.iter().enumerate() {
        let name = command.split(' ').take(1).map(|name| format!("`{name}`"));
        row(&name.chain(columns.iter().map(|column| shown(column[at]))).collect::<Vec<_>>());
    }

    header(&["From starting `update` to the rule being in force", "Median", "Slowest of 50"]);
    for count in [10, 1000] {
        let mut times = arrivals(&with_rules(count));
        times.sort();
        row(&[
            format!("{count} rules"),
            shown(times[times.len() / 2]),
            shown(times[times.len() - 1]),
        ]);
    }
}

fn arrivals(folder: &Folder) -> Vec<Duration> {
    let registry = Registry::new();
    let source = Source::new("prod").manifest(folder.path("golem.yaml"));
    let _watch = registry.watch(source.store(folder.path("store.yaml"))).unwrap();
    let edit = |priority: u32| {
        // Edits fall at every phase of the watcher's polling.
        thread::sleep(Duration::from_millis(priority.into()));
        let start = Instant::now();
        run(folder, &format!("update rule-0 --priority {priority}"));
        eventually(|| registry.by_name("rule-0").is_some_and(|rule| rule.priority() == priority));
        start.elapsed()
    };
    (1..=50).map(edit).collect()
}

//! What the tests and the benchmark of a fleet set up. It needs the variables of `.ci/postgres`.

pub mod cluster;
pub mod database;
pub mod proxy;
pub mod replica;

use std::{
    env,
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this through .ci/postgres"))
}

/// One of PostgreSQL's programs.
fn program(name: &str) -> Command {
    Command::new(Path::new(&variable("POSTGRES_PROGRAMS")).join(name))
}

/// The stdout of a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// Waits until `holds`, with patience enough for a loaded machine. It asks seldom enough for
/// `holds` to run a program.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to hold");
        thread::sleep(Duration::from_millis(50));
    }
}

//! The real command, on real files.

mod for_golem;
mod golem;
mod guards;
mod live;
mod reading;
mod simulate;
mod store;

use serde_json::Value as Json;
use std::process::{Command, Stdio};
use test_support::folder::{self, Folder};

const PROGRAM: &str = env!("CARGO_BIN_EXE_retry-policy");
const MANIFEST: &str = include_str!("../../../docs/golem.yaml");

fn with_manifest() -> Folder {
    let folder = Folder::new();
    folder.write("golem.yaml", MANIFEST);
    folder
}

fn create(name: &str) -> [&str; 8] {
    ["create", name, "--priority", "1", "--predicate", "true", "--policy", "never"]
}

/// The exit code, and stdout followed by stderr.
fn finish(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Runs the command with a folder as its working directory.
trait Run {
    fn start(&self, program: &str) -> Command;
    fn expect(&self, arguments: &[&str], code: i32, text: &str) -> String;
    fn stdout(&self, arguments: &[&str]) -> String;
    fn json(&self, arguments: &[&str]) -> Json;
    /// Each rule as `name/tier`, in order.
    fn listed(&self) -> Vec<String>;
}

impl Run for Folder {
    fn start(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).stdin(Stdio::null()).env("RETRY_POLICY_STORE", "store.yaml");
        for name in ["RETRY_POLICY_MANIFEST", "RETRY_POLICY_ENVIRONMENT", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        command
    }

    #[track_caller]
    fn expect(&self, arguments: &[&str], code: i32, text: &str) -> String {
        let (exit, output) = finish(self.start(PROGRAM).args(arguments));
        assert!(exit == Some(code) && output.contains(text), "exit {exit:?}: {output}");
        assert!(!output.contains('\u{1b}'), "an escape code in a pipe: {output:?}");
        output
    }

    #[track_caller]
    fn stdout(&self, arguments: &[&str]) -> String {
        let output = self.start(PROGRAM).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &[&str]) -> Json {
        serde_json::from_str(&self.stdout(&[&["--format", "json"], arguments].concat())).unwrap()
    }

    #[track_caller]
    fn listed(&self) -> Vec<String> {
        let text = |value: &Json| value.as_str().unwrap().to_owned();
        let entry = |rule: &Json| format!("{}/{}", text(&rule["name"]), text(&rule["tier"]));
        self.json(&["list"])["rules"].as_array().unwrap().iter().map(entry).collect()
    }
}

//! A database, as the command and `psql` reach it.

use super::{program, succeed, variable};
use serde_json::Value as Json;
use std::{
    process::{self, Command, Output, Stdio},
    sync::atomic::{AtomicU32, Ordering},
};

#[derive(Clone)]
pub struct Database {
    pub user: String,
    pub password: String,
    pub host: &'static str,
    pub port: u16,
    pub name: String,
    /// The URL's query.
    pub parameters: String,
}

impl Database {
    /// An empty one, on the server that the tests share.
    pub fn fresh() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("fleet_{}_{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let server = Self::named_by("DATABASE_URL");
        server.sql(&format!("CREATE DATABASE {name}"));
        Self { name, ..server }
    }

    pub fn named_by(url_variable: &str) -> Self {
        let url = variable(url_variable);
        let parts: Vec<_> = url.trim_start_matches("postgres://").split([':', '@', '/']).collect();
        let [user, password, _, port, name] = parts[..] else { panic!("a strange {url_variable}") };
        Self {
            user: user.into(),
            password: password.into(),
            host: "127.0.0.1",
            port: port.parse().unwrap(),
            name: name.into(),
            parameters: "sslmode=disable".into(),
        }
    }

    pub fn on_port(&self, port: u16) -> Self {
        Self { port, ..self.clone() }
    }

    pub fn url(&self) -> String {
        let Self { user, password, host, port, name, parameters } = self;
        format!("postgres://{user}:{password}@{host}:{port}/{name}?{parameters}")
    }

    pub fn psql(&self, statements: &str) -> Command {
        let mut psql = program("psql");
        psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", &self.url()]);
        psql.args(["--command", statements]);
        psql
    }

    /// The rows, one a line.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        succeed(&mut self.psql(statements))
    }

    /// Adds a revision as another release of the command might.
    pub fn insert_revision(&self, store: &str) {
        self.sql(&format!(
            "INSERT INTO semantic_retry.revisions
            SELECT max(revision) + 1, max(made_at) + 1, '', '', '', $text${store}$text$
            FROM semantic_retry.revisions;
            NOTIFY semantic_retry"
        ));
    }

    /// `retry-policy`, for the environment `prod` of this database.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retry-policy"));
        command.env_clear().stdin(Stdio::null()).args(arguments);
        command.env("RETRY_POLICY_STORE", self.url()).env("RETRY_POLICY_ENVIRONMENT", "prod");
        command
    }

    #[track_caller]
    pub fn expect(&self, arguments: &[&str], code: i32, text: &str) -> String {
        expect(&mut self.command(arguments), code, text)
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Json {
        serde_json::from_str(&succeed(self.command(arguments).args(["--format", "json"]))).unwrap()
    }

    /// One field of each entry in a list that the command prints.
    #[track_caller]
    pub fn column(&self, arguments: &[&str], list: &str, field: &str) -> Vec<Json> {
        self.json(arguments)[list].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
    }

    /// Those that `status` lists.
    pub fn replica_states(&self) -> Vec<Json> {
        self.column(&["status"], "replicas", "state")
    }
}

/// Gives stdout followed by stderr, which must have `text`.
#[track_caller]
pub fn expect(command: &mut Command, code: i32, text: &str) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let output = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(status.code() == Some(code) && output.contains(text), "{status}: {output}");
    output
}

/// The arguments that create a rule.
pub fn create(name: &str) -> [&str; 8] {
    ["create", name, "--priority", "1", "--predicate", "true", "--policy", "never"]
}

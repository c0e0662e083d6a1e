//! The host's rules as text, both ways.

use golem_rust::{agent_definition, agent_implementation};
use semantic_retry::{NamedPolicy, Properties, golem};

#[agent_definition]
pub trait Rules {
    fn new() -> Self;
    fn set(&self, rule: String) -> Result<(), String>;
    fn remove(&self, name: String);
    fn by_name(&self, name: String) -> Result<String, String>;
    fn survives(&self, rule: String) -> bool;
    fn policies(&self) -> Result<String, String>;
    fn names(&self) -> String;
    fn resolve(&self, verb: String) -> Result<String, String>;
}

struct Agent;

#[agent_implementation]
impl Rules for Agent {
    fn new() -> Self {
        crate::log_panics();
        Self
    }

    fn set(&self, rule: String) -> Result<(), String> {
        golem::set(rule.parse().unwrap()).map_err(|error| error.to_string())
    }

    fn remove(&self, name: String) {
        golem::remove(&name).unwrap();
    }

    fn by_name(&self, name: String) -> Result<String, String> {
        print(golem::by_name(&name))
    }

    fn survives(&self, rule: String) -> bool {
        let rule: NamedPolicy = rule.parse().unwrap();
        golem::set(rule.clone()).unwrap();
        golem::by_name(rule.name()).unwrap() == Some(rule)
    }

    fn policies(&self) -> Result<String, String> {
        print(golem::policies())
    }

    fn names(&self) -> String {
        golem::policy_names().unwrap().join(" ")
    }

    fn resolve(&self, verb: String) -> Result<String, String> {
        let properties =
            Properties::new().with("cached", true).with("status-code", 503).with("tenant", "acme");
        print(golem::resolve(&verb, "mail://welcome", &properties))
    }
}

fn print(found: Result<impl IntoIterator<Item: ToString>, golem::Error>) -> Result<String, String> {
    let found = found.map_err(|error| error.to_string())?;
    Ok(found.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join("\n"))
}

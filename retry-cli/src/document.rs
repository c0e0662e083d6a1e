//! Rules and halts as data, in the shape of the files.

use semantic_retry_core::{
    NamedPolicy,
    manifest::{Environment, HALTS_KEY, RULES_KEY},
    model::Halt,
};
use serde_json::{Map, Value as Json, json};
use std::collections::BTreeMap;

/// How policies and predicates are written.
#[derive(Clone, Copy)]
pub enum Syntax {
    Text,
    Golem,
}

pub fn file(environments: &BTreeMap<String, Environment>, syntax: Syntax) -> Json {
    let (mut rules, mut halts) = (Map::new(), Map::new());
    for (name, environment) in environments {
        let entry = |(name, rule): (&String, &Option<NamedPolicy>)| {
            (name.clone(), rule.as_ref().map_or(Json::Null, |rule| parts(rule, syntax)))
        };
        rules.insert(name.clone(), environment.rules.iter().map(entry).collect());
        if !environment.halts.is_empty() {
            halts.insert(name.clone(), environment.halts.iter().map(halt).collect());
        }
    }
    match halts.is_empty() {
        true => json!({ RULES_KEY: rules }),
        false => json!({ HALTS_KEY: halts, RULES_KEY: rules }),
    }
}

pub fn parts(rule: &NamedPolicy, syntax: Syntax) -> Json {
    let (predicate, policy) = (rule.applicability(), rule.strategy());
    let (predicate, policy) = match syntax {
        Syntax::Text => (json!(predicate.to_string()), json!(policy.to_string())),
        Syntax::Golem => (json!(predicate), json!(policy)),
    };
    json!({ "priority": rule.priority(), "predicate": predicate, "policy": policy })
}

pub fn halt(halt: &Halt) -> Json {
    let mut data = json!({ "when": halt.when.to_string() });
    if let Some(until) = halt.until {
        data["until"] = humantime::format_rfc3339(until).to_string().into();
    }
    data
}

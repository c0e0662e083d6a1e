//! Generated cases, one a line. `golem_agrees` says whether Golem's engine (golemcloud/golem at
//! c8ff3686be) gave the same answer; where it did not, the cause is a documented difference in
//! `within` or in three-valued logic.

use semantic_retry::{NamedPolicy, Policy, Properties, Registry};
use serde_json::{Value as Json, from_value, json};
use std::time::Duration;

fn cases(lines: &str, count: usize) -> impl Iterator<Item = (usize, Json)> {
    assert_eq!(lines.lines().count(), count);
    (1..).zip(lines.lines().map(|line| serde_json::from_str(line).unwrap()))
}

#[test]
fn schedules() {
    for (line, case) in cases(include_str!("schedules.jsonl"), 1000) {
        let policy: Policy = from_value(case["policy"].clone()).unwrap();
        let failures = case["failures"].as_array().unwrap();
        let delays: Vec<Option<u64>> = from_value(case["delays_ns"].clone()).unwrap();
        assert_eq!(failures.len(), delays.len(), "line {line}");
        let mut sequence = policy.sequence();
        for (failure, expected) in failures.iter().zip(delays) {
            let elapsed = Duration::from_millis(failure["elapsed_ms"].as_u64().unwrap());
            let properties: Properties = from_value(failure["properties"].clone()).unwrap();
            let wait =
                sequence.next_delay(elapsed, &properties, || case["random"].as_f64().unwrap());
            let agrees = match (wait, expected.map(u128::from)) {
                (Some(wait), Some(expected)) => {
                    wait.as_nanos().abs_diff(expected) <= (expected / 1_000_000_000).max(1000)
                }
                (wait, expected) => wait.is_none() && expected.is_none(),
            };
            assert!(agrees, "line {line}: {policy} gave {wait:?}, not {expected:?} ns");
        }
    }
}

#[test]
fn selection() {
    for (line, case) in cases(include_str!("selection.jsonl"), 500) {
        let registry = Registry::new();
        registry.set_all(from_value::<Vec<NamedPolicy>>(case["rules"].clone()).unwrap()).unwrap();
        let properties: Properties = from_value(case["properties"].clone()).unwrap();
        let [verb, uri] = ["verb", "uri"].map(|key| case[key].as_str().unwrap());
        match registry.resolve(verb, uri, &properties) {
            Ok(rule) => {
                let chosen = json!({ "rule": rule.as_ref().map(NamedPolicy::name) });
                assert_eq!(chosen, case["expect"], "line {line}");
            }
            Err(mismatch) => assert!(case["expect"].get("error").is_some(), "{line}: {mismatch}"),
        }
    }
}

//! Golem deploys each duration in whole milliseconds and drops the rest, so `500us` would be no wait.

use crate::output;
use humantime::{format_duration, parse_duration};
use semantic_retry_core::NamedPolicy;
use serde_json::{Value as Json, json};
use std::{collections::BTreeSet, time::Duration};

/// The keys of the structured form that hold a duration, or a list of them.
const DURATION_KEYS: [&str; 10] = [
    "periodic",
    "baseDelay",
    "first",
    "second",
    "limit",
    "minDelay",
    "maxDelay",
    "delay",
    "step",
    "waits",
];

/// Rounds up each duration in `rule`, and warns of what changed.
pub fn round_up(rule: &NamedPolicy) -> NamedPolicy {
    let (mut data, mut changes) = (json!(rule), BTreeSet::new());
    round_up_within(&mut data, &mut changes);
    for (old, new) in changes {
        let (old, new) = (format_duration(old), format_duration(new));
        output::warning(format_args!("rounded {old} to {new}, as Golem keeps whole milliseconds"));
    }
    // Only a wait within a millisecond of the longest has nothing to be rounded up to.
    serde_json::from_value(data).unwrap_or_else(|_| rule.clone())
}

fn round_up_within(data: &mut Json, changes: &mut BTreeSet<(Duration, Duration)>) {
    match data {
        Json::Array(items) => items.iter_mut().for_each(|item| round_up_within(item, changes)),
        Json::Object(entries) => {
            for (key, value) in entries {
                round_up_within(value, changes);
                match value {
                    _ if !DURATION_KEYS.contains(&key.as_str()) => {}
                    Json::Array(waits) => waits.iter_mut().for_each(|it| round_up_one(it, changes)),
                    wait => round_up_one(wait, changes),
                }
            }
        }
        _ => {}
    }
}

fn round_up_one(value: &mut Json, changes: &mut BTreeSet<(Duration, Duration)>) {
    let Some(Ok(old)) = value.as_str().map(parse_duration) else { return };
    let new = Duration::new(old.as_secs(), old.subsec_nanos().next_multiple_of(1_000_000));
    if new != old {
        *value = format_duration(new).to_string().into();
        changes.insert((old, new));
    }
}

//! Reading a policy.

use super::{
    At, Form, Read,
    at::{CONVERT, Entry, quote},
    combine_key,
};
use crate::{Policy, model::Combine};

const NODES: &[&str] = &[
    "periodic",
    "exponential",
    "exponentialBetween",
    "fibonacci",
    "linear",
    "waits",
    "decorrelated",
    "decorrelatedBy",
    "countBox",
    "timeBox",
    "tryFor",
    "delayBox",
    "clamp",
    "addDelay",
    "jitter",
    "fullJitter",
    "jitterBetween",
    "addJitter",
    "filteredOn",
    "exceptWhen",
    "andThen",
    "union",
    "intersect",
];

/// The nodes that Golem does not have, and that it can sometimes be given in its own words.
const OURS: &[&str] = &["linear", "waits", "delayBox", "jitterBetween", "addJitter", "exceptWhen"];

impl Form for Policy {
    fn read(at: At<'_>) -> Read<Self> {
        read(at, 1)
    }
}

fn read(at: At<'_>, depth: u32) -> Read<Policy> {
    if depth > crate::model::MAX_DEPTH {
        return Err(at.fault(crate::Fault::TooDeep));
    }
    match at.spelling().map(str::trim_end) {
        Some("immediate") => Ok(Policy::immediate()),
        Some("never") => Ok(Policy::never()),
        Some(text) => at.parse(text),
        None => {
            let help = "write text such as `periodic(1s).max_retries(3)`, or a map with one key, such as `periodic`";
            let entry = at.sole_entry("a policy", help)?;
            let policy = node(&entry, &|inner| read(inner, depth + 1))?;
            policy.validate().map(|()| policy).map_err(|fault| entry.key.fault(fault))
        }
    }
}

fn node(entry: &Entry<'_>, policy: &dyn Fn(At<'_>) -> Read<Policy>) -> Read<Policy> {
    let body = entry.value;
    let factor = |at: At<'_>| at.number("a number", "write one such as `2` or `0.15`");
    if OURS.contains(&entry.name) {
        let help = format!("{CONVERT}, if Golem's words can say the same");
        entry.key.beyond_golem(&quote(entry.name), &help)?;
    }
    Ok(match entry.name {
        "periodic" => Policy::periodic(body.duration()?),
        "exponential" => {
            let [base, growth] = body.fields(["baseDelay", "factor"])?;
            Policy::exponential(base.duration()?, factor(growth)?)
        }
        "exponentialBetween" => {
            entry.key.beyond_golem("`exponentialBetween`", "use `exponential` and `jitter`")?;
            let [base, low, high] = body.fields(["baseDelay", "minFactor", "maxFactor"])?;
            Policy::exponential_between(base.duration()?, factor(low)?, factor(high)?)
        }
        "fibonacci" => {
            let [first, second] = body.fields(["first", "second"])?;
            Policy::fibonacci(first.duration()?, second.duration()?)
        }
        "linear" => {
            let [first, step] = body.fields(["first", "step"])?;
            Policy::linear(first.duration()?, step.duration()?)
        }
        "waits" => {
            let not_a_list = || body.expected("a list of durations", "list each wait in turn");
            let waits = body.items().ok_or_else(not_a_list)?.map(|wait| wait.duration());
            Policy::waits(waits.collect::<Read<Vec<_>>>()?)
        }
        "decorrelated" => {
            entry.key.beyond_golem("`decorrelated`", "use `exponential`, `jitter` and `clamp`")?;
            let [base, cap] = body.fields(["baseDelay", "maxDelay"])?;
            Policy::decorrelated(base.duration()?, cap.duration()?)
        }
        "decorrelatedBy" => {
            entry
                .key
                .beyond_golem("`decorrelatedBy`", "use `exponential`, `jitter` and `clamp`")?;
            let [base, cap, growth] = body.fields(["baseDelay", "maxDelay", "factor"])?;
            Policy::decorrelated_by(base.duration()?, cap.duration()?, factor(growth)?)
        }
        "countBox" => {
            let [retries, inner] = body.fields(["maxRetries", "inner"])?;
            policy(inner)?.max_retries(retries.count()?)
        }
        "timeBox" => {
            let [limit, inner] = body.fields(["limit", "inner"])?;
            policy(inner)?.within(limit.duration()?)
        }
        "tryFor" => {
            entry.key.beyond_golem("`tryFor`", "use `timeBox`")?;
            let [limit, inner] = body.fields(["limit", "inner"])?;
            policy(inner)?.try_for(limit.duration()?)
        }
        "delayBox" => {
            let [limit, inner] = body.fields(["limit", "inner"])?;
            policy(inner)?.max_total_delay(limit.duration()?)
        }
        "clamp" => {
            let [min, max, inner] = body.fields(["minDelay", "maxDelay", "inner"])?;
            policy(inner)?.clamp(min.duration()?, max.duration()?)
        }
        "addDelay" => {
            let [delay, inner] = body.fields(["delay", "inner"])?;
            policy(inner)?.add_delay(delay.duration()?)
        }
        "jitter" => {
            let [fraction, inner] = body.fields(["factor", "inner"])?;
            policy(inner)?.with_jitter(factor(fraction)?)
        }
        "fullJitter" => {
            entry.key.beyond_golem("`fullJitter`", "use `jitter`")?;
            let [inner] = body.fields(["inner"])?;
            policy(inner)?.with_full_jitter()
        }
        "jitterBetween" => {
            let [low, high, inner] = body.fields(["minFactor", "maxFactor", "inner"])?;
            policy(inner)?.with_jitter_between(factor(low)?, factor(high)?)
        }
        "addJitter" => {
            let [most, inner] = body.fields(["maxDelay", "inner"])?;
            policy(inner)?.add_jitter(most.duration()?)
        }
        "exceptWhen" => {
            let [predicate, inner] = body.fields(["predicate", "inner"])?;
            policy(inner)?.except_when(predicate.read()?)
        }
        "filteredOn" => {
            let [predicate, inner] = body.fields(["predicate", "inner"])?;
            policy(inner)?.only_when(predicate.read()?)
        }
        word @ ("immediate" | "never") => {
            let message = format!("`{word}` is not a key");
            return Err(entry.key.problem(message, format_args!("write just `{word}`")));
        }
        name => {
            let combines = [Combine::AndThen, Combine::Union, Combine::Intersect];
            let combine = combines.into_iter().find(|it| combine_key(*it) == name);
            let combine = combine.ok_or_else(|| entry.unknown("policy", NODES))?;
            let [left, right] = pair(&body)?;
            policy(left)?.combine(combine, policy(right)?)
        }
    })
}

fn pair<'a>(at: &'a At<'_>) -> Read<[At<'a>; 2]> {
    let help = "list exactly two; to combine more, nest one list in another";
    let mut items = at.items().ok_or_else(|| at.expected("a list of two policies", help))?;
    match (items.len(), items.next(), items.next()) {
        (2, Some(left), Some(right)) => Ok([left, right]),
        (count, ..) => Err(at.problem(format_args!("expected two policies, found {count}"), help)),
    }
}

//! `resolve`.

use super::halt;
use crate::{
    arguments::Resolve,
    document,
    failure::{CommandResult, Exit},
    files::LoadedRules,
    output::{BOLD, GREEN, Printout, RED, name, paint},
};
use semantic_retry_core::{
    Prop, Properties, Value,
    model::Builtin,
    trace::{PassedOver, Trace, implied_error_type},
};
use serde_json::{Value as Json, json};

const NOT_OFFERED: &str = "it does not ask for this failure, by its error-type or its code";
const NOT_IDEMPOTENT: &str =
    "Unless the call is idempotent, it is retried only if the failure shows that it had no effect.";

pub fn resolve(rules: &LoadedRules, operation: &Resolve) -> CommandResult<Printout> {
    let failure = failure(operation)?;
    let Trace { passed_over, choice, is_default, halts } =
        rules.registry().trace(&operation.verb, &operation.uri, &failure);
    let reasons: Vec<_> = passed_over.iter().map(|(rule, why)| (rule, reason(why))).collect();

    let mut lines = vec![paint(BOLD, format_args!("A failure with {}", listed(&failure)))];
    lines.extend(reasons.iter().map(|(rule, reason)| {
        format!("  not {} (priority {}): {reason}", name(rule.name()), rule.priority())
    }));
    let refused = |why: &dyn std::fmt::Display| format!("{}: {why}", paint(RED, "Not retried"));
    let tier = |name| if is_default { "default" } else { rules.tier(name) };
    let exit = match &choice {
        Ok(Some(rule)) => {
            let taker = match is_default {
                true => "the default".into(),
                false => format!(
                    "{} (priority {}, {})",
                    name(rule.name()),
                    rule.priority(),
                    tier(rule.name())
                ),
            };
            lines.push(format!("{} {taker}: {}", paint(GREEN, "Taken by"), rule.strategy()));
            if matches!(&*operation.verb, "POST" | "PATCH") {
                lines.push(NOT_IDEMPOTENT.into());
            }
            Exit::Done
        }
        Ok(None) => {
            lines
                .push(refused(&"no rule takes this failure, and it is not offered to the default"));
            Exit::Lookup
        }
        Err(mismatch) => {
            lines.push(refused(mismatch));
            Exit::Invalid
        }
    };
    lines.extend(halts.iter().map(|halt| halt::describe(rules, halt)));

    let rule = choice.as_ref().ok().and_then(Option::as_ref);
    let passed_over =
        reasons.iter().map(|(rule, why)| json!({ "name": rule.name(), "reason": why }));
    let data = json!({
        "failure": failure,
        "rule": rule,
        "tier": rule.map(|rule| tier(rule.name())),
        "mismatch": choice.as_ref().err().map(ToString::to_string),
        "passedOver": passed_over.collect::<Json>(),
        "halts": halts.iter().map(document::halt).collect::<Json>(),
    });
    Ok(Printout { lines, data, exit })
}

fn failure(operation: &Resolve) -> CommandResult<Properties> {
    let mut failure: Properties =
        operation.property.iter().map(|it| property(it)).collect::<CommandResult<_>>()?;
    if let Some(status) = operation.status {
        failure.set(Prop::STATUS_CODE, status);
    }
    if let Some(kind) = &operation.error_type {
        failure.set(Prop::ERROR_TYPE, kind);
    } else if failure.get("error-type").is_none() {
        failure.set(Prop::ERROR_TYPE, implied_error_type(&failure).unwrap_or("transient"));
    }
    Ok(failure)
}

fn property(argument: &str) -> CommandResult<(Prop, Value<'_>)> {
    let (name, text) = argument.split_once('=').ok_or_else(|| {
        Exit::Usage
            .because(format_args!("--property {argument:?} has no value"), "write NAME=VALUE")
    })?;
    let builtin = Builtin::spelt(name);
    let value = match (builtin, text.parse::<i64>(), text.parse::<bool>()) {
        (Some(builtin), ..) if !builtin.is_integer() => text.into(),
        (_, Ok(number), _) if number.to_string() == text => number.into(),
        (_, _, Ok(flag)) => flag.into(),
        _ => text.into(),
    };
    Ok((builtin.map_or(name.into(), Prop::from), value))
}

fn reason(why: &PassedOver) -> String {
    match why {
        PassedOver::False(part, values) if values.iter().next().is_none() => {
            format!("`{part}` is false")
        }
        PassedOver::False(part, values) => format!("`{part}` is false, with {}", listed(values)),
        PassedOver::Missing(prop) => format!("it tests {}, which is missing", name(prop.name())),
        PassedOver::NotOffered => NOT_OFFERED.into(),
    }
}

fn listed(properties: &Properties) -> String {
    let pairs = properties.iter().map(|(key, value)| format!("{} = {value}", name(key)));
    pairs.collect::<Vec<_>>().join(", ")
}

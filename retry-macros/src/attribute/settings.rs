//! The values of the attribute's keys, parsed and checked.

use super::keys::Keys;
use crate::{
    errors::{Errors, in_order},
    literal::{self, Codegen},
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use semantic_retry_core::{
    check::{self, Context},
    syntax::{
        Goal, Holes, Word,
        ast::{self, ConditionKind},
        parse_condition, parse_duration, parse_policy,
    },
};
use std::time::Duration;
use syn::{Expr, ExprLit, Lit};

pub struct Settings {
    pub keys: Keys,
    pub krate: TokenStream,
    pub policy: PolicySource,
    pub applies_when: Option<ast::Condition>,
    /// Each duration key that was given, and an expression for its value.
    pub durations: Vec<(&'static str, TokenStream)>,
}

pub enum PolicySource {
    Literal(ast::Expr),
    /// A `static`; or nothing, after an error.
    Path(TokenStream),
}

impl Settings {
    pub fn read(args: TokenStream, errors: &mut Errors) -> Self {
        let keys = Keys::parse(args, errors);
        let mut durations = Vec::new();
        // Stands for a deadline that is not known here: it limits the policy, and leaves it time.
        let mut deadline = (keys.has("deadline") || keys.has_gaps).then_some(Duration::MAX);
        for name in ["reset_after", "timeout", "deadline", "max_hint"] {
            match keys.expr(name).and_then(|value| read_duration(name, value, errors)) {
                Some(Ok(duration)) => {
                    deadline = if name == "deadline" { Some(duration) } else { deadline };
                    durations.push((name, literal::duration(duration)));
                }
                Some(Err(constant)) => durations.push((name, constant)),
                None => {}
            }
        }
        check_plain_values(&keys, errors);
        Self {
            krate: keys
                .expr("crate")
                .map_or_else(|| quote!(::semantic_retry), ToTokens::to_token_stream),
            policy: read_policy(&keys, Context { deadline, printed: false }, errors),
            applies_when: keys.string("applies_when").map(|string| {
                let (condition, faults) = parse_condition(&string.value());
                let findings = check::condition_findings(&condition, Context::default());
                errors.add_inside(string, &in_order(faults, findings));
                condition
            }),
            durations,
            keys,
        }
    }

    /// Whether it is certain that no call needs to know when it started.
    pub fn is_untimed(&self) -> bool {
        let PolicySource::Literal(policy) = &self.policy else { return false };
        self.durations.is_empty()
            && !self.keys.has("rule")
            && policy.calls().iter().all(|call| call.word != Word::Within)
    }

    pub fn codegen(&self) -> Codegen<'_> {
        Codegen { krate: &self.krate, holes: &[] }
    }
}

impl PolicySource {
    /// `None` where the policy is not a literal.
    pub fn tests_properties(&self) -> Option<bool> {
        let Self::Literal(policy) = self else { return None };
        let mut tests = false;
        for condition in policy.conditions() {
            condition.visit(&mut |part| {
                tests |= matches!(part.kind, ConditionKind::Test(..) | ConditionKind::Transient);
            });
        }
        Some(tests)
    }
}

fn read_policy(keys: &Keys, context: Context, errors: &mut Errors) -> PolicySource {
    if let Some(string) = keys.string("policy") {
        let (policy, faults) = parse_policy(&string.value(), Goal::Policy, Holes::Refused);
        errors.add_inside(string, &in_order(faults, check::findings(&policy, context)));
        return PolicySource::Literal(policy);
    }
    match keys.expr("policy") {
        Some(path @ Expr::Path(_)) => return PolicySource::Path(path.to_token_stream()),
        Some(other) => errors.add(
            other,
            "`policy` takes a string, or the name of a `static`",
            "put the policy in quotes: `policy = \"…\"`",
        ),
        None if keys.has("policy") || keys.has_gaps => {}
        None => errors.add(
            keys.key("rule").map(ToTokens::to_token_stream),
            if keys.has("rule") { "`rule` needs a `policy` to fall back on" } else { "`#[retry]` needs a policy" },
            match keys.has("rerun") {
                true => "add one, such as `policy = \"exponential(200ms).max_retries(5)\"`",
                false => "to run the body again after a failure, write `#[retry(policy = \"exponential(200ms).max_retries(5)\", rerun)]`",
            },
        ),
    }
    PolicySource::Path(TokenStream::new())
}

/// A duration that is written out, or else the tokens of a constant.
fn read_duration(
    name: &str,
    value: &Expr,
    errors: &mut Errors,
) -> Option<Result<Duration, TokenStream>> {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(string), .. }) => match parse_duration(&string.value()) {
            Ok(Duration::ZERO) if matches!(name, "timeout" | "reset_after") => {
                errors.add(
                    string,
                    format!("a `{name}` of zero applies to every attempt"),
                    "raise it, or remove the key",
                );
            }
            Ok(duration) => return Some(Ok(duration)),
            Err(fault) => errors.add(string, fault.message, fault.help),
        },
        Expr::Lit(ExprLit { lit, .. }) => {
            let unit = if lit.suffix().is_empty() { "s" } else { "" };
            let help = format!("write `{name} = \"{}{unit}\"`", lit.to_token_stream());
            errors.add(lit, format!("`{name}` takes a duration in quotes, with its unit"), help);
        }
        constant => return Some(Err(constant.to_token_stream())),
    }
    None
}

fn check_plain_values(keys: &Keys, errors: &mut Errors) {
    for name in ["name", "rule"] {
        if let Some(empty) = keys.string(name).filter(|string| string.value().is_empty()) {
            errors.add(empty, "the name is empty", "write one between the quotes");
        }
    }
    for name in [
        "crate",
        "when",
        "properties",
        "hint_from",
        "until",
        "budget",
        "hedged",
        "on_retry",
        "on_event",
    ] {
        if let Some(Expr::Lit(literal)) = keys.expr(name) {
            let (takes, help) = match name {
                "crate" | "budget" | "hedged" => ("a path", "write it without quotes"),
                "when" => (
                    "a function or a closure",
                    "write it without quotes; to test properties, use `.only_when(…)` in the policy",
                ),
                _ => ("a function or a closure", "write it without quotes"),
            };
            errors.add(literal, format!("`{name}` takes {takes}"), help);
        }
    }
    let is_priority =
        |lit: &Lit| matches!(lit, Lit::Int(number) if number.base10_parse::<u32>().is_ok());
    match keys.expr("priority") {
        Some(Expr::Lit(literal)) if is_priority(&literal.lit) => {}
        Some(other @ (Expr::Lit(_) | Expr::Unary(_))) => {
            errors.add(
                other,
                format!("`priority` takes a whole number from 0 to {}", u32::MAX),
                "write `priority = 10`",
            );
        }
        _ => {}
    }
    for (first, second) in
        [("when", "any_error"), ("ignore_hints", "max_hint"), ("ignore_hints", "hint_from")]
    {
        if let Some(key) = keys.key(second).filter(|_| keys.has(first)) {
            errors.add(
                key,
                format!("`{second}` and `{first}` contradict each other"),
                "keep one of them",
            );
        }
    }
}

//! Valid predicates that would miss the calls that a halt is meant to stop.
//!
//! These are no findings of the language, because a rule may be written for a host that supplies
//! other values. But a halt that says "HALTED" and stops nothing costs minutes in an incident.

use semantic_retry_core::{
    Predicate, Properties, Value,
    model::{Builtin, Check, Comparison, Junction, Pattern, PredicateNode, Test},
    syntax::nearest,
};

const DEFAULT_PORTS: [(&str, u16); 5] =
    [("https", 443), ("http", 80), ("wss", 443), ("ws", 80), ("ftp", 21)];
const HTTP_VERBS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE";
const GRPC_CODES: &str = "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND \
    ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE \
    UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED";

pub struct Miss {
    pub reason: String,
    pub help: String,
}

/// The first reason why a halt on `when` would not stop what it seems to.
pub fn miss(when: &Predicate) -> Option<Miss> {
    if constant(when) == Some(false) {
        let help = "to halt everything, leave the predicate out".into();
        return Some(Miss { reason: "the predicate never holds".into(), help });
    }
    let mut tests = Vec::new();
    when.visit_tests(false, &mut |node, negated| {
        if let PredicateNode::Test(test) = node {
            tests.push((&**test, negated));
        }
    });
    let checks_of = |builtin| {
        let on_it = tests.iter().filter(move |(test, _)| test.prop.builtin() == Some(builtin));
        on_it.map(|(test, _)| &test.check)
    };
    let knows_of_missing_ports = checks_of(Builtin::UriPort).any(|check| *check == Check::Exists);
    let is_web =
        |scheme: &Value<'_>| DEFAULT_PORTS.iter().any(|(it, _)| *scheme == Value::text(it));
    let is_for_the_web = checks_of(Builtin::UriScheme).flat_map(exact_values).all(is_web);
    tests.iter().find_map(|&(test, negated)| {
        let builtin = test.prop.builtin()?;
        let of_ports = builtin == Builtin::UriPort && !knows_of_missing_ports;
        let of_port = of_ports.then(|| default_port(test, negated)).flatten();
        of_port.or_else(|| impossible_value(builtin, &test.check, is_for_the_web))
    })
}

/// The predicate's value, if it has one whatever the properties are.
fn constant(predicate: &Predicate) -> Option<bool> {
    match predicate.node() {
        PredicateNode::Constant(value) => Some(*value),
        PredicateNode::Transient | PredicateNode::Test(_) => None,
        PredicateNode::Not(inner) => constant(inner).map(|value| !value),
        PredicateNode::Join(junction, parts) => {
            let deciding = *junction == Junction::Or;
            let values: Vec<_> = parts.iter().map(constant).collect();
            match values.contains(&Some(deciding)) {
                true => Some(deciding),
                false => (!values.contains(&None)).then_some(!deciding),
            }
        }
    }
}

pub fn exact_values(check: &Check) -> &[Value<'static>] {
    match check {
        Check::Compare(Comparison::Eq | Comparison::Neq, value) => std::slice::from_ref(value),
        Check::OneOf(values) => values,
        _ => &[],
    }
}

/// A test that would pass on a default port is unknown there instead, and so does not halt.
fn default_port(test: &Test, negated: bool) -> Option<Miss> {
    let predicate = Predicate::from(test.clone());
    let (scheme, port) = DEFAULT_PORTS.into_iter().find(|(_, port)| {
        predicate.evaluate(&Properties::new().with("uri-port", *port)) == Ok(Some(!negated))
    })?;
    Some(Miss {
        reason: format!(
            "a call on its scheme's default port has no `uri_port`, so `{predicate}` misses {scheme} calls to port {port}"
        ),
        help: format!(
            "for those, write `uri_scheme == {scheme} && !exists(uri_port)`; to leave them out, add `&& exists(uri_port)`"
        ),
    })
}

fn impossible_value(builtin: Builtin, check: &Check, is_for_the_web: bool) -> Option<Miss> {
    let values = exact_values(check);
    let (value, help) = match check {
        Check::Text(pattern, text) => {
            (Value::text(text), of_text(builtin, text, Some(*pattern), is_for_the_web)?)
        }
        _ => values.iter().find_map(|value| {
            let help = match value {
                // `verb in [get, GET]` covers both spellings.
                Value::Text(text) if has_another_case(values, text) => None,
                Value::Text(text) => of_text(builtin, text, None, is_for_the_web),
                Value::Integer(number) => of_number(builtin, *number).map(Into::into),
                Value::Boolean(_) => None,
            };
            Some((value.clone(), help?))
        })?,
    };
    Some(Miss { reason: format!("`{}` never matches {value}", builtin.word()), help })
}

fn has_another_case(values: &[Value<'_>], text: &str) -> bool {
    values
        .iter()
        .any(|it| matches!(it, Value::Text(it) if it != text && it.eq_ignore_ascii_case(text)))
}

fn of_number(builtin: Builtin, number: i64) -> Option<&'static str> {
    match builtin {
        Builtin::UriPort if u16::try_from(number).is_err() => Some("a port is from 0 to 65535"),
        Builtin::StatusCode if !(100..=999).contains(&number) => Some("a status has three digits"),
        _ => None,
    }
}

/// Why no call has this text, or with `pattern` text that matches it.
fn of_text(
    builtin: Builtin,
    text: &str,
    pattern: Option<Pattern>,
    is_for_the_web: bool,
) -> Option<String> {
    let has_capitals = text.contains(|c: char| c.is_ascii_uppercase());
    let is_http_verb = |text: &str| HTTP_VERBS.split(' ').any(|verb| verb == text);
    let is_anchored = pattern.is_none_or(|pattern| pattern.fixes_start(text));
    let other_scheme = "; for another kind of call, test its `uri_scheme` too";
    Some(match builtin {
        Builtin::UriScheme if has_capitals => "a scheme is in lower case".into(),
        Builtin::UriScheme if text.contains([':', '/']) => "a scheme ends before the `:`".into(),
        Builtin::UriHost if text.contains('/') => "a host has no `/`; write its name alone".into(),
        Builtin::UriHost if text.is_empty() && pattern.is_none() => "write the host's name".into(),
        Builtin::UriHost if is_for_the_web && has_capitals => {
            format!("an HTTP host is in lower case{other_scheme}")
        }
        Builtin::UriPath if pattern != Some(Pattern::Glob) && text.contains(['?', '#']) => {
            "a path ends before any `?` or `#`; `noun_uri` has the whole URI".into()
        }
        Builtin::UriPath if is_for_the_web && is_anchored && !text.starts_with('/') => {
            format!("an HTTP path starts with `/`{other_scheme}")
        }
        Builtin::Verb
            if is_for_the_web && !is_http_verb(text) && is_http_verb(&text.to_uppercase()) =>
        {
            format!("an HTTP verb is in capitals{other_scheme}")
        }
        Builtin::GrpcCode if pattern.is_none() => match nearest(text, GRPC_CODES.split(' ')) {
            Some(code) if code == text => return None,
            Some(code) => format!("did you mean `{code}`?"),
            None => "write the name of a gRPC code, such as `UNAVAILABLE`".into(),
        },
        Builtin::SqlState
            if text.contains(char::is_lowercase) || (pattern.is_none() && text.len() != 5) =>
        {
            "a SQLSTATE has five digits or capitals, such as `40P01`".into()
        }
        _ => return None,
    })
}

//! Findings about the properties and values that a test names.

use super::{Diagnostics, FindingKind};
use crate::{
    Value,
    model::{Builtin, ERROR_TYPES},
    syntax::{
        ast::{CheckExpr, Condition, ConditionKind, Operand, Subject},
        nearest,
    },
};

pub(super) fn check(condition: &Condition, printed: bool, report: &mut Diagnostics) {
    condition.visit(&mut |part| {
        let ConditionKind::Test(subject, check) = &part.kind else { return };
        match subject.prop.builtin() {
            None => check_custom(subject, printed, report),
            Some(_) if matches!(check, CheckExpr::Text(..)) => {}
            Some(builtin) => {
                for operand in check.operands() {
                    check_value(builtin, operand, printed, report);
                }
            }
        }
    });
}

fn check_custom(subject: &Subject, printed: bool, report: &mut Diagnostics) {
    if !subject.bare && !printed {
        return;
    }
    let name = subject.prop.name();
    let own = format!("for a property of your own, write `prop({name:?})`");
    let slip = nearest(name, Builtin::ALL.iter().map(|builtin| builtin.name()))
        .and_then(Builtin::named)
        .or_else(|| if printed { None } else { short_for(name) });
    if let Some(builtin) = slip {
        let help = match printed {
            true => format!("did you mean `{}`?", builtin.name()),
            false => format!("did you mean `{}`? Or, {own}", builtin.word()),
        };
        report.add(FindingKind::Misspelt, subject.span, format!("unknown property `{name}`"), help);
        return;
    }
    let help = match nearest(name, ["is-idempotent", "idempotent"]) {
        Some(_) => {
            "remove the test: what is not safe to repeat is never retried, whatever the rule".into()
        }
        None if printed => return,
        None => own,
    };
    let message = format!("no host supplies a property `{name}`");
    report.add(FindingKind::UnknownProperty, subject.span, message, help);
}

/// The names that people reach for first.
fn short_for(name: &str) -> Option<Builtin> {
    Some(match name {
        "status" | "code" | "http_status" => Builtin::StatusCode,
        "method" => Builtin::Verb,
        "uri" | "url" => Builtin::NounUri,
        "error" | "kind" => Builtin::ErrorType,
        part => Builtin::named(&format!("uri-{part}"))?,
    })
}

fn check_value(builtin: Builtin, operand: &Operand, printed: bool, report: &mut Diagnostics) {
    let Ok(value) = &operand.value else { return };
    let property = builtin.word();
    let (holds, help) = match (builtin.is_integer(), value) {
        (true, Value::Integer(_)) => return,
        (false, Value::Text(text)) => {
            if builtin == Builtin::ErrorType && (operand.bare || printed) {
                check_error_type(text, operand, printed, report);
            }
            check_form(builtin, text, operand, report);
            return;
        }
        (true, _) => match value.to_integer() {
            Some(number) => ("an integer", format!("remove the quotes: `{number}`")),
            None if builtin == Builtin::UriPort => {
                ("an integer", "write a port, such as `8080`".into())
            }
            None => ("an integer", "write a status, such as `503`".into()),
        },
        (false, _) => ("text", format!("put it in quotes: `\"{value}\"`")),
    };
    let message = format!("`{property}` is {holds}, and this value is not");
    report.add(FindingKind::WrongType, operand.span, message, help);
}

/// Text that no host gives for this property.
fn check_form(builtin: Builtin, text: &str, operand: &Operand, report: &mut Diagnostics) {
    let has_port = text.rsplit(']').next().is_some_and(|tail| tail.contains(':'));
    let (what, help) = match builtin {
        Builtin::UriHost if text.contains('*') => {
            ("a host", "for a pattern, write `uri_host.matches_glob(…)`")
        }
        Builtin::UriHost if text.parse::<std::net::Ipv6Addr>().is_ok() => {
            ("a host", "put an IPv6 address in brackets, as a URI does")
        }
        Builtin::UriHost if has_port || text.contains('/') => (
            "a host",
            "write the name alone; `uri_scheme`, `uri_port` and `uri_path` hold the rest",
        ),
        Builtin::GrpcCode
            if !text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_') =>
        {
            ("a gRPC code", "write its name in capitals, such as `UNAVAILABLE`")
        }
        _ => return,
    };
    report.add(FindingKind::WrongType, operand.span, format!("{text:?} is not {what}"), help);
}

fn check_error_type(text: &str, operand: &Operand, printed: bool, report: &mut Diagnostics) {
    let help = match nearest(text, ERROR_TYPES.iter().copied()) {
        Some(known) if known == text => return,
        Some(known) if printed => format!("did you mean `{known}`?"),
        Some(known) => {
            format!("did you mean `{known}`? Or, for a value of your own, write `{text:?}`")
        }
        None if printed => return,
        None => format!(
            "the built-in ones are `{}`; for one of your own, write `{text:?}`",
            ERROR_TYPES.join("`, `")
        ),
    };
    report.add(FindingKind::Misspelt, operand.span, format!("unknown error type `{text}`"), help);
}

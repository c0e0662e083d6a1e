//! Durations: humantime's, with errors that say how to mend them.

use super::{Diagnostic, Span, diagnostic::abridge, nearest};
use std::time::Duration;

/// Reads `200ms`, `1.5s` or `1m 30s`.
///
/// # Errors
///
/// A fault that spans all of `text`.
pub fn parse_duration(text: &str) -> Result<Duration, Diagnostic> {
    let fault = |message: String, help: String| {
        Diagnostic::new(Span { start: 0, end: text.len() }, message, help)
    };
    let shown = || abridge(text.trim(), 40);
    let too_long = || {
        fault(
            format!("the duration `{}` is out of range", shown()),
            "use whole nanoseconds, up to 584 years".into(),
        )
    };
    let not_a_duration = || {
        fault(
            format!("`{}` is not a duration", shown()),
            "write a number and a unit, such as `200ms`, `1.5s` or `1m 30s`".into(),
        )
    };
    if text.trim() == "0" {
        return Ok(Duration::ZERO);
    }

    // One term at a time, since humantime would read `1 2s` as `12s`.
    let mut total = Duration::ZERO;
    let mut rest = text.trim();
    loop {
        let (number, tail) = split_while(rest, |c| c.is_ascii_digit() || c == '.' || c == '_');
        let (unit, tail) = split_while(tail.trim_start(), char::is_alphabetic);
        let number = number.replace('_', "");
        if number.parse::<f64>().is_err() {
            return Err(not_a_duration());
        }
        if unit.is_empty() {
            let number = abridge(&number, 40);
            return Err(fault(
                format!("`{number}` is a number, but a duration belongs here"),
                format!("add a unit: `{number}ms` or `{number}s`"),
            ));
        }
        total = match humantime::parse_duration(&format!("{number}{unit}")) {
            Ok(term) => total.saturating_add(term),
            Err(humantime::DurationError::NumberOverflow) => return Err(too_long()),
            Err(humantime::DurationError::UnknownUnit { .. }) => {
                let help = match nearest(unit, UNITS) {
                    Some(unit) => format!("did you mean `{}{unit}`?", abridge(&number, 40)),
                    None => "the units are `ns`, `us`, `ms`, `s`, `m`, `h` and `d`".into(),
                };
                return Err(fault(format!("unknown time unit `{}`", abridge(unit, 40)), help));
            }
            Err(_) => return Err(not_a_duration()),
        };
        rest = tail.trim_start();
        if rest.is_empty() {
            return u64::try_from(total.as_nanos()).map(|_| total).map_err(|_| too_long());
        }
    }
}

const UNITS: [&str; 9] = ["ms", "s", "millis", "sec", "seconds", "min", "minutes", "hours", "days"];

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

//! The `grpc-timeout` header: up to eight digits, then a unit.

use http::{HeaderName, HeaderValue};
use std::time::Duration;

pub(super) static HEADER: HeaderName = HeaderName::from_static("grpc-timeout");

const MAX_DIGITS: u32 = 8;
/// Finest first.
const UNITS: [(char, Duration); 6] = [
    ('n', Duration::from_nanos(1)),
    ('u', Duration::from_micros(1)),
    ('m', Duration::from_millis(1)),
    ('S', Duration::from_secs(1)),
    ('M', Duration::from_secs(60)),
    ('H', Duration::from_secs(3600)),
];

/// `None` for a malformed value, which tonic ignores too.
pub(super) fn parse(value: &HeaderValue) -> Option<Duration> {
    let text = value.to_str().ok().filter(|text| text.len() <= MAX_DIGITS as usize + 1)?;
    UNITS.iter().find_map(|(letter, unit)| Some(*unit * text.strip_suffix(*letter)?.parse().ok()?))
}

/// In the finest unit that fits, rounded down.
pub(super) fn print(time: Duration) -> Option<HeaderValue> {
    UNITS.iter().find_map(|(letter, unit)| {
        let count = time.as_nanos() / unit.as_nanos();
        (count < 10_u128.pow(MAX_DIGITS)).then(|| format!("{count}{letter}").try_into().ok())?
    })
}

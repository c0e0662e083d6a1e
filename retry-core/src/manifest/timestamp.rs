//! The time at which a halt lapses.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The start of the year 10000, which RFC 3339 cannot write.
const END: Duration = Duration::from_secs(253_402_300_800);

/// Reads RFC 3339, of which humantime knows only UTC. A time without a zone is refused.
pub(super) fn parse(text: &str) -> Option<SystemTime> {
    let (local, zone) = text.split_at(text.rfind(['Z', '+', '-'])?);
    let local = humantime::parse_rfc3339_weak(local.trim_end()).ok()?;
    let time = match zone.split_at(1) {
        ("Z", "") => local,
        ("+", offset) => local.checked_sub(parse_offset(offset)?)?,
        ("-", offset) => local.checked_add(parse_offset(offset)?)?,
        _ => return None,
    };
    time.duration_since(UNIX_EPOCH).is_ok_and(|since| since < END).then_some(time)
}

fn parse_offset(text: &str) -> Option<Duration> {
    let (hours, minutes) = text.split_once(':').or(text.split_at_checked(2))?;
    let (hours @ ..24, minutes @ ..60) = (hours.parse().ok()?, minutes.parse().ok()?) else {
        return None;
    };
    Some(Duration::from_secs(hours * 3600 + minutes * 60))
}

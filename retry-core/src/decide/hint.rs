//! Hints: how long the other side asked us to wait.

use super::Reason;
use crate::model::Nanos;

const MINUTE: Nanos = 60_000_000_000;
const HOUR: Nanos = 60 * MINUTE;
/// A hint of 146 years or more, such as `Duration::MAX`, asks for no retry at all.
const STOP: Nanos = 1 << 62;
/// Hinted clients wake over this share of the hint, and not together.
const SPREAD: f64 = 0.2;

/// What a call does with hints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hints {
    Ignored,
    /// With the user's `max_hint`, if there is one.
    Honoured(Option<Nanos>),
}

impl Hints {
    /// The longer of `wait` and `hint`. `room` is the longest wait that the call's time limits allow.
    pub(super) fn stretch(
        self,
        wait: Nanos,
        hint: Nanos,
        room: Option<Nanos>,
        is_endless: bool,
        random: f64,
    ) -> Result<Nanos, Reason> {
        let Self::Honoured(max_hint) = self else { return Ok(wait) };
        let spread = |most: Nanos| {
            hint.saturating_add((random * (hint as f64 * SPREAD).min(most as f64)) as Nanos)
        };
        if hint <= wait && hint < STOP {
            return Ok(wait);
        }
        if is_endless {
            return Ok(spread(Nanos::MAX).min(max_hint.unwrap_or(HOUR)).max(wait));
        }
        let max_hint = max_hint.or(room.is_none().then_some(MINUTE));
        if hint >= STOP || room.into_iter().chain(max_hint).any(|most| hint > most) {
            return Err(Reason::Hint);
        }
        // Half of what is left, so that the spread does not take the next attempt's time.
        Ok(spread(room.map_or(Nanos::MAX, |room| (room - hint) / 2)))
    }
}

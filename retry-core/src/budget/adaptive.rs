//! What an adaptive budget knows of whether retries are working.

use super::TOKEN;
use crate::time::Moment;

const MAX_SCORE: u8 = 16;
/// From this score on, two retries in three have been succeeding.
const WORKING: u8 = 8;
/// Ten tokens a second.
const NANOS_PER_TOKEN: u64 = 100_000_000;

#[derive(Debug)]
pub(super) struct Health {
    score: u8,
    /// The retries that have ever succeeded. A call notes this number when it fails, to learn later
    /// whether one has succeeded since.
    pub successes: u64,
    refilled: Option<Moment>,
}

impl Health {
    pub const NEW: Self = Self { score: 1, successes: 0, refilled: None };

    /// Whether retries are working, going by evidence that is newer than the call's failure.
    pub fn is_working(&self, successes_at_failure: u64) -> bool {
        self.score >= WORKING && self.successes > successes_at_failure
    }

    /// Whether the retry has earned its token back. A lone success among failures has not: in an
    /// overload it only took the place of another request.
    pub fn record(&mut self, has_worked: bool) -> bool {
        let is_refunded = has_worked && self.score > 0;
        self.successes += u64::from(has_worked);
        self.score =
            if has_worked { MAX_SCORE.min(self.score + 1) } else { self.score.saturating_sub(2) };
        is_refunded
    }

    /// What the time since the last look has earned, in millionths of a token.
    pub fn income(&mut self, now: Moment) -> u64 {
        self.refilled.replace(now).map_or(0, |last| now.since(last) / (NANOS_PER_TOKEN / TOKEN))
    }
}

//! The operator's brake.

use super::Subject;
use crate::{Predicate, step::Truth};
use std::time::SystemTime;

/// Stops the retries and hedges that match, whatever their tier. First attempts still go.
#[derive(Clone, Debug, PartialEq)]
pub struct Halt {
    /// Which failures it stops.
    pub when: Predicate,
    /// When it lapses by itself.
    pub until: Option<SystemTime>,
}

impl Halt {
    /// A mismatch is never "no match", so it halts.
    pub(super) fn stops(&self, subject: &Subject<'_>) -> bool {
        matches!(self.when.truth(subject), Truth::Known(true) | Truth::Mismatch(_))
            && self.until.is_none_or(|until| SystemTime::now() < until)
    }
}

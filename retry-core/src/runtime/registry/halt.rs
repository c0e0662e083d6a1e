//! When a halt holds.

use super::Subject;
use crate::{model::Halt, step::Truth};
use std::time::SystemTime;

impl Halt {
    /// Whether its time is up.
    pub fn has_lapsed(&self) -> bool {
        self.until.is_some_and(|until| until <= SystemTime::now())
    }

    /// A mismatch is never "no match", so it halts.
    pub(super) fn stops(&self, subject: &Subject<'_>) -> bool {
        matches!(self.when.truth(subject), Truth::Known(true) | Truth::Mismatch(_))
            && !self.has_lapsed()
    }
}

//! What an adapter knows of an attempt, and its error does not.

use crate::{Classify, Value};
use std::time::Duration;

/// A failure, with the adapter's word on whether the attempt had an effect. The adapter saw the
/// whole attempt, and an error knows only how it ended.
pub(crate) struct Witnessed<F> {
    pub failure: F,
    pub had_no_effect: bool,
}

impl<F: Classify> Classify for Witnessed<F> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        self.failure.property(name)
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.failure.retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.failure.is_permanent()
    }

    fn had_no_effect(&self) -> bool {
        self.had_no_effect
    }
}

//! Lets an adapter say whether an attempt had an effect, in place of its error.

use crate::{Classify, Value};
use std::time::Duration;

/// A failure whose `had_no_effect` comes from the adapter. An error describes only the last step of
/// an attempt, but the adapter saw every step, such as a redirect before a refused connection.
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

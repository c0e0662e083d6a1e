//! The operator's brake.

use super::Predicate;
use std::time::SystemTime;

/// Stops the retries and hedges that match, whatever their tier. First attempts still go.
#[derive(Clone, Debug, PartialEq)]
pub struct Halt {
    /// Which failures it stops.
    pub when: Predicate,
    /// When it lapses by itself.
    pub until: Option<SystemTime>,
}

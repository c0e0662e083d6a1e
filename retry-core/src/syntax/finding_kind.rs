//! What the checker can find. A diagnostic carries its kind, so the list is here.

/// The kinds of [`Finding`](crate::Finding).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// The policy has no limit, and does not say `.forever()`.
    NeverGivesUp,
    /// The right side of an `and_then` cannot be reached.
    Unreachable,
    /// A time limit allows no retry.
    NoTimeToRetry,
    /// A wait grows past a year.
    RunawayWait,
    /// A jitter of five times the wait or more, which is a percentage without its `%`.
    HugeJitter,
    /// A test can never hold.
    NeverHolds,
    /// A built-in property is compared with a value of the wrong type.
    WrongType,
    /// A property or an `error_type` value looks misspelt.
    Misspelt,
    /// No host supplies a property.
    UnknownProperty,
}

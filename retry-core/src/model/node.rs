//! The parts that a [`Policy`] is made of: one for each word.

use super::{Nanos, Policy, Predicate, WaitList, shared::Shared};

/// The top node of a [`Policy`].
#[derive(Clone, Debug, PartialEq)]
pub enum PolicyNode {
    /// `immediate()`
    Immediate,
    /// `never()`
    Never,
    /// `periodic(wait)`
    Periodic(Nanos),
    /// `exponential(base, factor)`
    Exponential(Nanos, f64),
    /// `exponential_between(base, low, high)`
    ExponentialBetween(Nanos, f64, f64),
    /// `fibonacci(first, second)`
    Fibonacci(Nanos, Nanos),
    /// `linear(first, step)`
    Linear(Nanos, Nanos),
    /// `waits([…])`
    Waits(WaitList),
    /// `decorrelated_by(base, cap, factor)`, and with a factor of 3 `decorrelated(base, cap)`
    Decorrelated(Nanos, Nanos, f64),
    /// One policy under a combinator.
    Modified(Shared<Policy>, Modifier),
    /// Two policies under a combinator.
    Combined(Shared<Policy>, Combine, Shared<Policy>),
}

/// A combinator over one policy.
#[derive(Clone, Debug, PartialEq)]
pub enum Modifier {
    /// `.max_retries(n)`
    MaxRetries(u32),
    /// `.within(limit)`
    Within(Nanos),
    /// `.try_for(time)`
    TryFor(Nanos),
    /// `.clamp(min, max)`
    Clamp(Nanos, Nanos),
    /// `.add_delay(delay)`
    AddDelay(Nanos),
    /// `.with_jitter(fraction)`
    Jitter(f64),
    /// `.with_full_jitter()`
    FullJitter,
    /// `.only_when(predicate)`
    OnlyWhen(Shared<Predicate>),
    /// `.except_when(predicate)`
    ExceptWhen(Shared<Predicate>),
    /// `.with_jitter_between(low, high)`
    JitterBetween(f64, f64),
    /// `.add_jitter(most)`
    AddJitter(Nanos),
    /// `.max_total_delay(limit)`
    MaxTotalDelay(Nanos),
}

/// A combinator over two policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// `.and_then(other)`
    AndThen,
    /// `.union(other)`
    Union,
    /// `.intersect(other)`
    Intersect,
}

//! What makes a value invalid.

use core::{error::Error, fmt};

/// Why a policy, predicate or rule is invalid.
///
/// Builders never fail or panic. They carry the first fault along, and `validate()` returns it.
///
/// ```
/// use semantic_retry::{Fault, Policy};
///
/// let policy = Policy::immediate().with_jitter(-0.5).max_retries(3);
/// assert_eq!(policy.validate(), Err(Fault::Jitter));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// An `exponential` factor that is not finite and positive.
    Factor,
    /// A jitter that is negative or not finite.
    Jitter,
    /// A `clamp` whose minimum is above its maximum.
    ClampOrder,
    /// A set with no values.
    EmptySet,
    /// A rule or property without a name.
    EmptyName,
    /// A glob that could take very long to match, or any glob in a build without `std`.
    Glob,
    /// More than 64 levels of nesting.
    TooDeep,
    /// More than 4,096 nodes.
    TooManyNodes,
    /// More than 1 MiB of text.
    TooMuchText,
    /// A `with_jitter_between` whose low factor is above its high one.
    JitterOrder,
    /// A `decorrelated` whose base is zero, so that no wait would ever be longer.
    ZeroBase,
    /// A `decorrelated` whose base is above its cap.
    CapOrder,
    /// Factors of `exponential_between` that are not finite, positive and in order.
    FactorRange,
    /// A `decorrelated_by` factor that is not finite and above 1.
    NoGrowth,
}

impl Fault {
    /// What is wrong, as `Display` prints it.
    pub const fn message(self) -> &'static str {
        match self {
            Self::Factor => "the factor of `exponential` must be finite and greater than zero",
            Self::Jitter => "jitter must be finite and not negative",
            Self::ClampOrder => "the minimum of `clamp` is greater than its maximum",
            Self::JitterOrder => {
                "the low factor of `with_jitter_between` is greater than its high one"
            }
            Self::ZeroBase => "the base of `decorrelated` is zero, so every wait would be zero",
            Self::CapOrder => "the base of `decorrelated` is greater than its cap",
            Self::FactorRange => {
                "the factors of `exponential_between` must be finite, above zero and in order"
            }
            Self::NoGrowth => "the factor of `decorrelated_by` must be finite and greater than 1",
            Self::EmptySet => "the set is empty, so nothing can be in it",
            Self::EmptyName => "the name is empty",
            Self::Glob => "this glob could take very long to match",
            Self::TooDeep => "nested past the limit of 64 levels",
            Self::TooManyNodes => "larger than the limit of 4,096 nodes",
            Self::TooMuchText => "longer than the limit of 1 MiB of text",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl Error for Fault {}

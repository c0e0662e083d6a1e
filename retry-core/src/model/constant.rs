//! The const builders, which `retry_policy!` expands to.
//!
//! They give the same values as the fluent builders, but point at `'static` children instead of
//! allocating, so they work in a `static`. `const { &… }` gives each level that lifetime.
//!
//! ```
//! use semantic_retry::{Policy, Predicate, constant};
//! use std::time::Duration;
//!
//! static BASE: Policy = Policy::periodic(Duration::from_secs(1));
//! static STEADY: Policy =
//!     constant::wrap(const { &constant::wrap(&BASE).only_when(const { &Predicate::transient() }) })
//!         .max_retries(5);
//!
//! assert_eq!(STEADY, BASE.clone().only_when(Predicate::transient()).max_retries(5));
//! ```

use super::{
    Combine, Junction, Modifier, NamedPolicy, Policy, PolicyNode, Predicate, WaitList, nanos,
    shared::Shared,
};
use core::time::Duration;

pub use super::{
    named::Rule,
    predicate::{Check, Comparison, Pattern, Test},
};

/// For the macros' output, which cannot know whether its crate links `std` or `alloc`.
#[doc(hidden)]
pub use alloc::borrow::Cow;

/// Offers the combinators of [`Policy`] as `const fn`s over `inner`.
pub const fn wrap(inner: &'static Policy) -> Wrap {
    Wrap(inner)
}

/// The same policy, by reference, as `retry_policy!` gives it. Without this, a schedule or a future
/// allocates its copy of a policy that a `const fn` built.
pub const fn shared(policy: &'static Policy) -> Policy {
    Policy::pointing_at(policy)
}

/// See [`Policy::waits`].
pub const fn waits(waits: &'static [Duration]) -> Policy {
    Policy::leaf(PolicyNode::Waits(WaitList::Static(waits)))
}

/// A predicate that makes one test.
pub const fn test(test: &'static Test) -> Predicate {
    Predicate::static_test(test)
}

/// `!inner`
pub const fn not(inner: &'static Predicate) -> Predicate {
    Predicate::static_not(inner)
}

/// `parts[0] && parts[1] && …`
pub const fn and(parts: &'static [Predicate]) -> Predicate {
    Predicate::static_join(Junction::And, parts)
}

/// `parts[0] || parts[1] || …`
pub const fn or(parts: &'static [Predicate]) -> Predicate {
    Predicate::static_join(Junction::Or, parts)
}

/// A rule made of `parts`.
pub const fn named(parts: &'static Rule) -> NamedPolicy {
    NamedPolicy(Shared::Static(parts))
}

/// A `'static` policy that is about to go under a combinator. See [`wrap`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Wrap(&'static Policy);

impl Wrap {
    /// See [`Policy::max_retries`].
    pub const fn max_retries(self, retries: u32) -> Policy {
        self.modify(Modifier::MaxRetries(retries))
    }

    /// See [`Policy::within`].
    pub const fn within(self, limit: Duration) -> Policy {
        self.modify(Modifier::Within(nanos(limit)))
    }

    /// See [`Policy::try_for`].
    pub const fn try_for(self, time: Duration) -> Policy {
        self.modify(Modifier::TryFor(nanos(time)))
    }

    /// See [`Policy::max_total_delay`].
    pub const fn max_total_delay(self, limit: Duration) -> Policy {
        self.modify(Modifier::MaxTotalDelay(nanos(limit)))
    }

    /// See [`Policy::clamp`].
    pub const fn clamp(self, min: Duration, max: Duration) -> Policy {
        self.modify(Modifier::Clamp(nanos(min), nanos(max)))
    }

    /// See [`Policy::max_delay`].
    pub const fn max_delay(self, max: Duration) -> Policy {
        self.clamp(Duration::ZERO, max)
    }

    /// See [`Policy::add_delay`].
    pub const fn add_delay(self, delay: Duration) -> Policy {
        self.modify(Modifier::AddDelay(nanos(delay)))
    }

    /// See [`Policy::with_jitter`].
    pub const fn with_jitter(self, fraction: f64) -> Policy {
        self.modify(Modifier::Jitter(fraction))
    }

    /// See [`Policy::with_full_jitter`].
    pub const fn with_full_jitter(self) -> Policy {
        self.modify(Modifier::FullJitter)
    }

    /// See [`Policy::with_jitter_between`].
    pub const fn with_jitter_between(self, low: f64, high: f64) -> Policy {
        self.modify(Modifier::JitterBetween(low, high))
    }

    /// See [`Policy::add_jitter`].
    pub const fn add_jitter(self, most: Duration) -> Policy {
        self.modify(Modifier::AddJitter(nanos(most)))
    }

    /// See [`Policy::only_when`].
    pub const fn only_when(self, predicate: &'static Predicate) -> Policy {
        self.filter(predicate, Modifier::OnlyWhen(Shared::Static(predicate)))
    }

    /// See [`Policy::except_when`].
    pub const fn except_when(self, predicate: &'static Predicate) -> Policy {
        self.filter(predicate, Modifier::ExceptWhen(Shared::Static(predicate)))
    }

    /// See [`Policy::and_then`].
    pub const fn and_then(self, next: &'static Policy) -> Policy {
        self.combine(Combine::AndThen, next)
    }

    /// See [`Policy::union`].
    pub const fn union(self, other: &'static Policy) -> Policy {
        self.combine(Combine::Union, other)
    }

    /// See [`Policy::intersect`].
    pub const fn intersect(self, other: &'static Policy) -> Policy {
        self.combine(Combine::Intersect, other)
    }

    const fn modify(self, modifier: Modifier) -> Policy {
        Policy::modified(Shared::Static(self.0), self.0.facts, modifier)
    }

    const fn filter(self, predicate: &Predicate, filter: Modifier) -> Policy {
        Policy::modified(Shared::Static(self.0), self.0.facts.beside(predicate), filter)
    }

    const fn combine(self, combine: Combine, other: &'static Policy) -> Policy {
        let facts = [self.0.facts, other.facts];
        Policy::combined(Shared::Static(self.0), combine, Shared::Static(other), facts)
    }
}

/// Turns a fault in a literal's `{const …}` parts into a compile error.
#[doc(hidden)]
pub const fn checked(policy: Policy) -> Policy {
    if let Err(fault) = policy.validate() {
        panic!("{}", fault.message());
    }
    policy
}

/// [`checked`] for a rule.
#[doc(hidden)]
pub const fn checked_rule(rule: Rule) -> Rule {
    if let Err(fault) = rule.validate() {
        panic!("{}", fault.message());
    }
    rule
}

/// `Value::from` for a `{const …}` part, since constants cannot call trait methods.
#[doc(hidden)]
#[derive(Debug)]
pub struct ToValue<T>(pub T);

macro_rules! to_value {
    ($($from:ty)* => |$value:ident| $convert:expr) => {$(
        impl ToValue<$from> {
            #[doc(hidden)]
            #[allow(clippy::unnecessary_cast)]
            pub const fn get(self) -> super::Value<'static> {
                let $value = self.0;
                $convert
            }
        }
    )*};
}
to_value!(&'static str => |text| super::Value::text(text));
to_value!(bool => |flag| super::Value::Boolean(flag));
to_value!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize => |number| {
    assert!(number as i128 <= i64::MAX as i128, "this number does not fit in an i64");
    super::Value::Integer(number as i64)
});

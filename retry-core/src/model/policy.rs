//! How long to wait after each failure, and when to give up.

use super::{Fault, Nanos, Predicate, nanos, shared::Shared, size::Size};
use core::time::Duration;

/// How long to wait after each failure, and when to give up.
///
/// A policy is an immutable value that is cheap to clone. Each combinator wraps what stands to its
/// left, so order matters: `.with_jitter(0.5).max_delay(d)` never passes `d`, and
/// `.max_delay(d).with_jitter(0.5)` can.
///
/// Arithmetic saturates at about 584 years: a growing wait never panics, wraps or drops to zero.
///
/// ```
/// use semantic_retry::Policy;
/// use std::time::Duration;
///
/// let policy = Policy::exponential(Duration::from_millis(50), 2.0).max_retries(3);
/// assert_eq!(policy, "exponential(50ms).max_retries(3)".parse()?);
/// assert!(policy.delays().map(|wait| wait.as_millis()).eq([50, 100, 200]));
/// # Ok::<(), semantic_retry::ParseError>(())
/// ```
#[derive(Clone)]
#[must_use = "a combinator returns a new policy and leaves the old one as it was"]
pub struct Policy {
    node: PolicyNode,
    pub(super) facts: Facts,
}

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
    /// `fibonacci(first, second)`
    Fibonacci(Nanos, Nanos),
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

/// What is known of a whole tree without walking it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub size: Size,
    /// The policy nodes, each of which has one counter while stepping.
    counters: u16,
    timed: bool,
    jittered: bool,
    end: End,
}

/// Whether a policy has a limit. Ordered from the most to the least bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Limited,
    /// None, and `.forever()` says so.
    Forever,
    Unlimited,
}

impl Facts {
    const fn leaf(end: End) -> Self {
        Self { size: Size::LEAF, counters: 1, timed: false, jittered: false, end }
    }

    /// Makes room for a predicate under the next node.
    pub const fn beside(mut self, predicate: &Predicate) -> Self {
        self.size = self.size.beside(predicate.size);
        self
    }
}

impl Policy {
    /// Retries without waiting.
    pub const fn immediate() -> Self {
        Self { node: PolicyNode::Immediate, facts: Facts::leaf(End::Unlimited) }
    }

    /// Gives up at the first failure.
    pub const fn never() -> Self {
        Self { node: PolicyNode::Never, facts: Facts::leaf(End::Limited) }
    }

    /// Waits the same time after every failure.
    pub const fn periodic(wait: Duration) -> Self {
        Self { node: PolicyNode::Periodic(nanos(wait)), facts: Facts::leaf(End::Unlimited) }
    }

    /// Waits `base`, then `base × factor`, `base × factor²` and so on.
    pub const fn exponential(base: Duration, factor: f64) -> Self {
        let mut facts = Facts::leaf(End::Unlimited);
        facts.size = facts.size.require(factor.is_finite() && factor > 0.0, Fault::Factor);
        Self { node: PolicyNode::Exponential(nanos(base), factor), facts }
    }

    /// Waits `first`, then `second`, then the sum of the last two waits.
    pub const fn fibonacci(first: Duration, second: Duration) -> Self {
        let node = PolicyNode::Fibonacci(nanos(first), nanos(second));
        Self { node, facts: Facts::leaf(End::Unlimited) }
    }

    /// Gives up once asked `retries` times: at most `retries + 1` attempts.
    pub fn max_retries(self, retries: u32) -> Self {
        self.modify(Modifier::MaxRetries(retries))
    }

    /// Gives up when `limit` has passed since the first attempt began, or when the next wait would
    /// end after it. A running attempt is never cancelled.
    pub fn within(self, limit: Duration) -> Self {
        self.modify(Modifier::Within(nanos(limit)))
    }

    /// Keeps each wait between `min` and `max`.
    pub fn clamp(self, min: Duration, max: Duration) -> Self {
        self.modify(Modifier::Clamp(nanos(min), nanos(max)))
    }

    /// Keeps each wait at or below `max`.
    pub fn max_delay(self, max: Duration) -> Self {
        self.clamp(Duration::ZERO, max)
    }

    /// Adds `delay` to each wait.
    pub fn add_delay(self, delay: Duration) -> Self {
        self.modify(Modifier::AddDelay(nanos(delay)))
    }

    /// Lengthens each wait by a random share of up to `fraction`: `0.15` adds 0 to 15%.
    pub fn with_jitter(self, fraction: f64) -> Self {
        self.modify(Modifier::Jitter(fraction))
    }

    /// Replaces each wait by a random one between zero and it. This spreads clients out best.
    pub fn with_full_jitter(self) -> Self {
        self.modify(Modifier::FullJitter)
    }

    /// Gives up on a failure for which `predicate` is false. If it is unknown or a mismatch, the
    /// whole sequence ends, and no other branch is taken.
    pub fn only_when(self, predicate: Predicate) -> Self {
        let facts = self.facts.beside(&predicate);
        Self::modified(Shared::new(self), facts, Modifier::OnlyWhen(Shared::new(predicate)))
            .bounded()
    }

    /// Switches to `next` for good the first time that this policy gives up.
    pub fn and_then(self, next: Self) -> Self {
        self.combine(Combine::AndThen, next)
    }

    /// Retries if either policy would, after the shorter wait.
    pub fn union(self, other: Self) -> Self {
        self.combine(Combine::Union, other)
    }

    /// Retries if both policies would, after the longer wait.
    pub fn intersect(self, other: Self) -> Self {
        self.combine(Combine::Intersect, other)
    }

    /// Says that no limit is meant, so that [`lints`](Self::lints) does not ask for one. The waits
    /// are the same, and so is equality.
    pub const fn forever(mut self) -> Self {
        if matches!(self.facts.end, End::Unlimited) {
            self.facts.end = End::Forever;
        }
        self
    }

    /// Returns the first fault, in constant time.
    ///
    /// # Errors
    ///
    /// The [`Fault`] that makes this policy invalid.
    #[inline]
    pub const fn validate(&self) -> Result<(), Fault> {
        self.facts.size.validate()
    }

    #[cfg(feature = "runtime")]
    #[inline]
    #[track_caller]
    pub(crate) fn expect_valid(&self) {
        #[cold]
        #[track_caller]
        fn refuse(fault: Fault) -> ! {
            panic!("invalid retry policy: {fault}")
        }
        if let Err(fault) = self.validate() {
            refuse(fault);
        }
    }

    #[doc(hidden)]
    #[inline]
    pub const fn node(&self) -> &PolicyNode {
        &self.node
    }

    /// Visits the predicate of each `only_when`.
    #[doc(hidden)]
    pub fn visit_filters<'a>(&'a self, visit: &mut dyn FnMut(&'a Predicate)) {
        match &self.node {
            PolicyNode::Modified(inner, modifier) => {
                if let Modifier::OnlyWhen(predicate) = modifier {
                    visit(predicate);
                }
                inner.visit_filters(visit);
            }
            PolicyNode::Combined(left, _, right) => {
                left.visit_filters(visit);
                right.visit_filters(visit);
            }
            _ => {}
        }
    }

    /// Whether stepping needs the elapsed time.
    #[doc(hidden)]
    #[inline]
    pub const fn is_timed(&self) -> bool {
        self.facts.timed
    }

    /// Whether stepping needs random numbers.
    #[cfg(feature = "runtime")]
    #[inline]
    pub(crate) const fn has_jitter(&self) -> bool {
        self.facts.jittered
    }

    #[inline]
    #[cfg(any(feature = "runtime", feature = "parse"))]
    pub(crate) const fn counters(&self) -> usize {
        self.facts.counters as usize
    }

    /// Whether a count or a time limit ends it.
    #[doc(hidden)]
    pub const fn has_limit(&self) -> bool {
        matches!(self.facts.end, End::Limited)
    }

    #[cfg(feature = "parse")]
    pub(crate) const fn end(&self) -> End {
        self.facts.end
    }

    pub(crate) const fn is_past_limit(&self) -> bool {
        self.facts.size.is_past_limit()
    }

    pub(crate) fn modify(self, modifier: Modifier) -> Self {
        let facts = self.facts;
        Self::modified(Shared::new(self), facts, modifier).bounded()
    }

    #[doc(hidden)]
    pub fn combine(self, combine: Combine, other: Self) -> Self {
        let facts = [self.facts, other.facts];
        Self::combined(Shared::new(self), combine, Shared::new(other), facts).bounded()
    }

    fn bounded(mut self) -> Self {
        if self.is_past_limit() {
            self.node = PolicyNode::Never;
            self.facts.counters = 1;
        }
        self
    }

    /// `facts` comes apart from `inner` because a constant cannot look through an `Arc`.
    pub(super) const fn modified(
        inner: Shared<Self>,
        mut facts: Facts,
        modifier: Modifier,
    ) -> Self {
        facts.size = facts.size.nested();
        facts.counters = facts.counters.saturating_add(1);
        match modifier {
            Modifier::MaxRetries(_) => facts.end = End::Limited,
            Modifier::Within(_) => (facts.end, facts.timed) = (End::Limited, true),
            Modifier::Clamp(min, max) => {
                facts.size = facts.size.require(min <= max, Fault::ClampOrder);
            }
            Modifier::Jitter(fraction) => {
                let valid = fraction.is_finite() && fraction >= 0.0;
                (facts.size, facts.jittered) = (facts.size.require(valid, Fault::Jitter), true);
            }
            Modifier::FullJitter => facts.jittered = true,
            Modifier::AddDelay(_) | Modifier::OnlyWhen(_) => {}
        }
        Self { node: PolicyNode::Modified(inner, modifier), facts }
    }

    pub(super) const fn combined(
        left: Shared<Self>,
        combine: Combine,
        right: Shared<Self>,
        [a, b]: [Facts; 2],
    ) -> Self {
        let facts = Facts {
            size: a.size.beside(b.size).nested(),
            counters: a.counters.saturating_add(b.counters).saturating_add(1),
            timed: a.timed || b.timed,
            jittered: a.jittered || b.jittered,
            end: a.end.combined(combine, b.end),
        };
        Self { node: PolicyNode::Combined(left, combine, right), facts }
    }

    /// `clone` for constant evaluation.
    pub(super) const fn const_clone(&self) -> Self {
        use {Modifier as M, PolicyNode as N};
        let node = match self.node {
            N::Immediate => N::Immediate,
            N::Never => N::Never,
            N::Periodic(wait) => N::Periodic(wait),
            N::Exponential(base, factor) => N::Exponential(base, factor),
            N::Fibonacci(first, second) => N::Fibonacci(first, second),
            N::Combined(ref left, combine, ref right) => {
                N::Combined(left.const_clone(), combine, right.const_clone())
            }
            N::Modified(ref inner, ref modifier) => N::Modified(
                inner.const_clone(),
                match *modifier {
                    M::MaxRetries(retries) => M::MaxRetries(retries),
                    M::Within(limit) => M::Within(limit),
                    M::Clamp(min, max) => M::Clamp(min, max),
                    M::AddDelay(delay) => M::AddDelay(delay),
                    M::Jitter(fraction) => M::Jitter(fraction),
                    M::FullJitter => M::FullJitter,
                    M::OnlyWhen(ref predicate) => M::OnlyWhen(predicate.const_clone()),
                },
            ),
        };
        Self { node, facts: self.facts }
    }
}

impl End {
    /// An intersection ends with its first side to end, and the others with their last.
    pub(crate) const fn combined(self, combine: Combine, other: Self) -> Self {
        let ends_first = (self as u8) < (other as u8);
        if ends_first == matches!(combine, Combine::Intersect) { self } else { other }
    }
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.facts.size.fault == other.facts.size.fault && self.node == other.node
    }
}

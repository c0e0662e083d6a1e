//! How long to wait after each failure, and when to give up.

use super::{Fault, MAX_NODES, Nanos, Predicate, WaitList, facts::Facts, nanos, shared::Shared};
use core::{borrow::Borrow, time::Duration};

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
    top: Top,
    pub(super) facts: Facts,
}

#[derive(Clone)]
enum Top {
    /// What a `const fn` gives, since it can neither allocate nor make a `'static` reference.
    Inline(PolicyNode),
    /// What the other builders and `retry_policy!` give, so that a future can own the policy in two
    /// words.
    Shared(Shared<Policy>),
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

impl Policy {
    /// Retries without waiting.
    pub const fn immediate() -> Self {
        Self::leaf(PolicyNode::Immediate)
    }

    /// Gives up at the first failure.
    pub const fn never() -> Self {
        Self::leaf(PolicyNode::Never)
    }

    /// Waits the same time after every failure.
    pub const fn periodic(wait: Duration) -> Self {
        Self::leaf(PolicyNode::Periodic(nanos(wait)))
    }

    /// Waits `base`, then `base × factor`, `base × factor²` and so on.
    pub const fn exponential(base: Duration, factor: f64) -> Self {
        Self::leaf(PolicyNode::Exponential(nanos(base), factor))
    }

    /// Waits `base`, and then each time the last wait times a random factor from `low` to `high`.
    /// Unlike jitter, each draw carries over into the later waits.
    pub const fn exponential_between(base: Duration, low: f64, high: f64) -> Self {
        Self::leaf(PolicyNode::ExponentialBetween(nanos(base), low, high))
    }

    /// Waits `first`, then `second`, then the sum of the last two waits.
    pub const fn fibonacci(first: Duration, second: Duration) -> Self {
        Self::leaf(PolicyNode::Fibonacci(nanos(first), nanos(second)))
    }

    /// Waits `first`, and `step` longer each time after that.
    pub const fn linear(first: Duration, step: Duration) -> Self {
        Self::leaf(PolicyNode::Linear(nanos(first), nanos(step)))
    }

    /// Makes these waits in turn, and then gives up. Each counts toward the limit of 4,096 nodes.
    /// In a `static`, use [`constant::waits`](super::constant::waits).
    ///
    /// ```
    /// let listed = [1, 5, 30].map(std::time::Duration::from_secs);
    /// assert!(semantic_retry::Policy::waits(listed).delays().eq(listed));
    /// ```
    pub fn waits(waits: impl IntoIterator<Item = impl Borrow<Duration>>) -> Self {
        // That many are already past the limit, so an endless iterator is refused too.
        let waits = waits.into_iter().take(MAX_NODES as usize).map(|wait| *wait.borrow());
        Self::leaf(PolicyNode::Waits(WaitList::new(waits.collect()))).built()
    }

    /// Waits a random time between `base` and three times the last wait, and at most `cap`. The
    /// first is drawn as if the last had been `base`, which must be above zero and at most `cap`.
    pub const fn decorrelated(base: Duration, cap: Duration) -> Self {
        Self::decorrelated_by(base, cap, 3.0)
    }

    /// [`decorrelated`](Self::decorrelated), up to `factor` times the last wait. That must be above 1.
    pub const fn decorrelated_by(base: Duration, cap: Duration, factor: f64) -> Self {
        Self::leaf(PolicyNode::Decorrelated(nanos(base), nanos(cap), factor))
    }

    /// Gives up once asked `retries` times: at most `retries + 1` attempts.
    pub fn max_retries(self, retries: u32) -> Self {
        self.modify(Modifier::MaxRetries(retries))
    }

    /// Gives up when `limit` has passed since the first attempt began, or when the next wait would
    /// end after it. A running attempt is never cancelled.
    ///
    /// It ends even on a clock that only waits advance: after a thousand attempts that take no time,
    /// each counts as a millisecond.
    pub fn within(self, limit: Duration) -> Self {
        self.modify(Modifier::Within(nanos(limit)))
    }

    /// [`within`](Self::within) that uses all of its time: a wait that would end after `time` is cut
    /// short, so that the last attempt starts then.
    ///
    /// ```
    /// let policy = semantic_retry::retry_policy!(periodic(2s).try_for(5s));
    /// assert!(policy.delays().map(|wait| wait.as_secs()).eq([2, 2, 1]));
    /// ```
    pub fn try_for(self, time: Duration) -> Self {
        self.modify(Modifier::TryFor(nanos(time)))
    }

    /// Gives up when the next wait would take the sum of the call's waits past `limit`. The time
    /// that attempts take does not count.
    ///
    /// The sum is of the waits that were really made, whichever branch, jitter or hint set them.
    /// Write this word last, so that it also sees the next wait at its full length.
    pub fn max_total_delay(self, limit: Duration) -> Self {
        self.modify(Modifier::MaxTotalDelay(nanos(limit)))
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

    /// Multiplies each wait by a random factor from `low` to `high`: `0.8, 1.2` is 20% either way.
    pub fn with_jitter_between(self, low: f64, high: f64) -> Self {
        self.modify(Modifier::JitterBetween(low, high))
    }

    /// Adds a random time of up to `most` to each wait.
    pub fn add_jitter(self, most: Duration) -> Self {
        self.modify(Modifier::AddJitter(nanos(most)))
    }

    /// Gives up on a failure for which `predicate` is false. If it is unknown or a mismatch, the
    /// whole sequence ends, and no other branch is taken.
    pub fn only_when(self, predicate: Predicate) -> Self {
        self.filter(predicate, Modifier::OnlyWhen)
    }

    /// Gives up on a failure for which `predicate` is true, and lets it pass if that is false or
    /// unknown. A mismatch ends the whole sequence.
    pub fn except_when(self, predicate: Predicate) -> Self {
        self.filter(predicate, Modifier::ExceptWhen)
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
        self.facts = self.facts.forever();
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
    pub fn node(&self) -> &PolicyNode {
        let mut policy = self;
        loop {
            match &policy.top {
                Top::Inline(node) => return node,
                Top::Shared(shared) => policy = shared,
            }
        }
    }

    /// [`node`](Self::node) for constant evaluation.
    #[cfg(feature = "golem")]
    pub(crate) const fn const_node(&self) -> &PolicyNode {
        match &self.top {
            Top::Inline(node) => node,
            Top::Shared(shared) => shared.const_get().const_node(),
        }
    }

    /// A copy for a call to keep. Only a policy that came straight from a `const fn` is allocated.
    #[inline]
    pub(crate) fn shared(&self) -> Shared<Self> {
        #[cold]
        fn allocate(policy: &Policy) -> Shared<Policy> {
            Shared::new(policy.clone())
        }
        match &self.top {
            Top::Shared(shared) => shared.clone(),
            Top::Inline(_) => allocate(self),
        }
    }

    /// Visits the predicate of each `only_when` and `except_when`.
    #[doc(hidden)]
    pub fn visit_filters<'a>(&'a self, visit: &mut dyn FnMut(&'a Predicate)) {
        self.visit_modifiers(&mut |modifier| {
            if let Modifier::OnlyWhen(predicate) | Modifier::ExceptWhen(predicate) = modifier {
                visit(predicate);
            }
        });
    }

    /// Visits the predicate of each `only_when`: the filters that can ask for a failure.
    #[cfg(any(feature = "rules", feature = "parse"))]
    pub(crate) fn visit_only_when<'a>(&'a self, visit: &mut dyn FnMut(&'a Predicate)) {
        self.visit_modifiers(&mut |modifier| {
            if let Modifier::OnlyWhen(predicate) = modifier {
                visit(predicate);
            }
        });
    }

    /// Visits each combinator over one policy, from the outside in.
    #[doc(hidden)]
    pub fn visit_modifiers<'a>(&'a self, visit: &mut dyn FnMut(&'a Modifier)) {
        match self.node() {
            PolicyNode::Modified(inner, modifier) => {
                visit(modifier);
                inner.visit_modifiers(visit);
            }
            PolicyNode::Combined(left, _, right) => {
                left.visit_modifiers(visit);
                right.visit_modifiers(visit);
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
    #[cfg(any(feature = "runtime", feature = "parse"))]
    #[inline]
    pub(crate) const fn has_jitter(&self) -> bool {
        self.facts.jittered
    }

    #[inline]
    #[cfg(any(feature = "runtime", feature = "parse"))]
    pub(crate) const fn counters(&self) -> usize {
        self.facts.counters as usize
    }

    /// Whether a limit is sure to end it.
    #[doc(hidden)]
    pub const fn has_limit(&self) -> bool {
        self.facts.has_limit()
    }

    /// Whether it can go on however long its waits are made.
    #[cfg(feature = "runtime")]
    #[inline]
    pub(crate) const fn is_endless(&self) -> bool {
        self.facts.is_endless()
    }

    /// Whether it may never give up, and does not say `.forever()`.
    #[cfg(feature = "parse")]
    pub(crate) const fn lacks_limit(&self) -> bool {
        self.facts.lacks_limit()
    }

    pub(crate) const fn is_past_limit(&self) -> bool {
        self.facts.size.is_past_limit()
    }

    pub(super) const fn leaf(node: PolicyNode) -> Self {
        Self { facts: Facts::leaf(&node), top: Top::Inline(node) }
    }

    fn filter(self, predicate: Predicate, word: fn(Shared<Predicate>) -> Modifier) -> Self {
        let facts = self.facts.beside(&predicate);
        Self::modified(self.shared(), facts, word(Shared::new(predicate))).built()
    }

    pub(crate) fn modify(self, modifier: Modifier) -> Self {
        Self::modified(self.shared(), self.facts, modifier).built()
    }

    #[doc(hidden)]
    pub fn combine(self, combine: Combine, other: Self) -> Self {
        let facts = [self.facts, other.facts];
        Self::combined(self.shared(), combine, other.shared(), facts).built()
    }

    /// The last step of each builder that runs at run time.
    fn built(mut self) -> Self {
        if self.is_past_limit() {
            self.top = Top::Inline(PolicyNode::Never);
            self.facts.counters = 1;
        }
        Self { facts: self.facts, top: Top::Shared(Shared::new(self)) }
    }

    pub(super) const fn pointing_at(policy: &'static Self) -> Self {
        Self { facts: policy.facts, top: Top::Shared(Shared::Static(policy)) }
    }

    /// `facts` comes apart from `inner` because a constant cannot look through an `Arc`.
    pub(super) const fn modified(inner: Shared<Self>, facts: Facts, modifier: Modifier) -> Self {
        let facts = facts.modified(&modifier);
        Self { facts, top: Top::Inline(PolicyNode::Modified(inner, modifier)) }
    }

    pub(super) const fn combined(
        left: Shared<Self>,
        combine: Combine,
        right: Shared<Self>,
        [a, b]: [Facts; 2],
    ) -> Self {
        let facts = a.combined(combine, b);
        Self { facts, top: Top::Inline(PolicyNode::Combined(left, combine, right)) }
    }
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.facts.size.fault == other.facts.size.fault && self.node() == other.node()
    }
}

//! How long to wait after each failure, and when to give up.

use super::{Combine, Fault, Modifier, PolicyNode, Predicate, facts::Facts, shared::Shared};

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

impl Policy {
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

    pub(super) fn filter(
        self,
        predicate: Predicate,
        word: fn(Shared<Predicate>) -> Modifier,
    ) -> Self {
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
    pub(super) fn built(mut self) -> Self {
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

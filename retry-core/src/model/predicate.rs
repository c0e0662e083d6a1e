//! Conditions on a failure and the operation that failed.

use super::{
    Fault, Prop, RETRYABLE_STATUSES, Value,
    shared::{Shared, SharedList},
    size::Size,
    value::cow_str,
};
use alloc::{borrow::Cow, vec, vec::Vec};
use core::ops;

/// A condition on the properties of a failure and its operation.
///
/// Build one from a [`Prop`], or parse it. A test of a missing property is *unknown*, which is
/// neither true nor false: `unknown || true` is true, `unknown && false` is false, and `!unknown`
/// is unknown.
///
/// ```
/// use semantic_retry::{Predicate, Prop};
///
/// let built = Predicate::transient().and(!Prop::VERB.eq("POST"));
/// assert_eq!(built, "transient && !(verb == POST)".parse()?);
/// # Ok::<(), semantic_retry::ParseError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Predicate {
    node: PredicateNode,
    pub(super) size: Size,
    /// For the node's own test. It is picked when the predicate is built, so a program whose
    /// literals match no text links no code for that.
    pub(crate) matcher: Option<Matcher>,
}

/// Tells whether the first text fits the second, which is a pattern.
pub(crate) type Matcher = fn(&str, &str) -> bool;

/// The top node of a [`Predicate`].
#[derive(Clone, Debug)]
pub enum PredicateNode {
    /// `true` or `false`.
    Constant(bool),
    /// Short for [`Predicate::transient_spelt_out`].
    Transient,
    /// A test of one property.
    Test(Shared<Test>),
    /// `!`
    Not(Shared<Predicate>),
    /// `&&` or `||` over a list.
    Join(Junction, SharedList<Predicate>),
}

/// How the parts of a list are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Junction {
    /// `&&`
    And,
    /// `||`
    Or,
}

/// A test of one property.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    /// The property that is looked up.
    pub prop: Prop,
    /// What is asked of it.
    pub check: Check,
}

/// What a [`Test`] asks of its property.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Check {
    /// That it is present.
    Exists,
    /// That it compares so with a value.
    Compare(Comparison, Value<'static>),
    /// That it equals one of these.
    OneOf(Cow<'static, [Value<'static>]>),
    /// That its text fits a pattern.
    Text(Pattern, Cow<'static, str>),
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// `==`
    Eq,
    /// `!=`
    Neq,
    /// `>`
    Gt,
    /// `>=`
    Gte,
    /// `<`
    Lt,
    /// `<=`
    Lte,
}

/// A way to match text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    /// `matches_glob`
    Glob,
    /// `starts_with`
    Prefix,
    /// `contains`
    Substring,
}

impl Test {
    pub(crate) const fn matcher(&self) -> Option<Matcher> {
        let Check::Text(pattern, _) = self.check else { return None };
        Some(match pattern {
            Pattern::Glob => super::glob::matches,
            Pattern::Prefix => |text, prefix| text.starts_with(prefix),
            Pattern::Substring => |text, part| text.contains(part),
        })
    }

    const fn size(&self) -> Size {
        let name = self.prop.name();
        let size = Size::LEAF.with_text(name.len()).require(!name.is_empty(), Fault::EmptyName);
        match &self.check {
            Check::Exists => size,
            Check::Compare(_, value) => size.with_text(value.weight()),
            Check::Text(pattern, text) => {
                let text = cow_str(text);
                let quick = !matches!(pattern, Pattern::Glob) || super::glob::is_usable(text);
                size.with_text(text.len()).require(quick, Fault::Glob)
            }
            Check::OneOf(values) => {
                let mut rest = match values {
                    Cow::Borrowed(values) => *values,
                    Cow::Owned(values) => values.as_slice(),
                };
                let size = size.require(!rest.is_empty(), Fault::EmptySet);
                let mut bytes = 0_usize;
                while let [value, tail @ ..] = rest {
                    bytes = bytes.saturating_add(value.weight());
                    rest = tail;
                }
                size.with_text(bytes)
            }
        }
    }
}

impl Predicate {
    /// Always true.
    pub const fn always() -> Self {
        Self::new(PredicateNode::Constant(true), Size::LEAF)
    }

    /// Always false.
    pub const fn never() -> Self {
        Self::new(PredicateNode::Constant(false), Size::LEAF)
    }

    /// True if `error-type` is `transient`, or `status-code` is 408, 429, 502, 503 or 504.
    /// It is never unknown.
    pub const fn transient() -> Self {
        Self::new(PredicateNode::Transient, Size::LEAF)
    }

    /// True if both are. `other` is not looked at when `self` is false.
    pub fn and(self, other: Self) -> Self {
        self.join(Junction::And, other)
    }

    /// True if either is. `other` is not looked at when `self` is true.
    pub fn or(self, other: Self) -> Self {
        self.join(Junction::Or, other)
    }

    /// Returns the first fault, in constant time.
    ///
    /// # Errors
    ///
    /// The [`Fault`] that makes this predicate invalid.
    pub const fn validate(&self) -> Result<(), Fault> {
        self.size.validate()
    }

    #[doc(hidden)]
    #[inline]
    pub const fn node(&self) -> &PredicateNode {
        &self.node
    }

    /// `transient` in the tests that Golem knows.
    #[doc(hidden)]
    pub fn transient_spelt_out() -> &'static Self {
        use super::constant::{and, or, test};
        const STATUSES: &[Value<'_>] = &{
            let ([a, b, c, d, e], number) = (RETRYABLE_STATUSES, Value::Integer);
            [number(a), number(b), number(c), number(d), number(e)]
        };
        const TRANSIENT: Check = Check::Compare(Comparison::Eq, Value::text("transient"));
        const BY_TYPE: &[Predicate] = &[
            test(const { &Test { prop: Prop::ERROR_TYPE, check: Check::Exists } }),
            test(const { &Test { prop: Prop::ERROR_TYPE, check: TRANSIENT } }),
        ];
        const BY_STATUS: &[Predicate] = &[
            test(const { &Test { prop: Prop::STATUS_CODE, check: Check::Exists } }),
            test(
                const { &Test { prop: Prop::STATUS_CODE, check: Check::OneOf(Cow::Borrowed(STATUSES)) } },
            ),
        ];
        const EITHER: &[Predicate] = &[and(BY_TYPE), and(BY_STATUS)];
        const { &or(EITHER) }
    }

    #[doc(hidden)]
    pub fn join(self, junction: Junction, other: Self) -> Self {
        let size = self.size_under(junction).beside(other.size_under(junction)).nested();
        let mut parts = self.into_parts(junction);
        let seam = parts.len();
        parts.append(&mut other.into_parts(junction));
        if junction == Junction::Or && size.fault.is_none() && fold_transient(&mut parts, seam) {
            return parts.into_iter().reduce(Self::or).unwrap_or(Self::never());
        }
        Self::bounded(PredicateNode::Join(junction, SharedList::new(parts)), size)
    }

    const fn size_under(&self, junction: Junction) -> Size {
        match self.node {
            PredicateNode::Join(own, _) if own as u8 == junction as u8 => self.size.unnested(),
            _ => self.size,
        }
    }

    fn into_parts(self, junction: Junction) -> Vec<Self> {
        match self.node {
            PredicateNode::Join(own, parts) if own == junction => parts.into_vec(),
            _ => vec![self],
        }
    }

    const fn new(node: PredicateNode, size: Size) -> Self {
        Self { node, size, matcher: None }
    }

    fn bounded(node: PredicateNode, size: Size) -> Self {
        let node = if size.is_past_limit() { PredicateNode::Constant(false) } else { node };
        Self::new(node, size)
    }

    #[cfg(feature = "parse")]
    pub(crate) const fn is_past_limit(&self) -> bool {
        self.size.is_past_limit()
    }

    /// Looks through lists of one, which only the const builder makes.
    pub(crate) fn unwrapped(&self) -> &Self {
        match &self.node {
            PredicateNode::Join(_, parts) if parts.len() == 1 => parts[0].unwrapped(),
            _ => self,
        }
    }

    /// The operands of a chain of `junction`, however it was bracketed.
    #[doc(hidden)]
    pub fn operands(&self, junction: Junction) -> Vec<&Self> {
        match &self.unwrapped().node {
            PredicateNode::Join(own, parts) if *own == junction => {
                parts.iter().flat_map(|part| part.operands(junction)).collect()
            }
            _ => vec![self.unwrapped()],
        }
    }

    /// Visits each `Test` and `Transient` node, with whether it stands under an odd number of `!`.
    #[doc(hidden)]
    pub fn visit_tests<'a>(
        &'a self,
        negated: bool,
        visit: &mut dyn FnMut(&'a PredicateNode, bool),
    ) {
        match &self.node {
            PredicateNode::Constant(_) => {}
            PredicateNode::Transient | PredicateNode::Test(_) => visit(&self.node, negated),
            PredicateNode::Not(inner) => inner.visit_tests(!negated, visit),
            PredicateNode::Join(_, parts) => {
                parts.iter().for_each(|part| part.visit_tests(negated, visit));
            }
        }
    }

    pub(super) const fn static_test(test: &'static Test) -> Self {
        let node = PredicateNode::Test(Shared::Static(test));
        Self { size: test.size(), matcher: test.matcher(), node }
    }

    pub(super) const fn static_not(inner: &'static Self) -> Self {
        Self::new(PredicateNode::Not(Shared::Static(inner)), inner.size.nested())
    }

    pub(super) const fn static_join(junction: Junction, parts: &'static [Self]) -> Self {
        let mut size = Size::EMPTY.require(!parts.is_empty(), Fault::EmptySet);
        let mut rest = parts;
        while let [part, tail @ ..] = rest {
            size = size.beside(part.size_under(junction));
            rest = tail;
        }
        Self::new(PredicateNode::Join(junction, SharedList::Static(parts)), size.nested())
    }
}

/// Turns the two halves of a spelt-out `transient` that meet at `seam` back into the word, so that
/// it survives a trip through Golem's form.
fn fold_transient(parts: &mut Vec<Predicate>, seam: usize) -> bool {
    let PredicateNode::Join(_, halves) = Predicate::transient_spelt_out().node() else {
        return false;
    };
    let pair = seam.saturating_sub(1)..seam + 1;
    let found = parts.get(pair.clone()) == Some(halves);
    if found {
        parts.splice(pair, [Predicate::transient()]);
    }
    found
}

impl From<Test> for Predicate {
    fn from(test: Test) -> Self {
        let (size, matcher) = (test.size(), test.matcher());
        Self { matcher, ..Self::bounded(PredicateNode::Test(Shared::new(test)), size) }
    }
}

impl ops::Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        let size = self.size.nested();
        Self::bounded(PredicateNode::Not(Shared::new(self)), size)
    }
}

/// Brackets do not count: `(a || b) || c` equals `a || (b || c)`.
impl PartialEq for Predicate {
    fn eq(&self, other: &Self) -> bool {
        use PredicateNode::{Constant, Join, Not, Test, Transient};
        self.size.fault == other.size.fault
            && match (&self.unwrapped().node, &other.unwrapped().node) {
                (Constant(left), Constant(right)) => left == right,
                (Transient, Transient) => true,
                (Test(left), Test(right)) => left == right,
                (Not(left), Not(right)) => left == right,
                (Join(left, _), Join(right, _)) => {
                    left == right && self.operands(*left) == other.operands(*right)
                }
                _ => false,
            }
    }
}

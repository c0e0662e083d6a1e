//! Three-valued evaluation of predicates.

use crate::{
    Predicate, Prop, Value,
    model::{Check, Comparison, Junction, Matcher, PredicateNode, RETRYABLE_STATUSES, Test},
};
use alloc::{
    borrow::Cow,
    string::{String, ToString},
};
use core::{cmp::Ordering, error::Error, fmt};

/// Where a predicate finds its properties.
pub(crate) trait Lookup {
    fn get(&self, prop: &Prop) -> Option<Value<'_>>;
}

/// The outcome of a predicate, with the property to blame when it is neither true nor false.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Truth<'p> {
    Known(bool),
    Unknown(&'p Prop),
    Mismatch(&'p Prop),
}

/// A property was compared with a value of a type that it cannot be turned into, such as the text
/// `acme` with the number 5.
///
/// It names the property and not its value, which could be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub(crate) property: Prop,
    pub(crate) rule: Option<String>,
}

impl Mismatch {
    /// The property that had the wrong type.
    pub fn property(&self) -> &str {
        self.property.name()
    }

    /// The rule whose predicate made the comparison, if it belongs to one.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(rule) = &self.rule {
            write!(f, "in rule {rule:?}, ")?;
        }
        write!(f, "the property `{}` is compared with a value of another type", self.property)
    }
}

impl Error for Mismatch {}

impl Predicate {
    pub(crate) fn truth<L: Lookup + ?Sized>(&self, subject: &L) -> Truth<'_> {
        match self.node() {
            PredicateNode::Constant(answer) => Truth::Known(*answer),
            PredicateNode::Transient => transient(subject),
            PredicateNode::Test(test) => test.truth(subject, self.matcher),
            PredicateNode::Not(inner) => match inner.truth(subject) {
                Truth::Known(answer) => Truth::Known(!answer),
                undecided => undecided,
            },
            PredicateNode::Join(junction, parts) => {
                let deciding = *junction == Junction::Or;
                let mut outcome = Truth::Known(!deciding);
                for part in parts.iter() {
                    match part.truth(subject) {
                        Truth::Known(answer) if answer != deciding => {}
                        unknown @ Truth::Unknown(_) => {
                            if let Truth::Known(_) = outcome {
                                outcome = unknown;
                            }
                        }
                        decided => return decided,
                    }
                }
                outcome
            }
        }
    }
}

pub(crate) fn transient<L: Lookup + ?Sized>(subject: &L) -> Truth<'static> {
    match subject.get(&Prop::ERROR_TYPE) {
        Some(Value::Text(kind)) if kind == "transient" => return Truth::Known(true),
        Some(Value::Boolean(_)) => return Truth::Mismatch(const { &Prop::ERROR_TYPE }),
        _ => {}
    }
    match subject.get(&Prop::STATUS_CODE).map(|status| status.to_integer()) {
        None => Truth::Known(false),
        Some(Some(status)) => Truth::Known(RETRYABLE_STATUSES.contains(&status)),
        Some(None) => Truth::Mismatch(const { &Prop::STATUS_CODE }),
    }
}

impl Test {
    #[inline]
    pub(crate) fn truth<L: Lookup + ?Sized>(
        &self,
        subject: &L,
        matcher: Option<Matcher>,
    ) -> Truth<'_> {
        match subject.get(&self.prop) {
            Some(actual) => {
                self.check.holds(&actual, matcher).map_or(Truth::Mismatch(&self.prop), Truth::Known)
            }
            None if matches!(self.check, Check::Exists) => Truth::Known(false),
            None => Truth::Unknown(&self.prop),
        }
    }
}

impl Check {
    /// `None` is a mismatch.
    fn holds(&self, actual: &Value<'_>, matcher: Option<Matcher>) -> Option<bool> {
        match self {
            Self::Exists => Some(true),
            Self::Compare(comparison, expected) => {
                let order = compare(actual, expected)?;
                Some(match comparison {
                    Comparison::Eq => order.is_eq(),
                    Comparison::Neq => order.is_ne(),
                    Comparison::Gt => order.is_gt(),
                    Comparison::Gte => order.is_ge(),
                    Comparison::Lt => order.is_lt(),
                    Comparison::Lte => order.is_le(),
                })
            }
            // As on Golem, a member that matches outweighs one of the wrong type.
            Self::OneOf(members) => {
                let mut otherwise = Some(false);
                for member in members.iter() {
                    match compare(actual, member) {
                        Some(Ordering::Equal) => return Some(true),
                        Some(_) => {}
                        None => otherwise = None,
                    }
                }
                otherwise
            }
            Self::Text(_, pattern) => Some(matcher?(&printed(actual)?, pattern)),
        }
    }
}

/// Compares in the type of `expected`.
#[inline]
fn compare(actual: &Value<'_>, expected: &Value<'_>) -> Option<Ordering> {
    match (actual, expected) {
        (_, Value::Integer(expected)) => Some(actual.to_integer()?.cmp(expected)),
        (_, Value::Text(expected)) => Some((*printed(actual)?).cmp(expected)),
        (Value::Boolean(actual), Value::Boolean(expected)) => Some(actual.cmp(expected)),
        (_, Value::Boolean(_)) => None,
    }
}

#[inline]
fn printed<'a>(value: &'a Value<'_>) -> Option<Cow<'a, str>> {
    match value {
        Value::Text(text) => Some(Cow::Borrowed(text)),
        Value::Integer(number) => Some(Cow::Owned(number.to_string())),
        Value::Boolean(_) => None,
    }
}

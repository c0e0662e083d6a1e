//! `Display`: text that parses back to an equal value.

use crate::{
    NamedPolicy, Policy, Predicate, Prop, Value,
    model::{
        Check, Combine, Comparison, Junction, Modifier, Nanos, Pattern, PolicyNode, PredicateNode,
        Test,
    },
};
use std::{
    fmt::{self, Display, Formatter},
    time::Duration,
};

/// Prints a wait as the syntax spells it.
pub(crate) fn wait(nanos: Nanos) -> impl Display {
    humantime::format_duration(Duration::from_nanos(nanos))
}

/// Prints the shortest text that reads back as the same number.
struct Float(f64);

impl Display for Float {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{:?}", self.0).trim_end_matches(".0"))
    }
}

/// Prints a percentage where that reads back as the same number.
struct Fraction(f64);

impl Display for Fraction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.0 * 100.0).round() {
            percent @ 0.0..=1000.0 if percent / 100.0 == self.0 => write!(f, "{}%", percent.abs()),
            _ => Float(self.0).fmt(f),
        }
    }
}

/// A policy without the `.forever()` that `Display` adds.
pub(crate) struct Words<'a>(pub &'a Policy);

impl Display for Words<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_past_limit() {
            return f.write_str("<a policy past its size limit>");
        }
        match self.0.node() {
            PolicyNode::Immediate => f.write_str("immediate()"),
            PolicyNode::Never => f.write_str("never()"),
            PolicyNode::Periodic(every) => write!(f, "periodic({})", wait(*every)),
            PolicyNode::Exponential(base, 2.0) => write!(f, "exponential({})", wait(*base)),
            PolicyNode::Exponential(base, factor) => {
                write!(f, "exponential({}, {})", wait(*base), Float(*factor))
            }
            PolicyNode::ExponentialBetween(base, low, high) => {
                write!(f, "exponential_between({}, {}, {})", wait(*base), Float(*low), Float(*high))
            }
            PolicyNode::Fibonacci(first, second) => {
                write!(f, "fibonacci({}, {})", wait(*first), wait(*second))
            }
            PolicyNode::Linear(first, step) => {
                write!(f, "linear({}, {})", wait(*first), wait(*step))
            }
            PolicyNode::Waits(waits) => {
                let waits: Vec<_> = waits.iter().map(|it| wait(it).to_string()).collect();
                write!(f, "waits([{}])", waits.join(", "))
            }
            PolicyNode::Decorrelated(base, cap, 3.0) => {
                write!(f, "decorrelated({}, {})", wait(*base), wait(*cap))
            }
            PolicyNode::Decorrelated(base, cap, factor) => {
                write!(f, "decorrelated_by({}, {}, {})", wait(*base), wait(*cap), Float(*factor))
            }
            PolicyNode::Modified(inner, modifier) => write!(f, "{}.{modifier}", Words(inner)),
            PolicyNode::Combined(left, combine, right) => {
                let word = match combine {
                    Combine::AndThen => "and_then",
                    Combine::Union => "union",
                    Combine::Intersect => "intersect",
                };
                write!(f, "{}.{word}({})", Words(left), Words(right))
            }
        }
    }
}

impl Display for Modifier {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::MaxRetries(retries) => write!(f, "max_retries({retries})"),
            Self::Within(limit) => write!(f, "within({})", wait(*limit)),
            Self::Clamp(0, max) => write!(f, "max_delay({})", wait(*max)),
            Self::Clamp(min, max) => write!(f, "clamp({}, {})", wait(*min), wait(*max)),
            Self::AddDelay(delay) => write!(f, "add_delay({})", wait(*delay)),
            Self::Jitter(fraction) => write!(f, "with_jitter({})", Fraction(*fraction)),
            Self::JitterBetween(low, high) => {
                write!(f, "with_jitter_between({}, {})", Fraction(*low), Fraction(*high))
            }
            Self::AddJitter(most) => write!(f, "add_jitter({})", wait(*most)),
            Self::TryFor(time) => write!(f, "try_for({})", wait(*time)),
            Self::MaxTotalDelay(limit) => write!(f, "max_total_delay({})", wait(*limit)),
            Self::ExceptWhen(predicate) => write!(f, "except_when({})", **predicate),
            Self::FullJitter => f.write_str("with_full_jitter()"),
            Self::OnlyWhen(predicate) => write!(f, "only_when({})", **predicate),
        }
    }
}

impl Display for Policy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Words(self).fmt(f)?;
        f.write_str(if self.has_limit() { "" } else { ".forever()" })
    }
}

impl Display for NamedPolicy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "named({:?}, {})", self.name(), self.strategy())?;
        if self.priority() != 0 {
            write!(f, ".with_priority({})", self.priority())?;
        }
        if *self.applicability() != Predicate::always() {
            write!(f, ".applies_when({})", self.applicability())?;
        }
        Ok(())
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_past_limit() {
            return f.write_str("<a predicate past its size limit>");
        }
        match self.unwrapped().node() {
            PredicateNode::Constant(answer) => write!(f, "{answer}"),
            PredicateNode::Transient => f.write_str("transient"),
            PredicateNode::Test(test) => test.fmt(f),
            PredicateNode::Not(inner) if reads_as_one(inner) => write!(f, "!{}", **inner),
            PredicateNode::Not(inner) => write!(f, "!({})", **inner),
            PredicateNode::Join(Junction::And, _) if range_of(self).is_none() => {
                for (index, part) in self.operands(Junction::And).into_iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { " && " })?;
                    match alternatives(part).as_slice() {
                        [only] => f.write_str(only)?,
                        several => write!(f, "({})", several.join(" || "))?,
                    }
                }
                Ok(())
            }
            PredicateNode::Join(..) => f.write_str(&alternatives(self).join(" || ")),
        }
    }
}

fn reads_as_one(predicate: &Predicate) -> bool {
    match predicate.unwrapped().node() {
        PredicateNode::Test(test) => matches!(test.check, Check::Exists | Check::Text(..)),
        node => !matches!(node, PredicateNode::Join(..)),
    }
}

/// The operands of `||`. Golem has no ranges, so the parser spells them out as comparisons; here
/// they go back into the set that stands before them.
fn alternatives(predicate: &Predicate) -> Vec<String> {
    let mut printed: Vec<String> = Vec::new();
    let mut open_set = None;
    for part in predicate.operands(Junction::Or) {
        let Some((prop, low, high)) = range_of(part) else {
            open_set = test_of(part).filter(|test| is_integer_set(test)).map(|test| &test.prop);
            printed.push(part.to_string());
            continue;
        };
        match printed.last_mut() {
            Some(set) if open_set == Some(prop) => {
                set.insert_str(set.len() - 1, &format!(", {low}..={high}"));
            }
            _ => printed.push(format!("{} in [{low}..={high}]", PropName(prop, false))),
        }
        open_set = Some(prop);
    }
    printed
}

fn test_of(predicate: &Predicate) -> Option<&Test> {
    match predicate.node() {
        PredicateNode::Test(test) => Some(test),
        _ => None,
    }
}

fn is_integer_set(test: &Test) -> bool {
    let integer = |value: &Value<'_>| matches!(value, Value::Integer(_));
    matches!(&test.check, Check::OneOf(values) if values.iter().all(integer))
}

fn range_of(predicate: &Predicate) -> Option<(&Prop, i64, i64)> {
    let [from, to] = predicate.operands(Junction::And)[..] else { return None };
    let (from, to) = (test_of(from)?, test_of(to)?);
    match (&from.check, &to.check) {
        (
            &Check::Compare(Comparison::Gte, Value::Integer(low)),
            &Check::Compare(Comparison::Lte, Value::Integer(high)),
        ) if from.prop == to.prop && low <= high && !holds_text(&from.prop) => {
            Some((&from.prop, low, high))
        }
        _ => None,
    }
}

pub(super) fn holds_text(prop: &Prop) -> bool {
    prop.builtin().is_some_and(|builtin| !builtin.is_integer())
}

/// A property, and whether it is compared with an integer. Beside the bare name of a text
/// property, that would read back as text.
struct PropName<'a>(&'a Prop, bool);

impl Display for PropName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0.builtin() {
            Some(builtin) if builtin.is_integer() || !self.1 => f.write_str(&builtin.word()),
            _ => write!(f, "prop({:?})", self.0.name()),
        }
    }
}

impl Comparison {
    pub(crate) const ALL: [Self; 6] =
        [Self::Eq, Self::Neq, Self::Gt, Self::Gte, Self::Lt, Self::Lte];

    pub(super) fn symbol(self) -> &'static str {
        ["==", "!=", ">", ">=", "<", "<="][self as usize]
    }

    /// The builder method.
    pub fn word(self) -> &'static str {
        ["eq", "neq", "gt", "gte", "lt", "lte"][self as usize]
    }
}

impl Pattern {
    pub(crate) const ALL: [Self; 3] = [Self::Glob, Self::Prefix, Self::Substring];

    /// The builder method.
    pub fn word(self) -> &'static str {
        ["matches_glob", "starts_with", "contains"][self as usize]
    }

    /// Whether whatever matches `text` starts with the same character as `text`.
    #[doc(hidden)]
    pub fn fixes_start(self, text: &str) -> bool {
        match self {
            Self::Prefix => true,
            Self::Glob => text.starts_with(char::is_alphanumeric),
            Self::Substring => false,
        }
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let beside = |values: &[Value<'_>]| {
            PropName(&self.prop, values.iter().any(|value| matches!(value, Value::Integer(_))))
        };
        match &self.check {
            Check::Exists => write!(f, "exists({})", beside(&[])),
            Check::Compare(comparison, value) => {
                let prop = beside(std::slice::from_ref(value));
                write!(f, "{prop} {} {value}", comparison.symbol())
            }
            Check::OneOf(values) => {
                let members: Vec<_> = values.iter().map(Value::to_string).collect();
                write!(f, "{} in [{}]", beside(values), members.join(", "))
            }
            Check::Text(pattern, text) => write!(f, "{}.{}({text:?})", beside(&[]), pattern.word()),
        }
    }
}

macro_rules! debug_as_display {
    ($($ty:ty),*) => {$(
        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Display::fmt(self, f)
            }
        }
    )*};
}
debug_as_display!(Policy, Predicate, NamedPolicy);

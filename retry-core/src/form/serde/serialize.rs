//! Writing Golem's form.

use crate::{
    NamedPolicy, Policy, Predicate, Properties, Value,
    form::{combine_key, comparison_key, junction_key, pattern_keys},
    model::{Check, Junction, Modifier, Nanos, PolicyNode, PredicateNode, Test},
    syntax::print,
};
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

/// One value of a map.
enum Part<'a> {
    Policy(&'a Policy),
    Predicate(&'a Predicate),
    Value(&'a Value<'a>),
    Values(&'a [Value<'a>]),
    Text(&'a str),
    Wait(Nanos),
    Count(u32),
    Factor(f64),
    List(&'a [Part<'a>]),
    Map(&'a [(&'a str, Part<'a>)]),
    /// One or more operands, each with its size.
    Joined(Junction, &'a [(&'a Predicate, usize)]),
}

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Policy(policy) => policy.serialize(out),
            Self::Predicate(predicate) | Self::Joined(_, &[(predicate, _)]) => {
                predicate.serialize(out)
            }
            Self::Value(value) => value.serialize(out),
            Self::Values(values) => out.collect_seq(values),
            Self::Text(text) => out.serialize_str(text),
            Self::Wait(nanos) => out.collect_str(&print::wait(nanos)),
            Self::Count(count) => out.serialize_u32(count),
            Self::Factor(factor) => out.serialize_f64(factor),
            Self::List(parts) => out.collect_seq(parts),
            Self::Map(entries) => {
                let mut map = out.serialize_map(Some(entries.len()))?;
                entries.iter().try_for_each(|(key, part)| map.serialize_entry(key, part))?;
                map.end()
            }
            Self::Joined(junction, operands) => {
                let halves = halves(operands).map(|half| Self::Joined(junction, half));
                node(out, junction_key(junction), Part::List(&halves))
            }
        }
    }
}

/// Golem joins two operands at a time. Halves of equal size keep the tree shallow enough for any
/// reader's recursion limit.
fn halves<T>(operands: &[(T, usize)]) -> [&[(T, usize)]; 2] {
    let total: usize = operands.iter().map(|(_, size)| size).sum();
    let mut before = 0;
    let starts_second_half = |(_, size): &(T, usize)| {
        before += size;
        2 * before - size > total
    };
    let middle = operands.iter().position(starts_second_half).unwrap_or(operands.len());
    operands.split_at(middle.clamp(1, operands.len() - 1)).into()
}

fn size_of(predicate: &Predicate) -> usize {
    match predicate.node() {
        PredicateNode::Not(inner) => 1 + size_of(inner),
        PredicateNode::Join(_, parts) => parts.iter().map(size_of).sum(),
        _ => 1,
    }
}

fn node<S: Serializer>(out: S, key: &str, body: Part<'_>) -> Result<S::Ok, S::Error> {
    Part::Map(&[(key, body)]).serialize(out)
}

/// Writes Golem's form, in which `.forever()` leaves no trace. An invalid policy is an error.
impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        use Part::{Factor, List, Map, Wait};
        self.validate().map_err(Error::custom)?;
        match self.node() {
            PolicyNode::Immediate => out.serialize_str("immediate"),
            PolicyNode::Never => out.serialize_str("never"),
            &PolicyNode::Periodic(wait) => node(out, "periodic", Wait(wait)),
            &PolicyNode::Exponential(base, by) => {
                node(out, "exponential", Map(&[("baseDelay", Wait(base)), ("factor", Factor(by))]))
            }
            &PolicyNode::ExponentialBetween(base, low, high) => node(
                out,
                "exponentialBetween",
                Map(&[
                    ("baseDelay", Wait(base)),
                    ("minFactor", Factor(low)),
                    ("maxFactor", Factor(high)),
                ]),
            ),
            &PolicyNode::Fibonacci(first, second) => {
                node(out, "fibonacci", Map(&[("first", Wait(first)), ("second", Wait(second))]))
            }
            &PolicyNode::Linear(first, step) => {
                node(out, "linear", Map(&[("first", Wait(first)), ("step", Wait(step))]))
            }
            PolicyNode::Waits(waits) => {
                node(out, "waits", List(&waits.iter().map(Wait).collect::<Vec<_>>()))
            }
            &PolicyNode::Decorrelated(base, cap, 3.0) => node(
                out,
                "decorrelated",
                Map(&[("baseDelay", Wait(base)), ("maxDelay", Wait(cap))]),
            ),
            &PolicyNode::Decorrelated(base, cap, by) => node(
                out,
                "decorrelatedBy",
                Map(&[("baseDelay", Wait(base)), ("maxDelay", Wait(cap)), ("factor", Factor(by))]),
            ),
            PolicyNode::Modified(inner, modifier) => modified(out, inner, modifier),
            PolicyNode::Combined(left, combine, right) => {
                node(out, combine_key(*combine), List(&[Part::Policy(left), Part::Policy(right)]))
            }
        }
    }
}

fn modified<S: Serializer>(out: S, inner: &Policy, by: &Modifier) -> Result<S::Ok, S::Error> {
    use Part::{Count, Factor, Wait};
    let inner = ("inner", Part::Policy(inner));
    let (key, fields): (_, &[_]) = match *by {
        Modifier::MaxRetries(retries) => ("countBox", &[("maxRetries", Count(retries)), inner]),
        Modifier::Within(limit) => ("timeBox", &[("limit", Wait(limit)), inner]),
        Modifier::TryFor(limit) => ("tryFor", &[("limit", Wait(limit)), inner]),
        Modifier::Clamp(min, max) => {
            ("clamp", &[("minDelay", Wait(min)), ("maxDelay", Wait(max)), inner])
        }
        Modifier::AddDelay(delay) => ("addDelay", &[("delay", Wait(delay)), inner]),
        Modifier::Jitter(fraction) => ("jitter", &[("factor", Factor(fraction)), inner]),
        Modifier::FullJitter => ("fullJitter", &[inner]),
        Modifier::JitterBetween(low, high) => {
            ("jitterBetween", &[("minFactor", Factor(low)), ("maxFactor", Factor(high)), inner])
        }
        Modifier::AddJitter(most) => ("addJitter", &[("maxDelay", Wait(most)), inner]),
        Modifier::MaxTotalDelay(limit) => ("delayBox", &[("limit", Wait(limit)), inner]),
        Modifier::ExceptWhen(ref predicate) => {
            ("exceptWhen", &[("predicate", Part::Predicate(predicate)), inner])
        }
        Modifier::OnlyWhen(ref predicate) => {
            ("filteredOn", &[("predicate", Part::Predicate(predicate)), inner])
        }
    };
    node(out, key, Part::Map(fields))
}

/// Writes Golem's form, with `transient` spelt out, and a long `and` or `or` as a balanced tree of
/// pairs. An invalid predicate is an error.
impl Serialize for Predicate {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.validate().map_err(Error::custom)?;
        match self.node() {
            PredicateNode::Constant(answer) => out.serialize_bool(*answer),
            PredicateNode::Transient => Self::transient_spelt_out().serialize(out),
            PredicateNode::Test(inner) => test(out, inner),
            PredicateNode::Not(inner) => node(out, "not", Part::Predicate(inner)),
            &PredicateNode::Join(junction, _) => {
                let sized = self.operands(junction).into_iter().map(|it| (it, size_of(it)));
                Part::Joined(junction, &sized.collect::<Vec<_>>()).serialize(out)
            }
        }
    }
}

fn test<S: Serializer>(out: S, Test { prop, check }: &Test) -> Result<S::Ok, S::Error> {
    let property = Part::Text(prop.name());
    let ([key, operand_key], operand) = match check {
        Check::Exists => return node(out, "propExists", property),
        Check::Compare(comparison, value) => {
            ([comparison_key(*comparison), "value"], Part::Value(value))
        }
        Check::OneOf(values) => (["propIn", "values"], Part::Values(values)),
        Check::Text(pattern, text) => (pattern_keys(*pattern), Part::Text(text)),
    };
    node(out, key, Part::Map(&[("property", property), (operand_key, operand)]))
}

/// Writes `{ name, priority, predicate, policy }`. An invalid rule is an error.
impl Serialize for NamedPolicy {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.validate().map_err(Error::custom)?;
        Part::Map(&[
            ("name", Part::Text(self.name())),
            ("priority", Part::Count(self.priority())),
            ("predicate", Part::Predicate(self.applicability())),
            ("policy", Part::Policy(self.strategy())),
        ])
        .serialize(out)
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => out.serialize_str(text),
            Self::Integer(number) => out.serialize_i64(*number),
            Self::Boolean(flag) => out.serialize_bool(*flag),
        }
    }
}

impl Serialize for Properties {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.iter())
    }
}

//! Skips, at about a nanosecond each, the rules that cannot take a failure.
//!
//! Each of the most tested properties gets a lane of bits. A failure sets the bits that its value
//! hashes to, and a rule allows the bits of every value for which it could be true. A rule that
//! does not allow all of the failure's bits is not evaluated.
//!
//! Skipping must not hide a mismatch. So a rule that tests a property without a lane allows
//! everything, and a failure with a value that some test could not convert sets no bits.

use super::Subject;
use crate::{
    NamedPolicy, Predicate, Prop, Value,
    model::{Check, Comparison, Junction, Pattern, PredicateNode, Test},
    step::Lookup,
};
use std::{array, cmp::Reverse, collections::HashMap};

const LANES: usize = 8;
/// Below this, evaluating every rule costs less than looking up the lanes' properties.
const MIN_RULES: usize = 3;
/// The bit of a missing property, which no value hashes to.
const MISSING: u32 = 1;

type Bits = [u32; LANES];
const EVERYTHING: Bits = [u32::MAX; LANES];

#[derive(Default)]
pub(super) struct Sieve {
    lanes: Vec<Lane>,
    /// For each rule, the bits that it does not allow.
    refused: Vec<Bits>,
}

struct Lane {
    prop: Prop,
    reading: Reading,
    /// How many bytes of text are hashed: all, or as many as the shortest prefix or suffix has.
    width: usize,
}

/// How a test reads its property.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Reading {
    Text,
    Prefix,
    Suffix,
    Integer,
    Boolean,
}

impl Sieve {
    pub fn new(rules: &[NamedPolicy]) -> Self {
        let lanes = if rules.len() < MIN_RULES { Vec::new() } else { most_tested(rules) };
        let mut sieve = Self { lanes, refused: Vec::new() };
        let refused = |rule: &NamedPolicy| {
            let mut is_covered = true;
            visit_readings(rule.applicability(), &mut |prop, reading, _| {
                is_covered &= sieve.lane(prop, reading).is_some();
            });
            if is_covered { sieve.allowed(rule.applicability()) } else { EVERYTHING }.map(|it| !it)
        };
        sieve.refused = rules.iter().map(refused).collect();
        sieve
    }

    /// Those of `rules`, which the sieve was made from, that may be true or a mismatch.
    #[inline(always)]
    pub fn pass<'r>(
        &'r self,
        rules: &'r [NamedPolicy],
        subject: &Subject<'_>,
    ) -> impl Iterator<Item = &'r NamedPolicy> + use<'r> {
        let bits = self.bits_of(subject).unwrap_or_default();
        let passes =
            move |refused: &Bits| (0..LANES).fold(0, |hit, i| hit | bits[i] & refused[i]) == 0;
        self.refused.iter().zip(rules).filter_map(move |(it, rule)| passes(it).then_some(rule))
    }

    /// `None` if a test could mismatch.
    #[inline(always)]
    fn bits_of(&self, subject: &Subject<'_>) -> Option<Bits> {
        let mut bits = Bits::default();
        for (lane, bits) in self.lanes.iter().zip(&mut bits) {
            *bits = match subject.get(&lane.prop) {
                Some(value) => lane.bits(&value)?,
                None => MISSING,
            };
        }
        Some(bits)
    }

    fn lane(&self, prop: &Prop, reading: Reading) -> Option<usize> {
        self.lanes.iter().position(|lane| lane.prop == *prop && lane.reading == reading)
    }

    /// The bits of every failure for which `predicate` could be true.
    fn allowed(&self, predicate: &Predicate) -> Bits {
        match predicate.node() {
            PredicateNode::Test(test) => self.allowed_by(test).unwrap_or(EVERYTHING),
            PredicateNode::Join(junction, parts) => {
                let join = |a: Bits, b: Bits| match junction {
                    Junction::And => array::from_fn(|i| a[i] & b[i]),
                    Junction::Or => array::from_fn(|i| a[i] | b[i]),
                };
                parts.iter().map(|part| self.allowed(part)).reduce(join).unwrap_or(EVERYTHING)
            }
            _ => EVERYTHING,
        }
    }

    fn allowed_by(&self, Test { prop, check }: &Test) -> Option<Bits> {
        let one_of = |values: &[Value<'_>], reading| {
            let index = self.lane(prop, reading)?;
            let add = |all, value| Some(all | self.lanes[index].bits(value)?);
            Some((index, values.iter().try_fold(0, add)?))
        };
        let present = |reading| Some((self.lane(prop, reading)?, !MISSING));
        let (index, bits) = match check {
            Check::Exists => return None,
            Check::Compare(Comparison::Eq, value) => {
                one_of(std::slice::from_ref(value), Reading::of(value))?
            }
            Check::Compare(_, value) => present(Reading::of(value))?,
            Check::OneOf(values) => {
                let reading = Reading::of(values.first()?);
                let is_of_one_type = values.iter().all(|value| Reading::of(value) == reading);
                one_of(is_of_one_type.then_some(values)?, reading)?
            }
            Check::Text(pattern, text) => match fixed_end(*pattern, text) {
                Some((end, reading)) => one_of(&[Value::text(end)], reading)?,
                None => present(Reading::Text)?,
            },
        };
        Some(array::from_fn(|lane| if lane == index { bits } else { u32::MAX }))
    }
}

impl Lane {
    /// `None` if the value cannot be read as the lane's type.
    #[inline(always)]
    fn bits(&self, value: &Value<'_>) -> Option<u32> {
        let number = match (self.reading, value) {
            (Reading::Integer, _) => value.to_integer()? as u64,
            (Reading::Boolean, Value::Boolean(flag)) => u64::from(*flag) + 1,
            (Reading::Boolean, _) | (_, Value::Boolean(_)) => return None,
            (Reading::Suffix, Value::Text(text)) => {
                fold(&text.as_bytes()[text.len().saturating_sub(self.width)..])
            }
            (_, Value::Text(text)) => fold(&text.as_bytes()[..text.len().min(self.width)]),
            // Printing it would allocate. With no bits, it passes every rule.
            (_, Value::Integer(_)) => return Some(0),
        };
        let hash = mix(mix(number));
        let bit = |shift: u32| 2 << ((u32::from((hash >> shift) as u16) * 31) >> 16);
        Some(bit(48) | bit(32) | bit(16))
    }
}

/// A keyed hash would cost more than the rules that it saves, and a collision only costs time.
#[inline]
fn fold(bytes: &[u8]) -> u64 {
    let Some(last) = bytes.last_chunk() else {
        return bytes.iter().fold(0, |all, byte| all << 8 | u64::from(*byte));
    };
    let words = bytes.as_chunks().0.iter();
    words.fold(u64::from_le_bytes(*last), |all, word| mix(all) ^ u64::from_le_bytes(*word))
}

#[inline]
fn mix(number: u64) -> u64 {
    let product = u128::from(number) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

impl Reading {
    fn of(value: &Value<'_>) -> Self {
        match value {
            Value::Text(_) => Self::Text,
            Value::Integer(_) => Self::Integer,
            Value::Boolean(_) => Self::Boolean,
        }
    }
}

fn most_tested(rules: &[NamedPolicy]) -> Vec<Lane> {
    let mut tests = HashMap::new();
    for rule in rules {
        visit_readings(rule.applicability(), &mut |prop, reading, width| {
            let (count, narrowest) = tests.entry((prop, reading)).or_insert((0_usize, width));
            (*count, *narrowest) = (*count + 1, width.min(*narrowest));
        });
    }
    let mut tests: Vec<_> = tests.into_iter().collect();
    tests.sort_by_key(|&((prop, reading), (count, _))| (Reverse(count), prop.name(), reading));
    let lanes = tests.into_iter().take(LANES);
    lanes.map(|((prop, reading), (_, width))| Lane { prop: prop.clone(), reading, width }).collect()
}

/// Visits each conversion of a property that the predicate may make, with its [`Lane::width`].
fn visit_readings<'a>(predicate: &'a Predicate, visit: &mut dyn FnMut(&'a Prop, Reading, usize)) {
    predicate.visit_tests(false, &mut |node, _| {
        let PredicateNode::Test(test) = node else {
            return visit_readings(Predicate::transient_spelt_out(), visit);
        };
        let mut whole = |value| visit(&test.prop, Reading::of(value), usize::MAX);
        match &test.check {
            Check::Exists => {}
            Check::Compare(_, value) => whole(value),
            Check::OneOf(values) => {
                let runs = values.chunk_by(|a, b| Reading::of(a) == Reading::of(b));
                runs.for_each(|run| whole(&run[0]));
            }
            Check::Text(pattern, text) => match fixed_end(*pattern, text) {
                Some((end, reading)) => visit(&test.prop, reading, end.len()),
                None => visit(&test.prop, Reading::Text, usize::MAX),
            },
        }
    });
}

/// Text that every match starts or ends with.
fn fixed_end(pattern: Pattern, text: &str) -> Option<(&str, Reading)> {
    let (start, end) = match pattern {
        Pattern::Prefix => (text, ""),
        // `**` can stand for the slash beside it too.
        Pattern::Glob if !text.contains(['!', '\\', '[', ']', '{', '}']) => (
            text.split(['*', '?']).next()?.trim_end_matches('/'),
            text.rsplit(['*', '?']).next()?.trim_start_matches('/'),
        ),
        _ => return None,
    };
    let longer =
        if start.len() >= end.len() { (start, Reading::Prefix) } else { (end, Reading::Suffix) };
    (!longer.0.is_empty()).then_some(longer)
}

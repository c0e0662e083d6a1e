//! Seeded random policies, predicates and failures, for property tests.

use fastrand::Rng;
use semantic_retry::{NamedPolicy, Policy, Predicate, Prop, Properties, Value};
use std::time::Duration;

/// Makes valid values, with the awkward cases over-represented.
pub struct Generator {
    pub rng: Rng,
    /// Whether to draw extreme numbers and awkward text as well as everyday ones.
    extremes: bool,
    /// Whether to draw the words that Golem may have to be given in its own.
    our_words: bool,
}

const PROPS: [&str; 9] = [
    "status-code",
    "uri-port",
    "error-type",
    "verb",
    "sql-state",
    "tenant",
    "shard",
    "status_code",
    "a \"b\"\n",
];
const TEXTS: [&str; 12] = [
    "transient",
    "GET",
    "503",
    "acme",
    "",
    "042",
    "true",
    "a-b c",
    "it's \"x\" \\",
    "*.例え.jp",
    "\0\t\u{7f}\u{301}",
    "{a,b}/**",
];

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), extremes: true, our_words: true }
    }

    /// Draws from a few everyday values, so that they often collide.
    pub fn everyday(seed: u64) -> Self {
        Self { extremes: false, ..Self::new(seed) }
    }

    /// Leaves out the words that Golem lacks, other than full jitter.
    pub fn in_golems_words(self) -> Self {
        Self { our_words: false, ..self }
    }

    fn pick<T: Clone>(&mut self, everyday: usize, all: &[T]) -> T {
        all[self.rng.usize(..if self.extremes { all.len() } else { everyday })].clone()
    }

    pub fn duration(&mut self) -> Duration {
        let odd = Duration::from_nanos(self.rng.u64(..) >> self.rng.u32(..64));
        let [a, b, c, d] = [0, 1, 2, 5].map(Duration::from_secs);
        self.pick(
            4,
            &[a, b, c, d, Duration::from_nanos(1), Duration::from_millis(250), odd, Duration::MAX],
        )
    }

    pub fn policy(&mut self, depth: u32) -> Policy {
        if depth == 0 {
            let odd = self.rng.f64() * 4.0 + f64::MIN_POSITIVE;
            return match self.rng.u8(..if self.our_words { 12 } else { 8 }) {
                0 => Policy::immediate(),
                1 => Policy::never(),
                2 | 3 => Policy::periodic(self.duration()),
                4 => Policy::fibonacci(self.duration(), self.duration()),
                8 => Policy::linear(self.duration(), self.duration()),
                9 => Policy::waits((0..self.rng.u8(..5)).map(|_| self.duration())),
                10 => {
                    let [a, b] = [0, 1].map(|_| self.duration().max(Duration::from_millis(1)));
                    Policy::decorrelated_by(a.min(b), a.max(b), self.pick(2, &[3.0, 2.0, 1e300]))
                }
                11 => Policy::exponential_between(self.duration(), odd, odd + self.rng.f64()),
                _ => Policy::exponential(
                    self.duration(),
                    self.pick(3, &[2.0, 1.0, 0.5, 1e300, 1e-300, odd]),
                ),
            };
        }
        let inner = self.policy(depth - 1);
        let other_depth = self.rng.u32(..depth);
        match self.rng.u8(..if self.our_words { 17 } else { 12 }) {
            0..3 => inner.max_retries(self.pick(4, &[0, 1, 2, 4, 100, u32::MAX])),
            3 => inner.within(self.duration()),
            16 => inner.try_for(self.duration()),
            4 => {
                let (a, b) = (self.duration(), self.duration());
                inner.clamp(a.min(b), a.max(b))
            }
            5 => inner.add_delay(self.duration()),
            6 => {
                let odd = self.rng.f64();
                inner.with_jitter(self.pick(2, &[0.15, 0.0, 0.07, 1e300, odd]))
            }
            7 => inner.with_full_jitter(),
            8 => inner.only_when(self.predicate(other_depth.min(3))),
            9 => inner.and_then(self.policy(other_depth)),
            10 => inner.union(self.policy(other_depth)),
            11 => inner.intersect(self.policy(other_depth)),
            12 => {
                let odd = self.rng.f64();
                let [a, b] = [0, 1].map(|_| self.pick(4, &[0.0, 0.5, 1.0, 1.5, 1e300, odd]));
                inner.with_jitter_between(a.min(b), a.max(b))
            }
            13 => inner.add_jitter(self.duration()),
            14 => inner.max_total_delay(self.duration()),
            _ => inner.except_when(self.predicate(other_depth.min(3))),
        }
    }

    pub fn value(&mut self) -> Value<'static> {
        match self.rng.u8(..7) {
            0 => self.rng.bool().into(),
            1 | 2 => self.pick(6, &TEXTS).into(),
            _ => self.integer().into(),
        }
    }

    fn integer(&mut self) -> i64 {
        self.pick(4, &[42, 429, 502, 503, 0, -1, i64::MIN, i64::MAX])
    }

    pub fn predicate(&mut self, depth: u32) -> Predicate {
        match self.rng.u8(..if depth == 0 { 1 } else { 6 }) {
            0 => self.test(),
            1 => !self.predicate(depth - 1),
            2 | 3 => self.predicate(depth - 1).and(self.predicate(depth - 1)),
            _ => self.predicate(depth - 1).or(self.predicate(depth - 1)),
        }
    }

    fn test(&mut self) -> Predicate {
        let prop = Prop::new(self.pick(7, &PROPS));
        self.test_of(prop)
    }

    pub fn test_of(&mut self, prop: Prop) -> Predicate {
        match self.rng.u8(..16) {
            0 => prop.eq(self.value()),
            1 => prop.neq(self.value()),
            2 => prop.gt(self.value()),
            3 => prop.gte(self.value()),
            4 => prop.lt(self.value()),
            5 => prop.lte(self.value()),
            6 => prop.exists(),
            7 => prop.one_of((0..self.rng.u8(1..4)).map(|_| self.value())),
            8 => prop.one_of([self.integer(), self.integer()]),
            9 | 10 => prop.clone().gte(self.integer()).and(prop.lte(self.integer())),
            11 => prop.matches_glob(self.pick(6, &TEXTS)),
            12 => prop.starts_with(self.pick(6, &TEXTS)),
            13 => prop.contains(self.pick(6, &TEXTS)),
            14 => Predicate::transient(),
            _ => self.pick(2, &[Predicate::always(), Predicate::never()]),
        }
    }

    pub fn rule(&mut self, depth: u32) -> NamedPolicy {
        NamedPolicy::named(format!("r{}", self.pick(6, &TEXTS)), self.policy(depth))
            .with_priority(self.pick(2, &[0, 10, u32::MAX]))
            .applies_when(self.predicate(depth.min(3)))
    }

    pub fn failure(&mut self) -> Properties {
        (0..self.rng.u8(..12)).map(|_| (self.pick(7, &PROPS), self.value())).collect()
    }
}

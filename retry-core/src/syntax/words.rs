//! The words of the policy syntax, and what each takes.

use super::nearest;

/// Where a word may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Starts a policy.
    Base,
    /// Follows a policy.
    Combinator,
    /// Starts a rule.
    Rule,
    /// Follows a rule.
    RuleOption,
}

/// What an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Param {
    Duration,
    Durations,
    Count,
    /// That of `exponential` is 2 where left out.
    Factor,
    Fraction,
    Name,
    Policy,
    Predicate,
}

macro_rules! words {
    ($($word:ident $name:literal $role:ident ($($param:ident),*) $example:literal [$($alias:literal),*];)*) => {
        /// A word of the policy syntax. The builder method has the same name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Word {
            $(#[doc = concat!("`", $example, "`")] $word,)*
        }

        impl Word {
            const ALL: &[Self] = &[$(Self::$word),*];

            pub(super) fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$word),)*
                    _ => None,
                }
            }

            /// The word as it is written.
            pub fn name(self) -> &'static str {
                match self { $(Self::$word => $name,)* }
            }

            /// Where it may stand.
            pub fn role(self) -> Role {
                match self { $(Self::$word => Role::$role,)* }
            }

            pub(super) fn params(self) -> &'static [Param] {
                match self { $(Self::$word => &[$(Param::$param),*],)* }
            }

            pub(super) fn example(self) -> &'static str {
                match self { $(Self::$word => $example,)* }
            }

            /// What manifests and other libraries call the same thing.
            fn aliases(self) -> &'static [&'static str] {
                match self { $(Self::$word => &[$($alias),*],)* }
            }
        }
    };
}

words! {
    Immediate "immediate" Base () "immediate()" ["no_delay", "immediately"];
    Never "never" Base () "never()" ["none", "no_retry"];
    Periodic "periodic" Base (Duration) "periodic(1s)" ["constant", "fixed", "every", "fixed_interval"];
    Exponential "exponential" Base (Duration, Factor) "exponential(200ms, 2)" ["exp", "backoff", "exponential_backoff"];
    ExponentialBetween "exponential_between" Base (Duration, Factor, Factor) "exponential_between(200ms, 1.5, 2.5)" ["random_exponential"];
    Fibonacci "fibonacci" Base (Duration, Duration) "fibonacci(100ms, 200ms)" ["fib"];
    Linear "linear" Base (Duration, Duration) "linear(1s, 500ms)" ["incremental", "linear_backoff"];
    Waits "waits" Base (Durations) "waits([1s, 5s, 30s])" ["delays", "list", "intervals", "sequence"];
    Decorrelated "decorrelated" Base (Duration, Duration) "decorrelated(100ms, 10s)" ["decorrelated_jitter"];
    DecorrelatedBy "decorrelated_by" Base (Duration, Duration, Factor) "decorrelated_by(100ms, 10s, 2)" [];
    MaxRetries "max_retries" Combinator (Count) ".max_retries(5)" ["count_box", "retries", "take", "times", "max_times", "with_max_times", "limit"];
    Within "within" Combinator (Duration) ".within(30s)" ["time_box", "timeout", "deadline", "max_elapsed"];
    TryFor "try_for" Combinator (Duration) ".try_for(30s)" ["retry_for"];
    MaxTotalDelay "max_total_delay" Combinator (Duration) ".max_total_delay(30s)" ["delay_box", "with_total_delay", "total_delay"];
    Clamp "clamp" Combinator (Duration, Duration) ".clamp(100ms, 5s)" ["min_delay", "with_min_delay"];
    MaxDelay "max_delay" Combinator (Duration) ".max_delay(5s)" ["cap", "with_max_delay", "max_interval"];
    AddDelay "add_delay" Combinator (Duration) ".add_delay(50ms)" [];
    WithJitter "with_jitter" Combinator (Fraction) ".with_jitter(15%)" ["jitter"];
    WithFullJitter "with_full_jitter" Combinator () ".with_full_jitter()" ["full_jitter"];
    WithJitterBetween "with_jitter_between" Combinator (Fraction, Fraction) ".with_jitter_between(80%, 120%)" ["jitter_between", "jitter_range", "randomization_factor"];
    AddJitter "add_jitter" Combinator (Duration) ".add_jitter(250ms)" ["max_jitter"];
    OnlyWhen "only_when" Combinator (Predicate) ".only_when(transient)" ["filtered_on", "when", "filter", "retry_if", "only_if"];
    ExceptWhen "except_when" Combinator (Predicate) ".except_when(status_code == 429)" ["unless", "except", "stop_when", "abort_on"];
    AndThen "and_then" Combinator (Policy) ".and_then(periodic(1s).max_retries(3))" ["then", "chain"];
    Union "union" Combinator (Policy) ".union(periodic(1s).max_retries(3))" ["or"];
    Intersect "intersect" Combinator (Policy) ".intersect(periodic(1s).max_retries(3))" ["and", "intersection"];
    Forever "forever" Combinator () ".forever()" ["unlimited", "without_max_times"];
    Named "named" Rule (Name, Policy) "named(\"api\", periodic(1s).max_retries(3))" ["rule", "name"];
    WithPriority "with_priority" RuleOption (Count) ".with_priority(10)" ["priority"];
    AppliesWhen "applies_when" RuleOption (Predicate) ".applies_when(uri_scheme == https)" ["when"];
}

impl Word {
    /// How to mend the unknown `name`, which stands where a word of `role` belongs.
    pub(super) fn help_for(name: &str, role: Role) -> String {
        if role == Role::Combinator && nearest(name, ["max_attempts", "attempts"]).is_some() {
            return "did you mean `max_retries`? It does not count the first attempt".into();
        }
        let fitting = || {
            let fits = move |word: &Self| {
                word.role() == role || (word.role(), role) == (Role::Rule, Role::Base)
            };
            Self::ALL.iter().copied().filter(fits)
        };
        let by_name = nearest(name, fitting().map(Self::name));
        let by_alias = || {
            let alias = nearest(name, fitting().flat_map(Self::aliases).copied())?;
            fitting().find(|word| word.aliases().contains(&alias)).map(Self::name)
        };
        match by_name.or_else(by_alias) {
            Some(word) => format!("did you mean `{word}`?"),
            None => {
                let names: Vec<_> = fitting().map(|word| format!("`{}`", word.name())).collect();
                format!("expected one of {}", names.join(", "))
            }
        }
    }
}

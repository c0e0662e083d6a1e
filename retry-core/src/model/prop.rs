//! Properties, and the tests that are built from them.

use super::{Check, Comparison, Pattern, Predicate, Test, Value, value::cow_str};
use alloc::{borrow::Cow, string::String};
use core::fmt;

/// The HTTP statuses that `transient` matches.
pub const RETRYABLE_STATUSES: [i64; 5] = [408, 429, 502, 503, 504];

/// The values of `error-type` that this crate and Golem give.
pub const ERROR_TYPES: &[&str] = &[
    "transient",
    "permanent",
    "http-status",
    "grpc-status",
    "database",
    "authentication",
    "validation",
    "not-found",
    "other",
];

/// The name of something known about a failure or the operation that failed.
///
/// ```
/// use semantic_retry::Prop;
///
/// let overloaded = Prop::STATUS_CODE.one_of([429, 503]).and(Prop::new("tenant").neq("acme"));
/// assert_eq!(overloaded.to_string(), r#"status_code in [429, 503] && prop("tenant") != "acme""#);
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Prop(Name);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Builtin(Builtin),
    Custom(Cow<'static, str>),
}

macro_rules! builtins {
    ($($(#[$doc:meta])* $constant:ident $variant:ident $name:literal,)*) => {
        /// A property that hosts supply.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($(#[$doc])* $variant,)*
        }

        impl Builtin {
            /// Every built-in property.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name, spelt with hyphens.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl Prop {
            $($(#[$doc])* pub const $constant: Self = Self(Name::Builtin(Builtin::$variant));)*
        }
    };
}

builtins! {
    /// What the operation does: an HTTP method, `query`, `invoke`.
    VERB Verb "verb",
    /// The operation's whole URI.
    NOUN_URI NounUri "noun-uri",
    /// The URI's scheme, in lower case.
    URI_SCHEME UriScheme "uri-scheme",
    /// The URI's host.
    URI_HOST UriHost "uri-host",
    /// The URI's port, an integer. Present only where the URI states a non-default one.
    URI_PORT UriPort "uri-port",
    /// The URI's path.
    URI_PATH UriPath "uri-path",
    /// The HTTP status, an integer.
    STATUS_CODE StatusCode "status-code",
    /// The kind of failure, such as `transient` or `http-status`.
    ERROR_TYPE ErrorType "error-type",
    /// The remote function or gRPC method, or the name of a `rerun` function.
    FUNCTION Function "function",
    /// The Golem component that an RPC calls.
    TARGET_COMPONENT_ID TargetComponentId "target-component-id",
    /// The Golem agent type that an RPC calls.
    TARGET_AGENT_TYPE TargetAgentType "target-agent-type",
    /// The kind of database, such as `postgres`.
    DB_TYPE DbType "db-type",
    /// The kind of WebAssembly trap.
    TRAP_TYPE TrapType "trap-type",
    /// The gRPC status by name, such as `UNAVAILABLE`.
    GRPC_CODE GrpcCode "grpc-code",
    /// The five-character SQLSTATE, as text.
    SQL_STATE SqlState "sql-state",
}

impl Builtin {
    /// The built-in property with exactly this name.
    pub const fn named(name: &str) -> Option<Self> {
        let mut rest = Self::ALL;
        while let [builtin, tail @ ..] = rest {
            if same_bytes(builtin.name().as_bytes(), name.as_bytes()) {
                return Some(*builtin);
            }
            rest = tail;
        }
        None
    }

    /// The built-in property that a person means by `name`, with `_` or with `-`.
    pub fn spelt(name: &str) -> Option<Self> {
        Self::named(&name.replace('_', "-"))
    }

    /// The name as the policy syntax prints it.
    pub fn word(self) -> String {
        self.name().replace('-', "_")
    }

    /// Whether it holds an integer. The others hold text.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::UriPort | Self::StatusCode)
    }

    /// Whether it describes the failure, as opposed to the operation's target.
    pub const fn is_about_failure(self) -> bool {
        matches!(
            self,
            Self::StatusCode | Self::ErrorType | Self::TrapType | Self::GrpcCode | Self::SqlState
        )
    }
}

const fn same_bytes(mut left: &[u8], mut right: &[u8]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right) {
        if *a != *b {
            return false;
        }
        (left, right) = (left_rest, right_rest);
    }
    true
}

impl Prop {
    /// The property with exactly this name: one of your own, or a built-in one such as
    /// `"status-code"`.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self(Builtin::named(&name).map_or(Name::Custom(name.into()), Name::Builtin))
    }

    /// [`new`](Self::new) for constants.
    pub const fn from_static(name: &'static str) -> Self {
        match Builtin::named(name) {
            Some(builtin) => Self(Name::Builtin(builtin)),
            None => Self(Name::Custom(Cow::Borrowed(name))),
        }
    }

    /// The name that [`Classify::property`](crate::Classify::property) is asked for.
    #[inline]
    pub const fn name(&self) -> &str {
        match &self.0 {
            Name::Builtin(builtin) => builtin.name(),
            Name::Custom(name) => cow_str(name),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub const fn builtin(&self) -> Option<Builtin> {
        match self.0 {
            Name::Builtin(builtin) => Some(builtin),
            Name::Custom(_) => None,
        }
    }

    /// True if the property equals `value`.
    pub fn eq<'v>(self, value: impl Into<Value<'v>>) -> Predicate {
        self.compare(Comparison::Eq, value.into())
    }

    /// True if the property differs from `value`.
    pub fn neq<'v>(self, value: impl Into<Value<'v>>) -> Predicate {
        self.compare(Comparison::Neq, value.into())
    }

    /// True if the property is greater than `value`.
    pub fn gt<'v>(self, value: impl Into<Value<'v>>) -> Predicate {
        self.compare(Comparison::Gt, value.into())
    }

    /// True if the property is at least `value`.
    pub fn gte<'v>(self, value: impl Into<Value<'v>>) -> Predicate {
        self.compare(Comparison::Gte, value.into())
    }

    /// True if the property is less than `value`.
    pub fn lt<'v>(self, value: impl Into<Value<'v>>) -> Predicate {
        self.compare(Comparison::Lt, value.into())
    }

    /// True if the property is at most `value`.
    pub fn lte<'v>(self, value: impl Into<Value<'v>>) -> Predicate {
        self.compare(Comparison::Lte, value.into())
    }

    /// True if the property is present. This is the one test that is never unknown.
    pub fn exists(self) -> Predicate {
        self.check(Check::Exists)
    }

    /// True if the property equals one of `values`.
    pub fn one_of<'v, V: Into<Value<'v>>>(self, values: impl IntoIterator<Item = V>) -> Predicate {
        // Any more would pass the text limit, so an endless range is refused and not collected.
        let values = values.into_iter().take(super::MAX_TEXT / 2 + 1);
        self.check(Check::OneOf(values.map(|value| value.into().into_owned()).collect()))
    }

    /// True if the property matches a glob. `*` stops at a `/`, and `**` does not.
    #[cfg(any(feature = "std", feature = "parse"))]
    pub fn matches_glob(self, pattern: impl Into<String>) -> Predicate {
        self.check(Check::Text(Pattern::Glob, pattern.into().into()))
    }

    /// True if the property starts with `prefix`.
    pub fn starts_with(self, prefix: impl Into<String>) -> Predicate {
        self.check(Check::Text(Pattern::Prefix, prefix.into().into()))
    }

    /// True if the property contains `substring`.
    pub fn contains(self, substring: impl Into<String>) -> Predicate {
        self.check(Check::Text(Pattern::Substring, substring.into().into()))
    }

    fn compare(self, comparison: Comparison, value: Value<'_>) -> Predicate {
        self.check(Check::Compare(comparison, value.into_owned()))
    }

    #[doc(hidden)]
    pub fn check(self, check: Check) -> Predicate {
        Test { prop: self, check }.into()
    }
}

impl From<Builtin> for Prop {
    fn from(builtin: Builtin) -> Self {
        Self(Name::Builtin(builtin))
    }
}

impl From<&str> for Prop {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<String> for Prop {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl fmt::Display for Prop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Prop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prop({:?})", self.name())
    }
}

//! Why a rule did not get to the host, or back.

use crate::{Fault, form::for_golem::Refusal};
use std::fmt;

/// A rule that a Golem host cannot take, an answer of the host that cannot be read, or a
/// WebAssembly program that has no host.
///
/// ```
/// use semantic_retry::{golem, retry_policy};
///
/// let rule = retry_policy!(named("spread", periodic(1s).with_full_jitter().max_retries(3)));
/// let error = golem::set(rule).unwrap_err();
/// assert!(error.to_string().starts_with("rule \"spread\": a Golem host has no full jitter"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    rule: Option<String>,
    cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Invalid(Fault),
    FullJitter,
    Refused(Refusal),
    /// `list` is "policy" or "predicate".
    NoSuchNode {
        list: &'static str,
        index: i32,
        length: usize,
    },
    Cycle {
        list: &'static str,
        index: i32,
    },
    Unresolved(String),
    NoHost,
}

impl Cause {
    pub fn in_rule(self, name: &str) -> Error {
        Error { rule: Some(crate::syntax::abridge(name, 200)), cause: self }
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { rule: None, cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(rule) = &self.rule {
            write!(f, "rule {rule:?}: ")?;
        }
        match &self.cause {
            Cause::Invalid(fault) => fault.fmt(f),
            Cause::FullJitter => f.write_str(super::fit::NO_FULL_JITTER),
            Cause::Refused(refusal) => write!(f, "{refusal}\nhelp: {}", refusal.help()),
            Cause::NoSuchNode { list, index, length } => {
                write!(f, "the host's {list} has no node {index}: its length is {length}")
            }
            Cause::Cycle { list, index } => {
                write!(f, "the host's {list} has a cycle: node {index} contains itself")
            }
            Cause::Unresolved(why) => write!(f, "no rule could be chosen: {why}"),
            Cause::NoHost => f.write_str(
                "this program is not connected to a Golem host: if it is an agent, write \
                 `semantic_retry::golem::connect!();` in the crate that depends on golem-rust",
            ),
        }
    }
}

impl std::error::Error for Error {}

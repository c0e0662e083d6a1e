//! `FromStr`, which refuses faults and accepts findings.

use super::{Goal, Holes, ParseError, lower, parse_condition, parse_policy};
use crate::{NamedPolicy, Policy, Predicate};
use std::str::FromStr;

const WHOLE: &str = "a tree without holes or faults has a value";

impl FromStr for Policy {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (expr, faults) = parse_policy(text, Goal::Policy, Holes::Refused);
        ParseError::unless_empty(text, &faults).map(|()| lower::policy(&expr).expect(WHOLE))
    }
}

impl FromStr for NamedPolicy {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (expr, faults) = parse_policy(text, Goal::Rule, Holes::Refused);
        ParseError::unless_empty(text, &faults).map(|()| lower::rule(&expr).expect(WHOLE))
    }
}

impl FromStr for Predicate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (condition, faults) = parse_condition(text);
        ParseError::unless_empty(text, &faults).map(|()| lower::predicate(&condition).expect(WHOLE))
    }
}

//! Golem's structured form of policies, predicates and rules.
//!
//! serde and the manifest's YAML both become one tree, so there is one reader with one set of
//! messages.

mod at;
pub mod for_golem;
mod policy;
mod predicate;
mod rule;
#[cfg(feature = "serde")]
mod serde;
pub(crate) mod tree;

#[cfg(feature = "serde")]
pub use self::serde::as_text;
pub use at::Dialect;
pub(crate) use at::{At, Read};
#[cfg(feature = "manifest")]
pub(crate) use {
    at::{CONVERT, Entry, Problem, quote},
    rule::{listed_rule, rule_named},
};

use crate::model::{Combine, Comparison, Junction, Pattern};

/// A value that has a structured form.
pub(crate) trait Form: Sized {
    fn read(at: At<'_>) -> Read<Self>;
}

const fn comparison_key(comparison: Comparison) -> &'static str {
    ["propEq", "propNeq", "propGt", "propGte", "propLt", "propLte"][comparison as usize]
}

/// The node's key, and the key of its text.
const fn pattern_keys(pattern: Pattern) -> [&'static str; 2] {
    match pattern {
        Pattern::Glob => ["propMatches", "pattern"],
        Pattern::Prefix => ["propStartsWith", "prefix"],
        Pattern::Substring => ["propContains", "substring"],
    }
}

const fn junction_key(junction: Junction) -> &'static str {
    ["and", "or"][junction as usize]
}

const fn combine_key(combine: Combine) -> &'static str {
    ["andThen", "union", "intersect"][combine as usize]
}

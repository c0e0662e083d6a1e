//! The text syntax. The macros render their tokens as text, so this is the only parser.
//!
//! Text becomes tokens, then a tree that keeps its places, which is checked and then either lowered
//! to values here or turned into builder calls by the macros.

pub mod ast;
mod diagnostic;
mod duration;
mod finding_kind;
mod from_str;
mod lexer;
pub(crate) mod lower;
mod parser;
pub(crate) mod print;
mod words;

pub(crate) use diagnostic::abridge;
pub use diagnostic::{Diagnostic, ParseError, Span, nearest, suggest};
pub use duration::parse_duration;
pub use finding_kind::FindingKind;
pub use lower::policy as lower_policy;
pub use parser::{Goal, Holes, parse_condition, parse_policy};
pub use words::{Role, Word};

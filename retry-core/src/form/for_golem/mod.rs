//! The rule that a Golem host needs, to do what one of ours says.
//!
//! Golem lacks some of our words, and its executor reads three things otherwise. Each of the four
//! has a file here, and a [`Need`] that names it.

mod counts;
mod guards;
mod successes;
mod words;

use crate::{Fault, NamedPolicy, syntax::Word};
use std::fmt;

/// A rule for Golem, and why it differs from ours.
#[derive(Clone, Debug, PartialEq)]
pub struct Mended {
    /// The rule to hand over. Mending it again changes nothing.
    pub rule: NamedPolicy,
    /// Empty if that is the rule as it was.
    pub needs: Vec<Need>,
}

/// What a rule lacks on Golem. `Display` says what would go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Golem's words in the place of ours.
    Words,
    /// A `max_retries` over a `within`.
    Count,
    /// An `exists` before a test.
    Guard,
    /// A condition that leaves out statuses below 400.
    FailuresOnly,
}

/// Why no rule makes Golem do what ours says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The rule has a fault of its own.
    Invalid(Fault),
    /// Golem lacks this word, and here its own cannot say exactly the same.
    NoSuchWord(Word),
    /// The waits never add up to the limit of a `within`, or only after a million retries.
    TooManyRetries,
    /// The first wait under a `within` can end after its limit.
    NoRetryFits,
    /// A `within` stands among too many filters and branches to try them all.
    TooManyCases,
    /// The mended rule would be past the limits of a value.
    TooLarge(Fault),
}

/// Mends a rule. Full jitter, which Golem cannot even read, is left for the writer to refuse.
///
/// # Errors
///
/// If the rule is invalid, or cannot be mended.
pub fn mend(rule: &NamedPolicy) -> Result<Mended, Refusal> {
    rule.validate().map_err(Refusal::Invalid)?;
    let reworded = words::replaced(rule)?;
    let counted = counts::added(&reworded)?;
    let policy = guards::in_filters(&counted);
    let guarded = guards::in_condition(rule.applicability());
    let narrowed = successes::left_out(&guarded, &policy);
    let needs: Vec<_> = [
        (reworded != *rule.strategy()).then_some(Need::Words),
        (counted != reworded).then_some(Need::Count),
        (policy != counted || guarded != *rule.applicability()).then_some(Need::Guard),
        narrowed.is_some().then_some(Need::FailuresOnly),
    ]
    .into_iter()
    .flatten()
    .collect();
    if needs.is_empty() {
        return Ok(Mended { rule: rule.clone(), needs });
    }
    let rule = NamedPolicy::named(rule.name(), policy)
        .with_priority(rule.priority())
        .applies_when(narrowed.unwrap_or(guarded));
    rule.validate().map_err(Refusal::TooLarge)?;
    Ok(Mended { rule, needs })
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Words => "Golem lacks a word of this policy, and says the same with others",
            Self::Count => "Golem does not keep the limit of `within` unless a count does",
            Self::Guard => {
                "a test of a missing property is an error on Golem unless `exists` guards it"
            }
            Self::FailuresOnly => "Golem would resend requests that succeeded",
        })
    }
}

impl Refusal {
    /// What to write instead.
    pub fn help(self) -> &'static str {
        match self {
            Self::Invalid(_) => "mend that fault",
            Self::NoSuchWord(word) => words::instead_of(word),
            Self::TooManyRetries => "add `.max_retries(n)`, or wait longer between attempts",
            Self::NoRetryFits => "raise the limit, or write `.max_retries(n)` in its place",
            Self::TooManyCases | Self::TooLarge(_) => "split it into several rules",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self {
            Self::Invalid(fault) => return fault.fmt(f),
            Self::NoSuchWord(word) => {
                let word = word.name();
                return write!(
                    f,
                    "a Golem host has no `{word}`, and cannot say exactly the same here"
                );
            }
            Self::TooLarge(fault) => {
                return write!(f, "with what Golem needs added, it is {fault}");
            }
            Self::TooManyRetries => "a million retries do not reach the limit",
            Self::NoRetryFits => "even the first wait can end after the limit",
            Self::TooManyCases => "there are too many filters and branches to try",
        };
        write!(f, "a Golem host needs a count for `within`, and none fits: {why}")
    }
}

impl std::error::Error for Refusal {}

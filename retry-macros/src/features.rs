//! The library's optional features. Checking them here gives the user one error that names the
//! feature, in place of several about missing items in generated code.

use semantic_retry_core::{
    model::Pattern,
    syntax::{
        Diagnostic,
        ast::{CheckExpr, Condition, ConditionKind},
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Std,
    Rules,
    Hedge,
}

/// The features of this build. They are passed as a value, so that one test run can try any set.
pub const ENABLED: &[Feature] = &[
    #[cfg(feature = "std")]
    Feature::Std,
    #[cfg(feature = "rules")]
    Feature::Rules,
    #[cfg(feature = "hedge")]
    Feature::Hedge,
];

impl Feature {
    /// The message and the help for a use of `what`, if this feature is off.
    pub fn missing(self, enabled: &[Self], what: &str) -> Option<(String, String)> {
        let name = match self {
            _ if enabled.contains(&self) => return None,
            Self::Std => "std",
            Self::Rules => "rules",
            Self::Hedge => "hedge",
        };
        Some((
            format!("{what} needs the `{name}` feature of semantic-retry"),
            format!("add \"{name}\" to its `features` in Cargo.toml"),
        ))
    }
}

/// An error for each `matches_glob` in `conditions`, if `std` is off.
pub fn unavailable_tests(conditions: &[&Condition], enabled: &[Feature]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for condition in conditions {
        condition.visit(&mut |part| {
            if let ConditionKind::Test(_, CheckExpr::Text(Pattern::Glob, _)) = part.kind
                && let Some((message, help)) = Feature::Std.missing(enabled, "`matches_glob`")
            {
                found.push(Diagnostic::new(part.span, message, help));
            }
        });
    }
    found
}

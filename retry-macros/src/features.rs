//! The library's optional features. Checking them here gives the user one error that names the
//! feature, in place of several about missing items in generated code.

use crate::{errors::Errors, literal::parts};
use quote::ToTokens;
use semantic_retry_core::syntax::ast::{CheckExpr, Condition, ConditionKind};
use semantic_retry_core::{model::Pattern, syntax::Diagnostic};

#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// Reports `what` at `place`, if this feature is off.
    pub fn require(self, enabled: &[Self], place: &dyn ToTokens, what: &str, errors: &mut Errors) {
        if !enabled.contains(&self) {
            let (message, help) = self.explain(what);
            errors.add(place, &message, &help);
        }
    }

    fn explain(self, what: &str) -> (String, String) {
        let name = format!("{self:?}").to_lowercase();
        let help = format!("add \"{name}\" to its `features` in Cargo.toml");
        (format!("{what} needs the `{name}` feature of semantic-retry"), help)
    }
}

/// An error for each `matches_glob` in `conditions`, if `std` is off.
pub fn unavailable_tests(conditions: &[&Condition], enabled: &[Feature]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for part in parts(conditions).into_iter().filter(|_| !enabled.contains(&Feature::Std)) {
        if let ConditionKind::Test(_, CheckExpr::Text(Pattern::Glob, _)) = part.kind {
            let (message, help) = Feature::Std.explain("`matches_glob`");
            found.push(Diagnostic::new(part.span, message, help));
        }
    }
    found
}

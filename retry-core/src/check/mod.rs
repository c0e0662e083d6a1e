//! Findings: text that is valid, but cannot be what its author meant.
//!
//! The checker reads the syntax tree. Values are printed and parsed first, so that there is one
//! checker for both.

mod names;
mod satisfiable;
mod timing;

use crate::{
    NamedPolicy, ParseError, Policy, Predicate,
    syntax::{
        Diagnostic, FindingKind, Goal, Holes, Span,
        ast::{Condition, Expr},
        parse_condition, parse_policy,
        print::Words,
    },
};
use std::{fmt, time::Duration};

/// Something valid that cannot be what its author meant.
///
/// The macros make findings compile errors, and `retry-policy check` prints them as warnings.
/// Builders, `FromStr` and manifests accept them, as Golem does.
///
/// ```
/// use semantic_retry::{FindingKind, Policy};
///
/// let policy: Policy = "periodic(10s).within(1s)".parse()?;
/// assert_eq!(policy.lints()[0].kind(), FindingKind::NoTimeToRetry);
/// # Ok::<(), semantic_retry::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    kind: FindingKind,
    message: String,
    rendered: String,
}

impl Finding {
    /// What kind of mistake it is.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// One line on what is wrong. `Display` adds the place and the way to mend it.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

/// What the checker knows besides the tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// The attribute's `deadline`, which limits a policy as `within` does.
    pub deadline: Option<Duration>,
    /// The tree was printed from a value, so `prop("…")` and quotes do not show what was meant.
    pub printed: bool,
}

/// The findings of a policy or rule, in order.
pub fn findings(expr: &Expr, context: Context) -> Vec<Diagnostic> {
    let mut report = Diagnostics::default();
    timing::check(expr, context.deadline, &mut report);
    for condition in expr.conditions() {
        check_condition(condition, context, &mut report);
    }
    report.sorted()
}

/// The findings of a predicate, in order.
pub fn condition_findings(condition: &Condition, context: Context) -> Vec<Diagnostic> {
    let mut report = Diagnostics::default();
    check_condition(condition, context, &mut report);
    report.sorted()
}

fn check_condition(condition: &Condition, context: Context, report: &mut Diagnostics) {
    names::check(condition, context.printed, report);
    satisfiable::check(condition, report);
}

#[derive(Default)]
struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    fn add(
        &mut self,
        kind: FindingKind,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        Diagnostic { finding: Some(kind), ..Diagnostic::new(span, message, help) }
            .report(&mut self.0);
    }

    fn has_any_within(&self, span: Span) -> bool {
        self.0.iter().any(|found| span.start <= found.span.start && found.span.end <= span.end)
    }

    fn sorted(mut self) -> Vec<Diagnostic> {
        self.0.sort_by_key(|found| found.span.start);
        self.0
    }
}

const PRINTED: Context = Context { deadline: None, printed: true };

fn public(text: &str, found: Vec<Diagnostic>) -> Vec<Finding> {
    let convert = |found: Diagnostic| {
        Some(Finding { kind: found.finding?, rendered: found.render(text), message: found.message })
    };
    found.into_iter().filter_map(convert).collect()
}

impl Policy {
    /// Parses `text` as `str::parse` does, and also refuses the [`Finding`]s that would keep
    /// `retry_policy!` from compiling. Use it for text that a person has just written.
    ///
    /// # Errors
    ///
    /// The faults of `text`, or if it has none, its findings.
    ///
    /// ```
    /// use semantic_retry::Policy;
    ///
    /// let error = Policy::parse_strict("periodic(1s)").unwrap_err();
    /// assert!(error.to_string().starts_with("this policy never gives up"));
    /// assert!(Policy::parse_strict("periodic(1s).forever()").is_ok());
    /// ```
    pub fn parse_strict(text: &str) -> Result<Self, ParseError> {
        let policy = text.parse()?;
        let (expr, _) = parse_policy(text, Goal::Policy, Holes::Refused);
        ParseError::unless_empty(text, &findings(&expr, Context::default())).map(|()| policy)
    }

    /// The policy's [`Finding`]s. A sensible policy has none.
    pub fn lints(&self) -> Vec<Finding> {
        let said = if self.has_limit() || self.lacks_limit() { "" } else { ".forever()" };
        let text = format!("{}{said}", Words(self));
        public(&text, findings(&parse_policy(&text, Goal::Policy, Holes::Refused).0, PRINTED))
    }
}

impl Predicate {
    /// The predicate's [`Finding`]s.
    pub fn lints(&self) -> Vec<Finding> {
        let text = self.to_string();
        public(&text, condition_findings(&parse_condition(&text).0, PRINTED))
    }
}

impl NamedPolicy {
    /// The [`Finding`]s of the rule's condition and of its policy.
    pub fn lints(&self) -> Vec<Finding> {
        [self.applicability().lints(), self.strategy().lints()].concat()
    }
}

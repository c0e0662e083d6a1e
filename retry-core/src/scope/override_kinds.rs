//! The two kinds of override, which differ in where the rule comes from.

use super::{
    Override,
    advice::RerunAdvice,
    frame::{Innermost, Pushed, Surrounding},
};
use crate::NamedPolicy;
use std::sync::Arc;

/// What one `#[retry]` without `rerun` says.
#[derive(Debug)]
pub struct OverrideSite<Rule> {
    /// The rule, or a function that builds it.
    pub rule: Rule,
    /// The annotated function, as `name (module:line)`. It names the rule too, unless `name` does.
    pub function: &'static str,
    /// Gives the function's own `static`. In Rust 1.88 a constant cannot point to one that
    /// changes.
    pub advice: fn() -> &'static RerunAdvice,
}

/// An override whose policy is a literal or a `static`.
#[derive(Clone, Copy, Debug)]
pub struct ConstantOverride {
    /// Only a failure builds the rule, so a first attempt costs the same for any policy.
    pub site: &'static OverrideSite<fn() -> NamedPolicy>,
}

impl Override for ConstantOverride {
    type InForce = Innermost;

    #[inline]
    fn put_in_force(&self) -> Innermost {
        Innermost::set(Some(*self))
    }

    fn rule(&self) -> NamedPolicy {
        (self.site.rule)()
    }

    #[inline]
    fn function(&self) -> &'static str {
        self.site.function
    }

    #[inline]
    fn advice(&self) -> &'static RerunAdvice {
        (self.site.advice)()
    }
}

/// One call's override, whose policy an expression gave when the call began.
#[derive(Clone, Debug)]
pub struct ComputedOverride(pub(crate) Arc<OverrideSite<NamedPolicy>>);

impl Override for ComputedOverride {
    type InForce = Pushed;

    fn put_in_force(&self) -> Pushed {
        Pushed::new(Surrounding::Computed(self.clone()))
    }

    fn rule(&self) -> NamedPolicy {
        self.0.rule.clone()
    }

    fn function(&self) -> &'static str {
        self.0.function
    }

    fn advice(&self) -> &'static RerunAdvice {
        (self.0.advice)()
    }
}

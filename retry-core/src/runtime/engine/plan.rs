//! What a call is told to do.

use crate::{
    Policy,
    runtime::{Budget, Event, Operation, time::Clock},
};
use std::{fmt, time::Duration};

/// The options that are plain data. Each is documented on `Schedule`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Options {
    pub reset_after: Option<Duration>,
    pub timeout: Option<Duration>,
    pub deadline: Option<Duration>,
    pub max_hint: Option<Duration>,
    pub ignore_hints: bool,
    /// The registry rule that stands in for the policy while it exists.
    pub rule: Option<&'static str>,
    /// A `rerun` function, as `name (module:line)`.
    pub function: Option<&'static str>,
}

impl Options {
    /// No option set.
    pub const NONE: Self = Self {
        reset_after: None,
        timeout: None,
        deadline: None,
        max_hint: None,
        ignore_hints: false,
        rule: None,
        function: None,
    };
}

/// A schedule or a `rerun` function, without its closures.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Site<'a> {
    pub policy: &'a Policy,
    pub options: &'a Options,
    pub clock: Clock,
}

impl Site<'_> {
    /// A rule may gain a `within` while the first attempt runs.
    #[inline]
    pub(super) fn needs_start_time(&self) -> bool {
        let Options { reset_after, deadline, rule, .. } = self.options;
        self.policy.is_timed() || reset_after.is_some() || deadline.is_some() || rule.is_some()
    }
}

/// Where a call's policy comes from.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// It has its own.
    Policy(&'a Policy),
    /// The rules choose one after each failure.
    Rules(&'a Operation<'a>),
}

/// All that a decision needs besides the failure.
#[derive(Clone, Copy)]
#[expect(missing_docs)]
pub struct Plan<'a> {
    pub source: Source<'a>,
    pub options: &'a Options,
    pub clock: Clock,
    pub budget: Option<&'a Budget>,
    pub observer: Option<&'a dyn Fn(&Event)>,
}

impl<'a> From<Site<'a>> for Plan<'a> {
    #[inline]
    fn from(Site { policy, options, clock }: Site<'a>) -> Self {
        Self { source: Source::Policy(policy), options, clock, budget: None, observer: None }
    }
}

impl fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("source", &self.source).finish_non_exhaustive()
    }
}

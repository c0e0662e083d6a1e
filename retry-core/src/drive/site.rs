//! What is the same in every call of one schedule or `rerun` function.

use crate::{
    Policy,
    engine::{Budget, Call, Options, metering},
    model::CallName,
    time::Mode,
};
use core::panic::Location;

/// Where a call is written.
#[derive(Clone, Copy, Debug)]
pub enum CallSite {
    /// A `rerun` function, as `name (module:line)`.
    Function(&'static str),
    /// Where a schedule or `rerun!` was called.
    Line(&'static Location<'static>),
}

impl From<&'static Location<'static>> for CallSite {
    fn from(line: &'static Location<'static>) -> Self {
        Self::Line(line)
    }
}

impl CallSite {
    pub(crate) fn name(self) -> CallName {
        match self {
            Self::Function(label) => CallName::Function(label),
            Self::Line(line) => CallName::Line(line),
        }
    }

    pub(super) fn function(self) -> Option<&'static str> {
        if let Self::Function(label) = self { Some(label) } else { None }
    }
}

/// A schedule or a `rerun` function, without its closures.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Site<'a> {
    pub policy: &'a Policy,
    pub options: &'a Options,
    pub mode: Mode,
    pub place: CallSite,
}

impl Site<'_> {
    /// Starts a call. The clock is read only if the policy or an option needs it, or if the caller
    /// `needs_clock`: to tell the time taken, or for a rule that may gain a `within` meanwhile.
    #[inline]
    pub fn start(&self, budget: Option<&Budget>, needs_clock: bool) -> Call {
        let Options { reset_after, deadline, .. } = *self.options;
        metering::begin(budget);
        self.policy.expect_valid();
        let is_timed = self.policy.is_timed() || reset_after.is_some() || deadline.is_some();
        if is_timed || needs_clock || metering::is_adaptive(budget) {
            Call::timed(self.mode, deadline)
        } else {
            Call::UNTIMED
        }
    }
}

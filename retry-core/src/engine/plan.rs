//! What a call is told to do.

use super::Budget;
use crate::{
    NamedPolicy, Policy, Reason,
    decide::{CallState, Hints},
    event::{Decision, ErrorLabel},
    model::{CallName, Nanos, nanos},
    step::Lookup,
    time::Mode,
};
use core::{fmt, time::Duration};

/// The options that are plain data. Each is documented on `Schedule`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Options {
    pub reset_after: Option<Duration>,
    pub timeout: Option<Duration>,
    pub deadline: Option<Duration>,
    pub max_hint: Option<Duration>,
    pub ignore_hints: bool,
    pub independent: bool,
    pub or_last: bool,
}

impl Options {
    /// No option set.
    pub const NONE: Self = Self {
        reset_after: None,
        timeout: None,
        deadline: None,
        max_hint: None,
        ignore_hints: false,
        independent: false,
        or_last: false,
    };

    pub(super) fn hints(&self) -> Hints {
        if self.ignore_hints { Hints::Ignored } else { Hints::Honoured(self.max_hint.map(nanos)) }
    }
}

/// `CallState::follow`, for a call that rules can govern. Other programs do not link it.
pub type Follow = fn(&mut CallState, &Policy, bool);

/// What a schedule, a `rerun` function or an operation brings to the decision on one failure.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// The policy to follow, or why there is none.
    pub(crate) policy: Result<&'a Policy, &'a Reason>,
    /// The rule that was chosen, if any.
    pub(crate) rule: Option<&'a NamedPolicy>,
    pub(crate) follow: Option<Follow>,
    /// The properties of the failure, and of what was called.
    pub(crate) subject: &'a dyn Lookup,
    /// The target's host, if it is safe to show. A garbled URI's `uri-host` can be a password.
    pub(crate) host: Option<&'a str>,
    pub(crate) name: &'a dyn Fn() -> CallName,
    pub(crate) options: &'a Options,
    pub(crate) mode: Mode,
    pub(crate) budget: Option<&'a Budget>,
    pub(crate) wait_from: Option<&'a dyn Fn(Nanos) -> Option<Nanos>>,
    /// Left out where nothing can read an event.
    pub(crate) error: Option<&'a ErrorLabel<'a>>,
    pub(crate) observer: Option<&'a dyn Fn(&Decision<'_>)>,
}

impl fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("policy", &self.policy).finish_non_exhaustive()
    }
}

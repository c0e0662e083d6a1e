//! What one call remembers between decisions.

use crate::{
    Policy,
    model::{Nanos, Shared},
    step::{
        cursor::{Cursor, Grant},
        sequence::Stall,
    },
};
use alloc::vec::Vec;

/// Bounds a call that outlives very many edits of its rule.
#[cfg(feature = "rules")]
const MAX_EARLIER: usize = 64;

/// The input of a decision that earlier ones have written.
#[derive(Clone, Debug, Default)]
pub struct CallState {
    /// How far the policy has run. It is made at the first decision.
    pub(super) cursor: Option<Cursor>,
    /// Retries and hedges since the policy last started afresh, under any rule.
    pub(super) retries: u32,
    /// When the policy last started afresh, counted from the start of the call.
    pub(super) started: Nanos,
    /// The sum of the waits since then, under any rule.
    pub(super) waited: Nanos,
    pub(super) stall: Stall,
    /// The latest retry that the policy gave, unless it has been offered a second time already.
    pub(super) latest: Option<Grant>,
    /// The hint of the latest failure, which also holds after a skipped retry.
    pub(super) hint: Option<Nanos>,
    /// The policy of the rule in force. `None` is the call's own.
    following: Option<Shared<Policy>>,
    #[cfg_attr(not(feature = "rules"), expect(dead_code))]
    earlier: Vec<Earlier>,
}

/// A policy that the call has followed, and may come back to.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "rules"), expect(dead_code))]
struct Earlier {
    policy: Option<Shared<Policy>>,
    cursor: Cursor,
    /// The call's retries when it left this policy.
    retries: u32,
}

impl CallState {
    pub fn retries(&self) -> u32 {
        self.retries
    }

    /// Starts the policy afresh, count and time limit both, `elapsed` into the call.
    pub fn start_afresh(&mut self, elapsed: Nanos) {
        *self = Self { started: elapsed, following: self.following.take(), ..Self::default() };
    }

    /// Goes on under `policy`, which is a rule's or else the call's own. It counts the retries that
    /// were made under others, so neither an edit nor alternating failures restart the count.
    #[cfg(feature = "rules")]
    pub fn follow(&mut self, policy: &Policy, is_a_rules: bool) {
        let next = is_a_rules.then_some(policy);
        if self.following.as_deref() == next {
            return;
        }
        let known = self.earlier.iter().position(|it| it.policy.as_deref() == next);
        let (mut cursor, counted) = match known.map(|at| self.earlier.remove(at)) {
            Some(Earlier { cursor, retries, .. }) => (cursor, retries),
            None => (Cursor::new(policy), 0),
        };
        self.latest = None;
        cursor.skip(policy, self.retries - counted);
        let left = core::mem::replace(&mut self.following, next.map(Policy::shared));
        if let Some(cursor) = self.cursor.replace(cursor) {
            self.earlier.insert(0, Earlier { policy: left, cursor, retries: self.retries });
            self.earlier.truncate(MAX_EARLIER);
        }
    }
}

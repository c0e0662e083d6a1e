//! The values that keys take at run time. Each bound is a trait of ours, for the sake of its message.

use crate::{Policy, engine::Budget, model::Shared};
use core::{
    ops::Deref,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

/// What `policy` takes.
#[diagnostic::on_unimplemented(
    message = "`policy` takes a `Policy`, and this is a `{Self}`",
    label = "expected a `Policy`, or a reference to one",
    note = "build it with `retry_policy!` or `str::parse`, or write the policy here in quotes"
)]
pub trait IsPolicy {
    /// The policy, without any pointer around it.
    fn policy(&self) -> &Policy;
}

#[diagnostic::do_not_recommend]
impl IsPolicy for Policy {
    #[inline]
    fn policy(&self) -> &Policy {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Deref<Target: IsPolicy>> IsPolicy for T {
    #[inline]
    fn policy(&self) -> &Policy {
        (**self).policy()
    }
}

/// A copy of the policy, so that the body may change or borrow what it came from.
#[inline]
pub fn own_policy(policy: &impl IsPolicy) -> Shared<Policy> {
    policy.policy().shared()
}

/// What `timeout`, `deadline`, `reset_after` and `max_hint` take.
#[diagnostic::on_unimplemented(
    message = "this key takes a duration, and this is a `{Self}`",
    label = "expected a `Duration`, or an `Option` of one",
    note = "or write it in quotes, as in `\"30s\"`"
)]
pub trait IsDuration {
    /// `None` leaves the key out.
    fn duration(&self) -> Option<Duration>;
}

#[diagnostic::do_not_recommend]
impl IsDuration for Duration {
    #[inline]
    fn duration(&self) -> Option<Duration> {
        Some(*self)
    }
}

#[diagnostic::do_not_recommend]
impl IsDuration for Option<Duration> {
    #[inline]
    fn duration(&self) -> Option<Duration> {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<T: IsDuration> IsDuration for &T {
    #[inline]
    fn duration(&self) -> Option<Duration> {
        (**self).duration()
    }
}

/// The `budget` key.
#[inline]
pub fn funded(budget: &Budget) -> Option<&Budget> {
    Some(budget)
}

/// Numbers the attempts for the `attempt` key. Hedged ones share it, but never run on two threads
/// at once.
#[derive(Debug, Default)]
pub struct AttemptCounter(AtomicU32);

impl AttemptCounter {
    /// The number of the attempt that is starting, from 1.
    #[inline]
    pub fn next(&self) -> u32 {
        let number = self.0.load(Relaxed).saturating_add(1);
        self.0.store(number, Relaxed);
        number
    }
}

/// What a `rerun!` without a policy follows where no override applies.
#[cfg(feature = "rules")]
#[inline]
pub fn default_policy() -> &'static Policy {
    crate::rules::DEFAULT.strategy()
}

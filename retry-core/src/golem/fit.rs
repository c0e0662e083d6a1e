//! Checks at compile time that a host can express the `static` that an override names.

use crate::{
    NamedPolicy, Policy,
    model::{Modifier, PolicyNode},
};
use std::{marker::PhantomData, ops::Deref};

pub(super) const NO_FULL_JITTER: &str = "a Golem host has no full jitter\n\
    help: use `.with_jitter(100%)` on waits of half the length, which spreads each over the upper \
    half of the same range";

/// A constant cannot try to reword a policy, and a failure at the call would be a panic.
const NO_SUCH_WORD: &str = "a Golem host has no `linear`, `decorrelated`, `decorrelated_by`, \
    `exponential_between`, `with_jitter_between`, `add_jitter`, `try_for`, `max_total_delay` or \
    `except_when`\n\
    help: write the policy as text in the attribute, where it is put in Golem's words if they can \
    say the same";

/// What `policy = PATH` can name.
pub trait Nameable {
    /// `Self`, or `()` if the value exists only at run time.
    type Known;
}

impl Nameable for Policy {
    type Known = Self;
}

impl Nameable for NamedPolicy {
    type Known = Self;
}

impl<T: Deref> Nameable for T {
    type Known = ();
}

/// Chooses a `check` by type, since a constant cannot call a trait's method.
#[derive(Debug)]
pub struct Probe<'a, T, Known>(&'a T, PhantomData<Known>);

/// Starts the check of `value`.
pub const fn probe<T: Nameable>(value: &T) -> Probe<'_, T, T::Known> {
    Probe(value, PhantomData)
}

impl Probe<'_, Policy, Policy> {
    /// The error's text, if a host cannot express the policy.
    pub const fn check(self) -> Option<&'static str> {
        refusal(self.0)
    }
}

impl Probe<'_, NamedPolicy, NamedPolicy> {
    /// The same for a rule.
    pub const fn check(self) -> Option<&'static str> {
        probe(self.0.const_strategy()).check()
    }
}

impl<T> Probe<'_, T, ()> {
    /// The value is checked when the function is called.
    pub const fn check(self) -> Option<&'static str> {
        None
    }
}

const fn refusal(policy: &Policy) -> Option<&'static str> {
    use Modifier::{AddJitter, ExceptWhen, FullJitter, JitterBetween, MaxTotalDelay, TryFor};
    match policy.const_node() {
        PolicyNode::Modified(_, FullJitter) => Some(NO_FULL_JITTER),
        PolicyNode::Linear(..)
        | PolicyNode::Decorrelated(..)
        | PolicyNode::ExponentialBetween(..)
        | PolicyNode::Modified(
            _,
            JitterBetween(..) | AddJitter(_) | MaxTotalDelay(_) | TryFor(_) | ExceptWhen(_),
        ) => Some(NO_SUCH_WORD),
        PolicyNode::Modified(inner, _) => refusal(inner.const_get()),
        PolicyNode::Combined(left, _, right) => match refusal(left.const_get()) {
            None => refusal(right.const_get()),
            found => found,
        },
        _ => None,
    }
}

//! Checks at compile time that a host can express the `static` that an override names.

use crate::{
    NamedPolicy, Policy,
    model::{Modifier, PolicyNode},
};
use std::{marker::PhantomData, ops::Deref};

pub(super) const NO_FULL_JITTER: &str = "a Golem host has no full jitter\n\
    help: use `.with_jitter(100%)` on waits of half the length, which spreads each over the upper \
    half of the same range";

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
        if has_full_jitter(self.0) { Some(NO_FULL_JITTER) } else { None }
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

const fn has_full_jitter(policy: &Policy) -> bool {
    match policy.node() {
        PolicyNode::Modified(_, Modifier::FullJitter) => true,
        PolicyNode::Modified(inner, _) => has_full_jitter(inner.const_get()),
        PolicyNode::Combined(left, _, right) => {
            has_full_jitter(left.const_get()) || has_full_jitter(right.const_get())
        }
        _ => false,
    }
}

//! The host's node lists as our values.
//!
//! A list can point outside itself or in a circle, or share nodes so that a short one stands for a
//! huge tree. Each part is validated as soon as it is built, which ends the last of these at the
//! limits of any other value.

use super::{
    error::{Cause, Error},
    wire::{Index, WirePolicy, WirePredicate, WireRule},
};
use crate::{
    Fault, NamedPolicy, Policy, Predicate, Prop,
    model::{Check, Junction, MAX_DEPTH, MAX_NODES},
};
use std::time::Duration;

/// `transient` is one level for us, and three on the host.
const MAX_LEVELS: u32 = MAX_DEPTH + 2;
/// It is also seven nodes there, and one more joins it to the next.
const MAX_LENGTH: usize = 8 * MAX_NODES as usize;

pub(super) fn rule(rule: &WireRule) -> Result<NamedPolicy, Error> {
    let read = || {
        let read = NamedPolicy::named(&*rule.name, policy(&rule.policy)?)
            .with_priority(rule.priority)
            .applies_when(predicate(&rule.predicate)?);
        read.validate().map(|()| read).map_err(Cause::Invalid)
    };
    read().map_err(|cause| cause.in_rule(&rule.name))
}

pub(super) fn policy(nodes: &[WirePolicy]) -> Result<Policy, Cause> {
    Walk::new("policy", nodes)?.policy(0, 1)
}

fn predicate(nodes: &[WirePredicate]) -> Result<Predicate, Cause> {
    Walk::new("predicate", nodes)?.predicate(0, 1)
}

struct Walk<'a, N> {
    list: &'static str,
    nodes: &'a [N],
    /// For each node, whether it is on the path from the root.
    is_open: Vec<bool>,
}

impl<'a, N> Walk<'a, N> {
    fn new(list: &'static str, nodes: &'a [N]) -> Result<Self, Cause> {
        if nodes.len() > MAX_LENGTH {
            return Err(Cause::Invalid(Fault::TooManyNodes));
        }
        Ok(Self { list, nodes, is_open: vec![false; nodes.len()] })
    }

    fn open(&mut self, index: Index, level: u32) -> Result<&'a N, Cause> {
        let (list, length) = (self.list, self.nodes.len());
        let at = usize::try_from(index).ok().filter(|at| *at < length);
        let at = at.ok_or(Cause::NoSuchNode { list, index, length })?;
        if std::mem::replace(&mut self.is_open[at], true) {
            return Err(Cause::Cycle { list, index });
        }
        if level > MAX_LEVELS {
            return Err(Cause::Invalid(Fault::TooDeep));
        }
        Ok(&self.nodes[at])
    }

    fn close(&mut self, index: Index) {
        self.is_open[index as usize] = false;
    }
}

impl Walk<'_, WirePolicy> {
    fn policy(&mut self, index: Index, level: u32) -> Result<Policy, Cause> {
        let wait = Duration::from_nanos;
        let node = self.open(index, level)?;
        let mut child = |index| self.policy(index, level + 1);
        let policy = match *node {
            WirePolicy::Immediate => Policy::immediate(),
            WirePolicy::Never => Policy::never(),
            WirePolicy::Periodic(each) => Policy::periodic(wait(each)),
            WirePolicy::Exponential(base, factor) => Policy::exponential(wait(base), factor),
            WirePolicy::Fibonacci(first, second) => Policy::fibonacci(wait(first), wait(second)),
            WirePolicy::MaxRetries(inner, retries) => child(inner)?.max_retries(retries),
            WirePolicy::Within(inner, limit) => child(inner)?.within(wait(limit)),
            WirePolicy::Clamp(inner, min, max) => child(inner)?.clamp(wait(min), wait(max)),
            WirePolicy::AddDelay(inner, delay) => child(inner)?.add_delay(wait(delay)),
            WirePolicy::Jitter(inner, fraction) => child(inner)?.with_jitter(fraction),
            WirePolicy::OnlyWhen(inner, ref filter) => child(inner)?.only_when(predicate(filter)?),
            WirePolicy::Combined(left, how, right) => child(left)?.combine(how, child(right)?),
        };
        self.close(index);
        policy.validate().map(|()| policy).map_err(Cause::Invalid)
    }
}

impl Walk<'_, WirePredicate> {
    fn predicate(&mut self, index: Index, level: u32) -> Result<Predicate, Cause> {
        let test = |name: &str, check| Prop::new(name).check(check);
        let predicate = match self.open(index, level)? {
            WirePredicate::Constant(true) => Predicate::always(),
            WirePredicate::Constant(false) => Predicate::never(),
            WirePredicate::Exists(name) => test(name, Check::Exists),
            WirePredicate::Compare(name, comparison, value) => {
                test(name, Check::Compare(*comparison, value.clone()))
            }
            WirePredicate::OneOf(name, values) => test(name, Check::OneOf(values.clone().into())),
            WirePredicate::Text(name, pattern, text) => {
                test(name, Check::Text(*pattern, text.clone().into()))
            }
            WirePredicate::Not(inner) => !self.predicate(*inner, level + 1)?,
            &WirePredicate::Join(left, junction, right) => {
                self.joined(left, junction, right, level)?
            }
        };
        self.close(index);
        valid(predicate)
    }

    /// A chain of one junction is one level however long it is, so it is read without recursion.
    fn joined(
        &mut self,
        left: Index,
        junction: Junction,
        right: Index,
        level: u32,
    ) -> Result<Predicate, Cause> {
        enum Visit {
            Read(Index),
            Close(Index),
        }
        let mut joined: Option<Predicate> = None;
        let mut steps = vec![Visit::Read(right), Visit::Read(left)];
        while let Some(step) = steps.pop() {
            let index = match step {
                Visit::Read(index) => index,
                Visit::Close(index) => {
                    self.close(index);
                    continue;
                }
            };
            match *self.open(index, level)? {
                WirePredicate::Join(left, same, right) if same == junction => {
                    steps.extend([Visit::Close(index), Visit::Read(right), Visit::Read(left)]);
                }
                _ => {
                    self.close(index);
                    let operand = self.predicate(index, level + 1)?;
                    joined = Some(match joined {
                        Some(before) => valid(before.join(junction, operand))?,
                        None => operand,
                    });
                }
            }
        }
        Ok(joined.expect("a join without a cycle ends in operands"))
    }
}

fn valid(predicate: Predicate) -> Result<Predicate, Cause> {
    predicate.validate().map(|()| predicate).map_err(Cause::Invalid)
}

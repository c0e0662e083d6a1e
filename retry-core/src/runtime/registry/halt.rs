//! When a halt holds.

use super::current::with_registry;
use crate::{
    Prop, Properties,
    model::{Builtin, Halt, PredicateNode},
    step::{Lookup, Truth},
};
use std::time::SystemTime;

impl Halt {
    /// Whether its time is up.
    pub fn has_lapsed(&self) -> bool {
        self.until.is_some_and(|until| until <= SystemTime::now())
    }

    /// A mismatch is never "no match", so it halts.
    pub(super) fn stops(&self, subject: &dyn Lookup) -> bool {
        matches!(self.when.truth(subject), Truth::Known(true) | Truth::Mismatch(_))
            && !self.has_lapsed()
    }
}

/// Whether a halt of the current registry stops retries of this failure.
pub(crate) fn is_halted(subject: &dyn Lookup) -> bool {
    with_registry(|registry| registry.0.snapshot.load().halts.iter().any(|it| it.stops(subject)))
}

/// A copy of the properties that halts can test, for a paused call to ask again when the failure
/// itself is gone.
pub(crate) fn tested_properties(subject: &dyn Lookup) -> Properties {
    let mut props: Vec<Prop> = Builtin::ALL.iter().map(|&builtin| builtin.into()).collect();
    for halt in &with_registry(|registry| registry.0.snapshot.load()).halts {
        halt.when.visit_tests(false, &mut |node, _| {
            if let PredicateNode::Test(test) = node {
                props.push(test.prop.clone());
            }
        });
    }
    props.into_iter().filter_map(|prop| subject.get(&prop).map(|value| (prop, value))).collect()
}

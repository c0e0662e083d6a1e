//! When a halt holds.

use crate::{
    Properties,
    model::Halt,
    step::{Lookup, Truth},
};
use std::{sync::OnceLock, time::SystemTime};

/// Set when a store is first read, so that a program which reads none links no code for halts.
static BRAKE: OnceLock<fn(&dyn Lookup) -> Option<Properties>> = OnceLock::new();

/// If a halt of the current registry stops retries of this failure, a copy of the properties that
/// halts can test. A paused call asks again with that, when the failure itself is gone.
#[inline]
pub(crate) fn halted(subject: &dyn Lookup) -> Option<Properties> {
    BRAKE.get()?(subject)
}

#[cfg(feature = "manifest")]
pub(super) fn connect_brake() {
    use crate::{
        Prop,
        model::{Builtin, PredicateNode},
    };
    let _ = BRAKE.set(|subject| {
        let snapshot = super::current::with_registry(|registry| registry.0.snapshot.load());
        snapshot.halts.iter().find(|halt| halt.stops(subject))?;
        let mut props: Vec<Prop> = Builtin::ALL.iter().map(|&builtin| builtin.into()).collect();
        for halt in &snapshot.halts {
            halt.when.visit_tests(false, &mut |node, _| {
                if let PredicateNode::Test(test) = node {
                    props.push(test.prop.clone());
                }
            });
        }
        Some(props.into_iter().filter_map(|prop| subject.get(&prop).map(|it| (prop, it))).collect())
    });
}

impl Halt {
    /// Whether its time is up.
    pub fn has_lapsed(&self) -> bool {
        self.until.is_some_and(|until| until <= SystemTime::now())
    }

    /// A mismatch is never "no match", so it halts.
    #[cfg_attr(not(feature = "manifest"), expect(dead_code, reason = "only a store has halts"))]
    pub(super) fn stops(&self, subject: &dyn Lookup) -> bool {
        matches!(self.when.truth(subject), Truth::Known(true) | Truth::Mismatch(_))
            && !self.has_lapsed()
    }
}

//! How policies and predicates ask a failure for its properties.

use super::Classify;
use crate::{
    Mismatch, Predicate, Prop, Properties, Sequence, Value,
    model::nanos,
    step::{Lookup, Truth},
};
use core::time::Duration;

impl<C: Classify + ?Sized> Lookup for &C {
    fn get(&self, prop: &Prop) -> Option<Value<'_>> {
        self.property(prop.name())
    }
}

#[diagnostic::do_not_recommend]
impl Classify for Properties {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        self.get(name).map(Value::borrowed)
    }
}

impl Predicate {
    /// Evaluates the predicate. `None` is *unknown*: the answer depends on a missing property.
    ///
    /// # Errors
    ///
    /// A [`Mismatch`], when a property and the value that it is compared with differ in type.
    ///
    /// ```
    /// use semantic_retry::{Prop, Properties};
    ///
    /// let server_error = Prop::STATUS_CODE.gte(500);
    /// assert_eq!(server_error.evaluate(&Properties::new().with("status-code", 503)), Ok(Some(true)));
    /// assert_eq!(server_error.evaluate(&Properties::new()), Ok(None));
    /// ```
    pub fn evaluate<C: Classify + ?Sized>(&self, failure: &C) -> Result<Option<bool>, Mismatch> {
        if self.validate().is_err() {
            return Ok(None);
        }
        match self.truth(&failure) {
            Truth::Known(answer) => Ok(Some(answer)),
            Truth::Unknown(_) => Ok(None),
            Truth::Mismatch(prop) => Err(Mismatch { property: prop.clone(), rule: None }),
        }
    }
}

impl Sequence {
    /// The wait after `failure`, or `None` to give up, which is final.
    ///
    /// `elapsed` runs from the start of the first attempt. `random` gives numbers in `[0, 1)`, and
    /// is called only for jitter. Only the failure's properties are read: hints and permanence
    /// are a `Schedule`'s business.
    pub fn next_delay<C: Classify + ?Sized>(
        &mut self,
        elapsed: Duration,
        failure: &C,
        mut random: impl FnMut() -> f64,
    ) -> Option<Duration> {
        self.step(nanos(elapsed), Some(&failure), &mut random).map(Duration::from_nanos)
    }
}

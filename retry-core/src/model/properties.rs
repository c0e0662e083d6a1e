//! An owned bag of properties.

use crate::{Prop, Value};
use alloc::vec::Vec;
use core::fmt;

/// An owned set of properties, for describing a failure without a type of its own.
///
/// `Debug` prints the names only, since a value could be a secret.
///
/// ```
/// use semantic_retry::{Predicate, Prop, Properties};
///
/// let failure = Properties::new().with(Prop::STATUS_CODE, 503).with("tenant", "acme");
/// assert_eq!(Predicate::transient().evaluate(&failure), Ok(Some(true)));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Properties {
    /// Sorted by name.
    entries: Vec<(Prop, Value<'static>)>,
}

impl Properties {
    /// An empty set.
    pub const fn new() -> Self {
        Self { entries: Vec::new() }
    }

    /// Adds or replaces a property.
    #[must_use]
    pub fn with<'v>(mut self, name: impl Into<Prop>, value: impl Into<Value<'v>>) -> Self {
        self.set(name, value);
        self
    }

    /// Adds or replaces a property in place.
    pub fn set<'v>(&mut self, name: impl Into<Prop>, value: impl Into<Value<'v>>) {
        let entry = (name.into(), value.into().into_owned());
        match self.position(entry.0.name()) {
            Ok(at) => self.entries[at] = entry,
            Err(at) => self.entries.insert(at, entry),
        }
    }

    /// The value of a property.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Value<'static>> {
        self.position(name).ok().map(|at| &self.entries[at].1)
    }

    /// The names and values, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value<'static>)> {
        self.entries.iter().map(|(prop, value)| (prop.name(), value))
    }

    #[inline]
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.entries.binary_search_by(|(prop, _)| prop.name().cmp(name))
    }
}

/// Of two entries with one name, the later wins.
impl<'v, N: Into<Prop>, V: Into<Value<'v>>> FromIterator<(N, V)> for Properties {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let owned = |(name, value): (N, V)| (name.into(), value.into().into_owned());
        let mut entries: Vec<(Prop, _)> = pairs.into_iter().map(owned).collect();
        entries.reverse();
        entries.sort_by(|a, b| a.0.name().cmp(b.0.name()));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self { entries }
    }
}

impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Properties ")?;
        f.debug_set().entries(self.iter().map(|(name, _)| name)).finish()
    }
}

//! Classifying a type-erased error by the known types in its source chain.

use super::{Classify, NotReady, TimedOut, foreign, markers::PermanentLink, std_types::IoKind};
use crate::Value;
use std::{error::Error, io, iter, time::Duration};

/// An error and its sources. For each question, the outermost known type that has an answer wins.
///
/// The methods mirror [`Classify`], but borrow from the error and not from this wrapper.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain<'a>(pub &'a (dyn Error + 'static));

/// Ends the walk of an error that is, by mistake, its own source.
const MAX_LINKS: usize = 256;

impl<'a> Chain<'a> {
    fn links(self) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
        iter::successors(Some(self.0), |error| next_link(*error)).take(MAX_LINKS)
    }

    fn known(self) -> impl Iterator<Item = &'a dyn Classify> {
        self.links().filter_map(known_type)
    }

    /// See [`Classify::property`].
    pub fn property(self, name: &str) -> Option<Value<'a>> {
        self.known().find_map(|error| error.property(name))
    }

    /// See [`Classify::retry_hint`].
    pub fn retry_hint(self) -> Option<Duration> {
        self.known().find_map(Classify::retry_hint)
    }

    /// See [`Classify::is_permanent`].
    pub fn is_permanent(self) -> bool {
        self.known().any(Classify::is_permanent)
    }

    /// See [`Classify::had_no_effect`]. Only the outermost known type can speak for the whole
    /// attempt: a refused connection below it may have followed a redirect.
    pub fn had_no_effect(self) -> bool {
        self.known().next().is_some_and(Classify::had_no_effect)
    }
}

fn next_link<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    // These two are transparent: their `source` skips the error that they wrap.
    if let Some(error) = error.downcast_ref::<io::Error>() {
        error.get_ref().map(|inner| inner as _)
    } else if let Some(error) = error.downcast_ref::<PermanentLink>() {
        Some(&*error.0)
    } else {
        foreign::hidden_source(error).or_else(|| error.source())
    }
}

/// One link, on its own: what it wraps comes later in the walk.
fn known_type<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a dyn Classify> {
    if let Some(error) = error.downcast_ref::<io::Error>() {
        return IoKind::of(error).map(|kind| kind as _);
    }
    cast::<PermanentLink>(error)
        .or_else(|| cast::<TimedOut>(error))
        .or_else(|| cast::<NotReady>(error))
        .or_else(|| foreign::known_type(error))
}

/// `error` as a link that speaks for itself, if it is a `T`.
pub(super) fn cast<'a, T: Error + Classify + 'static>(
    error: &'a (dyn Error + 'static),
) -> Option<&'a dyn Classify> {
    error.downcast_ref::<T>().map(|error| error as _)
}

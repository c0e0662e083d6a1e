//! Classifying a type-erased error by the known types in its source chain.

use super::{Classify, error_type, foreign, markers::PermanentLink, registry};
use crate::Value;
use alloc::{boxed::Box, sync::Arc};
use core::{error::Error, iter, time::Duration};

/// One error in a source chain.
pub(super) type Link<'a> = &'a (dyn Error + 'static);

/// An error and its sources. For each question, the outermost known type that has an answer wins.
///
/// The walk ends at a registered type. Its `Classify` decides what its sources add, so it gives the
/// same answers here as it does unwrapped.
///
/// The methods mirror [`Classify`], but borrow from the error and not from this wrapper.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain<'a>(pub Link<'a>);

/// Ends the walk of an error that is, by mistake, its own source.
const MAX_LINKS: usize = 256;

impl<'a> Chain<'a> {
    pub fn links(self) -> impl Iterator<Item = Link<'a>> {
        iter::successors(Some(self.0), |link| next_link(*link)).take(MAX_LINKS)
    }

    fn known(self) -> impl Iterator<Item = &'a dyn Classify> {
        self.links().filter_map(known_type)
    }

    /// The last error of the chain.
    #[cfg(feature = "http")]
    pub fn root_cause(self) -> Link<'a> {
        self.links().last().unwrap_or(self.0)
    }

    /// See [`Classify::property`].
    pub fn property(self, name: &str) -> Option<Value<'a>> {
        self.stated_property(name)
            .or_else(|| error_type(name, self.links().find_map(default_error_type)?))
    }

    /// A property without the default for `error-type`, for a caller that has a better default.
    pub fn stated_property(self, name: &str) -> Option<Value<'a>> {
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

fn next_link(link: Link<'_>) -> Option<Link<'_>> {
    if registry::registered(link).is_some() {
        return None;
    }
    // The `source` of these wrappers skips the error that they wrap.
    #[cfg(feature = "std")]
    if let Some(error) = downcast::<std::io::Error>(link) {
        return error.get_ref().map(|inner| inner as _);
    }
    if let Some(shared) = link.downcast_ref::<Arc<dyn Error + Send + Sync>>() {
        Some(&**shared)
    } else if let Some(shared) = link.downcast_ref::<Arc<dyn Error>>() {
        Some(&**shared)
    } else {
        foreign::hidden_source(link).or_else(|| link.source())
    }
}

/// What one link says, if its type is known.
fn known_type(link: Link<'_>) -> Option<&dyn Classify> {
    #[cfg(feature = "std")]
    if let Some(error) = downcast::<std::io::Error>(link) {
        return super::io_error::IoKind::of(error).map(|kind| kind as _);
    }
    registry::registered(link)
        .or_else(|| cast::<PermanentLink>(link))
        .or_else(|| cast::<super::TimedOut>(link))
        .or_else(|| cast::<super::NotReady>(link))
        .or_else(|| foreign::known_type(link))
}

/// These two types always have an `error-type`, even if no error inside them states one.
fn default_error_type(link: Link<'_>) -> Option<&'static str> {
    #[cfg(feature = "std")]
    if downcast::<std::io::Error>(link).is_some() {
        return Some("other");
    }
    link.is::<PermanentLink>().then_some("permanent")
}

/// `link` as a `T`, also behind a pointer. A pointer's `source` is that of the `T`, so the walk
/// would never come to the `T` itself.
pub(super) fn downcast<T: Error + 'static>(link: Link<'_>) -> Option<&T> {
    link.downcast_ref()
        .or_else(|| link.downcast_ref::<Box<T>>().map(Box::as_ref))
        .or_else(|| link.downcast_ref::<Arc<T>>().map(Arc::as_ref))
        .or_else(|| link.downcast_ref::<&T>().copied())
}

/// The `Classify` of `link`, if it is a `T`.
pub(super) fn cast<T: Error + Classify + 'static>(link: Link<'_>) -> Option<&dyn Classify> {
    downcast::<T>(link).map(|error| error as _)
}

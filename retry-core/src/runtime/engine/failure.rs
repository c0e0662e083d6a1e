//! A failure with its type erased, and with what the options say of it.

use crate::{
    Classify, Predicate, Properties, Value,
    classify::{error_type, forward_classify},
};
use std::{error::Error, fmt, time::Duration};

/// What an error says of itself.
#[derive(Clone, Copy)]
pub enum View<'a> {
    /// It implements `Classify`.
    Classified(&'a dyn Classify),
    /// It does not, but one of its sources may.
    Sources(&'a (dyn Error + 'static)),
}

impl View<'_> {
    /// An error that says nothing.
    pub const OPAQUE: Self = Self::Classified(&());

    fn classify(&self) -> &dyn Classify {
        match self {
            Self::Classified(error) => *error,
            Self::Sources(error) => error,
        }
    }
}

forward_classify! {
    [] View<'_> => |view| view.classify();
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").finish_non_exhaustive()
    }
}

/// One failed attempt.
#[derive(Debug)]
pub struct Failure<'a> {
    view: View<'a>,
    /// From `when`, `any_error` or a timeout: true is transient, false permanent.
    pub(crate) transient: Option<bool>,
    /// From `with_properties`.
    pub(crate) properties: Properties,
    /// From `hint_from`.
    pub(crate) hint: Option<Duration>,
    /// An `Ok` that `until` found not ready, or an attempt that is only slow. It is no error, so
    /// filters let it pass.
    pub(super) is_poll: bool,
    /// The attempt was cancelled.
    pub(super) timed_out: bool,
}

impl<'a> Failure<'a> {
    /// A failure that is what its error says.
    #[inline]
    pub fn new(view: View<'a>) -> Self {
        Self {
            view,
            transient: None,
            properties: Properties::new(),
            hint: None,
            is_poll: false,
            timed_out: false,
        }
    }

    pub(super) fn not_ready() -> Self {
        Self { transient: Some(true), is_poll: true, ..Self::new(View::OPAQUE) }
    }

    pub(crate) fn is_transient(&self) -> bool {
        !self.is_permanent() && Predicate::transient().evaluate(self) == Ok(Some(true))
    }
}

#[diagnostic::do_not_recommend]
impl Classify for Failure<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        let said =
            self.transient.map(|transient| if transient { "transient" } else { "permanent" });
        said.and_then(|kind| error_type(name, kind))
            .or_else(|| self.properties.property(name))
            .or_else(|| self.view.property(name))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.hint.or_else(|| self.view.retry_hint())
    }

    fn is_permanent(&self) -> bool {
        self.transient == Some(false) || self.view.is_permanent()
    }

    fn had_no_effect(&self) -> bool {
        self.view.had_no_effect()
    }
}

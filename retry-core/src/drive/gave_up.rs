//! [`GaveUp`], the error of a call that has `report`.

use crate::{
    Classify, Reason,
    classify::{forward_classify, known_error},
    engine::View,
};
use alloc::boxed::Box;
use core::{error::Error, fmt, time::Duration};

/// The error of a call that has `report`: its last failure, and how it came to give up.
///
/// If the `deadline` cancelled an attempt, the failure is that of the attempt before, where there
/// was one that did not time out; so under a deadline a failure lives on through the next attempt. This is an [`Error`] for any failure that can be printed, `anyhow::Error` included, and
/// says to an enclosing call what the failure would. Inside `anyhow`, find the failure with `chain()`.
///
/// ```
/// use semantic_retry::{Reason, rerun};
///
/// let outcome = rerun!(policy = "immediate().max_retries(2)", report, "tea".parse::<u8>());
/// let gave_up = outcome.unwrap_err();
/// assert_eq!((gave_up.attempts(), gave_up.reason()), (3, &Reason::Exhausted));
/// assert_eq!(gave_up.error().to_string(), "invalid digit found in string");
/// ```
#[derive(Clone)]
pub struct GaveUp<E> {
    error: E,
    /// In a box, to keep a `Result` of this small.
    summary: Box<Summary>,
    /// Generic code cannot ask whether `E` is an `Error`, so the code that knew has left this.
    view: fn(&E) -> View<'_>,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub(super) attempts: u32,
    pub(super) elapsed: Duration,
    pub(super) reason: Reason,
}

impl<E> GaveUp<E> {
    /// The last failure.
    pub fn error(&self) -> &E {
        &self.error
    }

    /// Takes the last failure out.
    pub fn into_error(self) -> E {
        self.error
    }

    /// The attempts that were made, hedges included.
    pub fn attempts(&self) -> u32 {
        self.summary.attempts
    }

    /// The time from the start of the first attempt to the end of the call.
    pub fn elapsed(&self) -> Duration {
        self.summary.elapsed
    }

    /// Why there was no further attempt.
    pub fn reason(&self) -> &Reason {
        &self.summary.reason
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_view(self, view: fn(&E) -> View<'_>) -> Self {
        Self { view, ..self }
    }
}

impl<E: fmt::Debug> fmt::Debug for GaveUp<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { attempts, elapsed, reason } = &*self.summary;
        f.debug_struct("GaveUp")
            .field("error", &self.error)
            .field("attempts", attempts)
            .field("elapsed", elapsed)
            .field("reason", reason)
            .finish()
    }
}

impl<E: PartialEq> PartialEq for GaveUp<E> {
    fn eq(&self, other: &Self) -> bool {
        (&self.error, &self.summary) == (&other.error, &other.summary)
    }
}

impl<E: Eq> Eq for GaveUp<E> {}

impl<E: fmt::Display> fmt::Display for GaveUp<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { attempts, elapsed, reason } = &*self.summary;
        let plural = if *attempts == 1 { "" } else { "s" };
        let digits = usize::from(!elapsed.is_zero());
        write!(f, "gave up after {attempts} attempt{plural} in {elapsed:.digits$?} ({reason}): ")?;
        self.error.fmt(f)
    }
}

impl<E: fmt::Debug + fmt::Display + 'static> Error for GaveUp<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match (self.view)(&self.error) {
            View::Sources(error) => Some(error),
            View::Classified(_) => known_error(&self.error),
        }
    }
}

forward_classify! {
    [E: Classify] GaveUp<E> => |gave_up| gave_up.error;
}

/// Whether a call's error comes in a [`GaveUp`]: [`Unreported`] or [`Reported`].
pub trait Report {
    /// The error of a call whose attempts fail with `E`.
    type Error<E>;

    #[doc(hidden)]
    const IS_REPORTED: bool;

    #[doc(hidden)]
    fn error<E>(error: E, view: fn(&E) -> View<'_>, summary: Summary) -> Self::Error<E>;
}

/// The call's error is that of its last attempt.
#[derive(Clone, Copy, Debug)]
pub struct Unreported;

/// See [`Schedule::report`](crate::Schedule::report).
#[derive(Clone, Copy, Debug)]
pub struct Reported;

impl Report for Unreported {
    type Error<E> = E;
    const IS_REPORTED: bool = false;

    fn error<E>(error: E, _: fn(&E) -> View<'_>, _: Summary) -> E {
        error
    }
}

impl Report for Reported {
    type Error<E> = GaveUp<E>;
    const IS_REPORTED: bool = true;

    fn error<E>(error: E, view: fn(&E) -> View<'_>, summary: Summary) -> GaveUp<E> {
        GaveUp { error, summary: Box::new(summary), view }
    }
}

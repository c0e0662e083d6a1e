//! What an adapter is made of.

mod budgets;
mod destinations;
mod retrier;

pub use retrier::Retrier;

use crate::{Classify, Operation, time::Moment};
use std::{task::Context, time::Duration};

/// One call through an adapter, as a [`Retrier`] needs to know it.
///
/// For a first attempt that succeeds, the retrier asks for little more than
/// [`failure`](Self::failure).
pub trait Request {
    /// What an attempt ends in, such as `Result<Response, Error>`. The one that ends the call goes
    /// back to the caller unchanged, be it a 200, a 404, or the 503 on which the rules gave up.
    type Outcome;

    /// What has a budget and a hedge of its own: a host with an optional port, or a URL's authority.
    ///
    /// A user and a password are dropped. Any other text may be a secret, so it counts as `""`.
    fn destination(&self) -> &str;

    /// The verb, the URI, and whether the call is safe to repeat.
    ///
    /// Call [`idempotent`](Operation::idempotent) only if sending twice has the effect of sending
    /// once, and [`body_not_replayable`](Operation::body_not_replayable) once the request cannot be
    /// made again.
    ///
    /// It is asked after each failure, and before each hedge. After a success it is asked only if
    /// an enclosing layer needs the call's name.
    fn operation(&self) -> Operation<'_>;

    /// What went wrong, or `None` for a success.
    ///
    /// An `error-type` of `transient`, or a `status-code` of 408, 429, 502, 503 or 504, is retried
    /// by default. Any other failure needs a rule that asks for it.
    ///
    /// With the feature `reqwest` or `tower`, `StatusError::of` reads an `http` response's status
    /// and every form of `Retry-After`.
    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify>;

    /// The time that all attempts and waits have together. No wait starts that would end after it.
    /// Ending an attempt in time is the adapter's job: see [`Attempt::time_left`].
    fn deadline(&self) -> Option<Duration> {
        None
    }

    /// Whether the call only reads, so that it is safe to run twice at once. Only such a call is
    /// [hedged](Retrier::hedged).
    fn is_read(&self) -> bool {
        false
    }

    /// Makes a failed outcome let go of its connection, as by reading a short body into memory.
    ///
    /// An adaptive budget can skip every retry that is left, so the last outcome is kept through
    /// each wait. This is called whenever such a wait is polled, and may register `cx` for a wake-up.
    fn poll_release(&self, outcome: &mut Self::Outcome, cx: &mut Context<'_>) {
        let _ = (outcome, cx);
    }
}

/// The attempt that a [`Retrier`] asks an adapter to make.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    number: u32,
    deadline: Moment,
}

impl Attempt {
    /// Its number within the call, from 1. Hedges count.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The time until the request's [deadline](Request::deadline), if it has one.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.time_left()
    }
}

//! Whether a call's attempts can be cancelled, as a type.

use crate::{TimedOut, engine::Expiry};

/// Makes the result of an attempt that runs out of time, if attempts can.
pub type Expired<T, E> = Option<fn() -> Result<T, E>>;

/// No attempt is ever cancelled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Untimed;

/// There is a `timeout` or a `deadline`, so the schedule is async and needs `E: From<TimedOut>`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timed;

/// Whether attempts that fail with `E` can be cancelled: [`Untimed`] or [`Timed`].
pub trait Timing<T, E>: Copy {
    /// Room for one attempt's timer, or for none.
    #[doc(hidden)]
    type Expiry: Default + AsMut<[Expiry]> + Send + Sync;

    #[doc(hidden)]
    fn expired(self) -> Option<Result<T, E>>;
}

impl<T, E> Timing<T, E> for Untimed {
    type Expiry = [Expiry; 0];

    fn expired(self) -> Option<Result<T, E>> {
        None
    }
}

impl<T, E: From<TimedOut>> Timing<T, E> for Timed {
    type Expiry = [Expiry; 1];

    fn expired(self) -> Option<Result<T, E>> {
        Some(Err(TimedOut.into()))
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> Timing<T, E> for Expired<T, E> {
    type Expiry = [Expiry; 1];

    fn expired(self) -> Option<Result<T, E>> {
        self.map(|expired| expired())
    }
}

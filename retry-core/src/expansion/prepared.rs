//! What `before_retry` gives: nothing, or a `Result`.

use core::marker::PhantomData;

/// The value of `before_retry`, in a call whose attempts fail with `E`.
#[derive(Debug)]
pub struct Prepared<V, E>(pub V, pub PhantomData<fn() -> E>);

impl<V, E> Prepared<Result<V, E>, E> {
    /// Method lookup tries this first, which is what gives a bare `Ok(())` its type of error.
    ///
    /// # Errors
    ///
    /// The step's.
    #[inline]
    pub fn finish(self) -> Result<(), E> {
        self.0.map(drop)
    }
}

/// `finish` for every other value.
pub trait FinishPrepared<V, E> {
    /// Converts the step's error.
    ///
    /// # Errors
    ///
    /// The step's.
    fn finish(self) -> Result<(), E>
    where
        V: CanPrepare<E>;
}

impl<V, E> FinishPrepared<V, E> for Prepared<V, E> {
    #[inline]
    fn finish(self) -> Result<(), E>
    where
        V: CanPrepare<E>,
    {
        self.0.into_result()
    }
}

#[diagnostic::on_unimplemented(
    message = "`before_retry` must give `()`, or a `Result` whose error converts into `{E}`",
    label = "this gives `{Self}`",
    note = "if it is a future, add `.await`"
)]
pub trait CanPrepare<E> {
    fn into_result(self) -> Result<(), E>;
}

#[diagnostic::do_not_recommend]
impl<E> CanPrepare<E> for () {
    fn into_result(self) -> Result<(), E> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<V, Other, E: From<Other>> CanPrepare<E> for Result<V, Other> {
    fn into_result(self) -> Result<(), E> {
        self.map(drop).map_err(E::from)
    }
}

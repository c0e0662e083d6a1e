//! What the `report` key needs at compile time.

use crate::{GaveUp, engine::View};
use core::{error::Error, marker::PhantomData, ops::Deref};

/// The return type of a function that has `report`.
#[diagnostic::on_unimplemented(
    message = "with `report` the function must return `Result<_, GaveUp<E>>`, and this is `{Self}`",
    label = "put the error type in `semantic_retry::GaveUp<…>`",
    note = "the body still fails with `E`"
)]
pub trait IsReport {
    /// What its body gives.
    type Attempt;
    /// What the loop gives.
    type Given;

    /// Gives the result back. Passing it through here keeps a wrong type to one error.
    fn declared(given: Self::Given) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T, E> IsReport for Result<T, GaveUp<E>> {
    type Attempt = Result<T, E>;
    type Given = Self;

    #[inline]
    fn declared(given: Self) -> Self {
        given
    }
}

/// Where the search starts for a way to see a reported error as a `dyn Error`. It works as the one
/// in `dispatch.rs` does.
#[inline]
pub fn source_of<E>(_: &GaveUp<E>) -> IfError<E> {
    IfError(IfReport(Neither(PhantomData)))
}

#[derive(Debug)]
pub struct IfError<E>(IfReport<E>);
#[derive(Debug)]
pub struct IfReport<E>(Neither<E>);
#[derive(Debug)]
pub struct Neither<E>(PhantomData<fn(E)>);

impl<E: Error + 'static> IfError<E> {
    pub fn view(&self) -> fn(&E) -> View<'_> {
        |error| View::Sources(error)
    }
}

impl<E: AsRef<dyn Error + Send + Sync>> IfReport<E> {
    pub fn view(&self) -> fn(&E) -> View<'_> {
        |report| View::Sources(report.as_ref())
    }
}

impl<E> Neither<E> {
    pub fn view(&self) -> fn(&E) -> View<'_> {
        |_| View::OPAQUE
    }
}

impl<E> Deref for IfError<E> {
    type Target = IfReport<E>;

    fn deref(&self) -> &IfReport<E> {
        &self.0
    }
}

impl<E> Deref for IfReport<E> {
    type Target = Neither<E>;

    fn deref(&self) -> &Neither<E> {
        &self.0
    }
}

//! How a schedule learns what its errors are.
//!
//! After `when`, the error type need not have `Classify`, but if it has, that must be asked: it may
//! say "permanent". Generic code cannot test for a trait, and method lookup can. So a schedule has
//! `retry` only where its classifier [`Fits`], and otherwise derefs to a `Fallback` that asks for
//! less. The attribute picks in the same order.

use crate::{Classify, engine::View};
use core::{error::Error, marker::PhantomData};

/// Errors describe themselves, through [`Classify`].
#[derive(Clone, Copy, Debug)]
pub struct ByClassify;

/// An option describes the errors, so they may be of any type. One that is registered, as a derived
/// type is, still describes itself too.
#[derive(Clone, Copy, Debug)]
pub struct ByOption;

/// A closure describes errors of type `E`, and so does their [`Classify`] if they have one.
#[derive(Debug)]
pub struct ByClosure<E>(PhantomData<fn(E)>);

impl<E> Clone for ByClosure<E> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

/// For a report such as `eyre::Report`: the error that it holds.
#[derive(Clone, Debug)]
pub struct ByReport<C>(PhantomData<C>);

/// For an `Error` without [`Classify`]: its sources.
#[derive(Clone, Debug)]
pub struct BySources<C>(PhantomData<C>);

/// A classifier that can be used.
#[diagnostic::on_unimplemented(
    message = "the type of this schedule's errors is not known early enough",
    note = "write it on the closure of `when` or `with_properties`: `|error: &MyError| …`"
)]
pub trait Fits {}

impl Fits for ByClassify {}
impl Fits for ByOption {}
#[diagnostic::do_not_recommend]
impl<E: Classify> Fits for ByClosure<E> {}
impl<E: AsRef<dyn Error + Send + Sync>> Fits for ByReport<ByClosure<E>> {}
impl<E: Error> Fits for BySources<ByClosure<E>> {}

/// A way to learn what an `E` is.
pub trait Classifier<E> {
    #[doc(hidden)]
    fn view(error: &E) -> View<'_>;
}

impl<E: Classify> Classifier<E> for ByClassify {
    #[inline]
    fn view(error: &E) -> View<'_> {
        View::Classified(error)
    }
}

impl<E: Classify> Classifier<E> for ByClosure<E> {
    #[inline]
    fn view(error: &E) -> View<'_> {
        View::Classified(error)
    }
}

impl<E: AsRef<dyn Error + Send + Sync>, C> Classifier<E> for ByReport<C> {
    fn view(report: &E) -> View<'_> {
        View::Sources(report.as_ref())
    }
}

impl<E: Error + 'static, C> Classifier<E> for BySources<C> {
    fn view(error: &E) -> View<'_> {
        View::Sources(error)
    }
}

impl<E: 'static> Classifier<E> for ByOption {
    #[inline]
    fn view(error: &E) -> View<'_> {
        crate::classify::built_in(error).map_or(View::OPAQUE, View::Classified)
    }
}

//! How a type with `Classify` is recognised once only a `dyn Error` or a `dyn Any` is left of it.

use super::{
    Classify,
    chain::{Link, cast},
};
use alloc::{boxed::Box, rc::Rc, sync::Arc};
use core::{any::Any, error::Error, marker::PhantomData, ops::Deref};

pub use inventory::submit;

/// Lets a type's [`Classify`] be found inside `anyhow::Error`, `Box<dyn Error>`, `Arc`, `io::Error`
/// and any source chain, and by a schedule's `any_error`.
///
/// `#[derive(Classify)]` does this for a type that has no type or const parameters. Use this macro
/// for an impl that is written by hand, and for each instance of a generic type. It takes effect
/// before `main`, wherever in the program it stands. Registering a type twice does no harm.
///
/// ```
/// use semantic_retry::{Classify, register_classify};
/// use std::{error::Error, fmt};
///
/// #[derive(Debug)]
/// struct Declined;
/// # impl fmt::Display for Declined {
/// #     fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { f.write_str("declined") }
/// # }
/// impl Error for Declined {}
///
/// impl Classify for Declined {
///     fn is_permanent(&self) -> bool {
///         true
///     }
/// }
/// register_classify!(Declined);
///
/// assert!(Box::<dyn Error>::from(Declined).is_permanent());
/// ```
#[macro_export]
macro_rules! register_classify {
    ($($error:ty),+ $(,)?) => {$(
        $crate::expansion::registration::submit! {
            $crate::expansion::registration::Registration::new::<$error>(
                |link| $crate::expansion::registration::IfError::<$error>::NEW.find(link),
                |value| $crate::expansion::registration::IfError::<$error>::NEW.as_error(value),
            )
        }
    )+};
}

/// The downcasts to one type.
#[derive(Debug)]
pub struct Registration {
    pub(super) in_value: FindInValue,
    pub(super) in_link: FindInLink,
    pub(super) as_error: AsError,
}

pub(super) type FindInValue = fn(&dyn Any) -> Option<&dyn Classify>;
pub(super) type AsError = fn(&dyn Any) -> Option<Link<'_>>;
type FindInLink = for<'a> fn(Link<'a>) -> Option<&'a dyn Classify>;

impl Registration {
    /// For `T`, which `in_link` recognises in a source chain.
    pub const fn new<T: Classify + 'static>(in_link: FindInLink, as_error: AsError) -> Self {
        Self { in_value: in_value::<T>, in_link, as_error }
    }

    /// For an error whose `Classify` also answers for its sources.
    #[cfg(any(feature = "http", feature = "sqlx"))]
    pub(super) const fn error<T: Classify + Error + 'static>() -> Self {
        Self::new::<T>(cast::<T>, as_error::<T>)
    }
}

pub(super) fn in_value<T: Classify + 'static>(value: &dyn Any) -> Option<&dyn Classify> {
    let found: &T = value
        .downcast_ref()
        .or_else(|| value.downcast_ref::<Box<T>>().map(Box::as_ref))
        .or_else(|| value.downcast_ref::<Arc<T>>().map(Arc::as_ref))
        .or_else(|| value.downcast_ref::<Rc<T>>().map(Rc::as_ref))
        .or_else(|| value.downcast_ref::<&T>().copied())?;
    Some(found)
}

pub(super) fn as_error<T: Error + 'static>(value: &dyn Any) -> Option<Link<'_>> {
    Some(value.downcast_ref::<T>()?)
}

/// Lets the macro take types with and without `Error`. This type has `find` only if `T` is an
/// `Error`. Otherwise method lookup follows `Deref` to the `find` of [`NotAnError`].
#[derive(Debug)]
pub struct IfError<T>(PhantomData<T>);

/// A type without `Error` is never in a source chain.
#[derive(Debug)]
pub struct NotAnError;

impl<T> IfError<T> {
    /// Where method lookup starts.
    pub const NEW: Self = Self(PhantomData);
}

impl<T: Classify + Error + 'static> IfError<T> {
    /// The `Classify` of `link`, if it is a `T`.
    pub fn find<'a>(&self, link: Link<'a>) -> Option<&'a dyn Classify> {
        cast::<T>(link)
    }

    /// `value`, if it is a `T`.
    pub fn as_error<'a>(&self, value: &'a dyn Any) -> Option<Link<'a>> {
        as_error::<T>(value)
    }
}

impl<T> Deref for IfError<T> {
    type Target = NotAnError;

    fn deref(&self) -> &NotAnError {
        &NotAnError
    }
}

impl NotAnError {
    /// Finds nothing.
    pub fn find<'a>(&self, _: Link<'a>) -> Option<&'a dyn Classify> {
        None
    }

    /// Finds nothing.
    pub fn as_error<'a>(&self, _: &'a dyn Any) -> Option<Link<'a>> {
        None
    }
}

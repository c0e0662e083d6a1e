//! Picks, at compile time, how a `rerun` function's error type is classified.
//!
//! Each step has a `view` method if the type fits it, and derefs to the next step. Method lookup
//! takes the first that fits. The bounds that are meant to fail stand on methods, so that they give
//! their own message and do not pass the search on.

use crate::{Classify, engine::View};
use alloc::string::String;
use core::{error::Error, marker::PhantomData, ops::Deref};

/// An option describes the errors.
#[derive(Debug)]
pub enum Described {}
/// The policy is a literal that tests no property.
#[derive(Debug)]
pub enum Untested {}
/// The policy tests a property; or, with `false`, it is not a literal and may.
#[derive(Debug)]
pub enum Tested<const SURELY: bool> {}

type Viewer<E> = for<'a> fn(&'a E) -> View<'a>;

macro_rules! steps {
    ($last:ident) => {
        #[derive(Debug)]
        pub struct $last<E, Mode>(PhantomData<fn(E, Mode)>);

        impl<E, Mode> $last<E, Mode> {
            const NEW: Self = Self(PhantomData);
        }
    };
    ($step:ident $next:ident $($rest:ident)*) => {
        #[derive(Debug)]
        pub struct $step<E, Mode>($next<E, Mode>);

        impl<E, Mode> $step<E, Mode> {
            pub(super) const NEW: Self = Self($next::NEW);
        }

        impl<E, Mode> Deref for $step<E, Mode> {
            type Target = $next<E, Mode>;

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        steps!($next $($rest)*);
    };
}
steps!(IfBlank Classified IfReport Sources Opaque Last);

/// Where the search starts for the cause of a derived error, which may be of any type.
#[inline]
pub fn classifier_of<E>(_: &E) -> IfBlank<E, Described> {
    IfBlank::NEW
}

/// Skips the steps that would ask a derived error itself, and so finds what its `source` says.
#[inline]
pub fn sources_of<E>(_: &E) -> Sources<E, Described> {
    Sources::NEW
}

impl<E: Blank> IfBlank<E, Tested<true>> {
    pub fn view(&self) -> Viewer<E>
    where
        E: HasProperties,
    {
        opaque
    }
}

impl<E: Classify, Mode> Classified<E, Mode> {
    #[inline]
    pub fn view(&self) -> Viewer<E> {
        |error| View::Classified(error)
    }
}

/// `anyhow::Error` without the feature, `eyre::IfReport` and their like.
impl<E: AsRef<dyn Error + Send + Sync>, Mode> IfReport<E, Mode> {
    #[inline]
    pub fn view(&self) -> Viewer<E> {
        |report| View::Sources(report.as_ref())
    }
}

impl<E: Error + MayGoUnclassified<Mode>, Mode> Sources<E, Mode> {
    #[inline]
    pub fn view(&self) -> Viewer<E> {
        |error| error.source().map_or(View::OPAQUE, View::Sources)
    }
}

impl<E: MayGoUnclassified<Mode>, Mode> Opaque<E, Mode> {
    #[inline]
    pub fn view(&self) -> Viewer<E> {
        opaque
    }
}

impl<E, Mode> Last<E, Mode> {
    pub fn view(&self) -> Viewer<E>
    where
        E: Classify,
    {
        opaque
    }
}

fn opaque<E>(_: &E) -> View<'_> {
    View::OPAQUE
}

/// The types whose `Classify` is empty.
pub trait Blank {}
impl Blank for String {}
impl Blank for &str {}
impl Blank for () {}

#[diagnostic::on_unimplemented(
    message = "this policy tests the failure's properties, and `{Self}` has none",
    label = "so the filter would never let it be retried",
    note = "add `when = is_transient` or `any_error` to the keys, or remove the `only_when`"
)]
pub trait HasProperties {}

pub trait MayGoUnclassified<Mode> {}

impl<E> MayGoUnclassified<Described> for E {}

/// A type parameter could stand for a type with `Classify`, which this search would not find.
/// `Unpin` tells the two apart: a concrete error type has it, and a parameter does not.
impl<E: Unpin> MayGoUnclassified<Untested> for E {}

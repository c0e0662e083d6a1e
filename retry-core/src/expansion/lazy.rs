//! The types that do their work after they are returned, and how an override reaches that work.

use super::{Override, returned::Then};
use futures_core::{Stream, TryFuture, TryStream};
use pin_project_lite::pin_project;
use std::{
    future,
    ops::{Range, RangeInclusive},
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll},
    vec,
};

/// A value that can be put under an override and keep its type.
pub trait Cover {
    fn cover(self, site: &impl Override) -> Self;
}

/// [`Cover`], for a future whose output may need covering too.
pub trait BoxedFuture: Future {
    fn cover_then<O: Override>(self, site: &O, then: Then<O, Self::Output>) -> Self;
}

/// Each set of auto traits makes a trait object a type of its own.
macro_rules! cover_boxes {
    ($([$($auto:ident)*])*) => {$(
        impl<'a, T: 'a> BoxedFuture for Pin<Box<dyn Future<Output = T> $(+ $auto)* + 'a>> {
            fn cover_then<O: Override>(self, site: &O, then: Then<O, T>) -> Self {
                Box::pin(site.cover(self, then))
            }
        }

        impl<'a, T: 'a> Cover for Pin<Box<dyn Future<Output = T> $(+ $auto)* + 'a>> {
            fn cover(self, site: &impl Override) -> Self {
                self.cover_then(site, |_, output| output)
            }
        }

        impl<'a, T: 'a> Cover for Pin<Box<dyn Stream<Item = T> $(+ $auto)* + 'a>> {
            fn cover(self, site: &impl Override) -> Self {
                Box::pin(site.cover(self, |_, item: T| item))
            }
        }

        impl<'a, T: 'a> Cover for Box<dyn Stream<Item = T> + Unpin $(+ $auto)* + 'a> {
            fn cover(self, site: &impl Override) -> Self {
                Box::new(site.cover(self, |_, item: T| item))
            }
        }

        impl<'a, T: 'a> Cover for Box<dyn Iterator<Item = T> $(+ $auto)* + 'a> {
            fn cover(self, site: &impl Override) -> Self {
                Box::new(site.cover(self, |_, item: T| item))
            }
        }
    )*};
}
cover_boxes!([] [Send] [Sync] [Send Sync]);

/// Futures and iterators that only hand over what was made elsewhere, and so have nothing to cover.
macro_rules! cover_nothing {
    ($($inert:ty),*) => {$(
        impl<T> Cover for $inert {
            #[inline]
            fn cover(self, _: &impl Override) -> Self {
                self
            }
        }
    )*};
}
cover_nothing!(future::Ready<T>, future::Pending<T>, Range<T>, RangeInclusive<T>, vec::IntoIter<T>);
#[cfg(all(feature = "tokio", not(target_family = "wasm")))]
cover_nothing!(tokio::task::JoinHandle<T>, tokio::sync::oneshot::Receiver<T>);

/// A container whose contents can be replaced by values of another type.
#[diagnostic::on_unimplemented(
    message = "this override cannot cover the lazy value inside `{Self}`",
    label = "it reaches only into a `Result`, an `Option`, a `Vec` or a tuple",
    note = "put the override on a function that returns the inner value, and wrap what that returns",
    note = "if it makes no managed call, or should not follow this policy, add `allow_uncovered` to the attribute"
)]
pub trait Holder<New> {
    /// What it holds.
    type Held;
    /// The same container, holding `New`.
    type Changed;
    /// Replaces each value in it.
    fn map_held(self, change: impl FnMut(Self::Held) -> New) -> Self::Changed;
}

macro_rules! holders {
    ($($holder:ident<T $(, $other:ident)?>: |$this:ident, $change:ident| $mapped:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<New, T $(, $other)?> Holder<New> for $holder<T $(, $other)?> {
            type Held = T;
            type Changed = $holder<New $(, $other)?>;

            #[inline]
            fn map_held(self, $change: impl FnMut(T) -> New) -> Self::Changed {
                let $this = self;
                $mapped
            }
        }

        impl<T: Cover $(, $other)?> Cover for $holder<T $(, $other)?> {
            #[inline]
            fn cover(self, site: &impl Override) -> Self {
                self.map_held(|held| held.cover(site))
            }
        }

        impl<Why, T: Lazy<Why> $(, $other)?> Lazy<Holds<Why>> for $holder<T $(, $other)?> {}
    )*};
}
holders! {
    Result<T, E>: |result, change| result.map(change);
    Option<T>: |option, change| option.map(change);
    Vec<T>: |vector, change| vector.into_iter().map(change).collect();
}

/// A value that does its work later. `Why` only keeps the impls from overlapping.
pub trait Lazy<Why> {}

#[derive(Debug)]
pub enum Awaited {}
#[derive(Debug)]
pub enum Streamed {}
#[derive(Debug)]
pub enum Iterated {}
#[derive(Debug)]
pub struct Holds<Why, const AT: usize = 0>(Why);

impl<T: IntoFuture> Lazy<Awaited> for T {}
impl<T: Stream> Lazy<Streamed> for T {}
impl<T: Iterator> Lazy<Iterated> for T {}
impl<Why, T: Lazy<Why>, const N: usize> Lazy<Holds<Why>> for [T; N] {}

/// For tuples that an alias hides. The macro takes apart those that it can see.
macro_rules! lazy_tuples {
    ($($parts:tt: $($at:literal $part:ident),*;)*) => {$($(lazy_tuples!($parts $at $part);)*)*};
    (($($all:ident),*) $at:literal $part:ident) => {
        impl<Why, $($all),*> Lazy<Holds<Why, $at>> for ($($all,)*) where $part: Lazy<Why> {}
    };
}
lazy_tuples! {
    (A, B): 0 A, 1 B;
    (A, B, C): 0 A, 1 B, 2 C;
    (A, B, C, D): 0 A, 1 B, 2 C, 3 D;
}

macro_rules! lazy_closures {
    ($(($($argument:ident),*))*) => {$(
        impl<F: FnOnce($($argument),*) -> R, R, $($argument),*> Lazy<fn($($argument),*)> for F {}
        impl<F: ?Sized + Fn($($argument),*) -> R, R, $($argument),*> Lazy<Holds<fn($($argument),*)>> for Arc<F> {}
        impl<F: ?Sized + Fn($($argument),*) -> R, R, $($argument),*> Lazy<Holds<fn($($argument),*)>> for Rc<F> {}
    )*};
}
lazy_closures! { () (A) (A, B) (A, B, C) (A, B, C, D) }

pin_project! {
    /// Shows a `TryFuture` or a `TryStream` to be a future or a stream of `Result`s, which the
    /// compiler does not know of an `impl TryFuture`.
    #[derive(Clone, Debug)]
    pub struct Fallible<T> {
        #[pin]
        pub lazy: T,
    }
}

impl<T: TryFuture> Future for Fallible<T> {
    type Output = Result<T::Ok, T::Error>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().lazy.try_poll(cx)
    }
}

impl<T: TryStream> Stream for Fallible<T> {
    type Item = Result<T::Ok, T::Error>;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.project().lazy.try_poll_next(cx)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.lazy.size_hint()
    }
}

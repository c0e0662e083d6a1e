//! Lets the macros take `FnMut` closures, though hooks are called through `&self`.

use crate::{
    Event, NotReady, Properties,
    drive::{
        AnyError, HintFrom, Hooks, LogError, Observe, OnEvent, OnRetry, ResetWhen, Until,
        UntilOrLast, WaitFrom, When, WithProperties,
    },
};
use core::{cell::RefCell, fmt::Display, ops::DerefMut, time::Duration};

/// A way to hold a closure, and lend it for one call at a time.
pub trait Lender {
    type Holder<F>;

    fn hold<F>(hook: F) -> Self::Holder<F>;
    fn lend<F>(holder: &Self::Holder<F>) -> impl DerefMut<Target = F>;
}

/// For closures that are gone before the next `.await`.
#[derive(Debug)]
pub struct InCells;

impl Lender for InCells {
    type Holder<F> = RefCell<F>;

    #[inline]
    fn hold<F>(hook: F) -> RefCell<F> {
        RefCell::new(hook)
    }

    #[inline]
    fn lend<F>(cell: &RefCell<F>) -> impl DerefMut<Target = F> {
        cell.borrow_mut()
    }
}

/// For those of a hedged call, whose future a `RefCell` would keep from being `Send`.
#[cfg(feature = "hedge")]
#[derive(Debug)]
pub struct InMutexes;

#[cfg(feature = "hedge")]
impl Lender for InMutexes {
    type Holder<F> = std::sync::Mutex<F>;

    fn hold<F>(hook: F) -> Self::Holder<F> {
        std::sync::Mutex::new(hook)
    }

    fn lend<F>(mutex: &Self::Holder<F>) -> impl DerefMut<Target = F> {
        crate::lock::lock(mutex)
    }
}

/// The keys of one call, whose closures may be `FnMut`.
pub trait Shareable<T, E> {
    fn share<L: Lender>(self) -> impl Hooks<T, E>;
}

impl<T, E, A: Shareable<T, E>, B: Shareable<T, E>> Shareable<T, E> for (A, B) {
    #[inline]
    fn share<L: Lender>(self) -> impl Hooks<T, E> {
        (self.0.share::<L>(), self.1.share::<L>())
    }
}

macro_rules! closures {
    ($($hook:ident($($argument:ident: $ty:ty),*) $(-> $output:ty)? $(where E: $bound:path)?;)*) => {$(
        impl<T, E $(: $bound)?, F: FnMut($($ty),*) $(-> $output)?> Shareable<T, E> for $hook<F> {
            #[inline]
            fn share<L: Lender>(self) -> impl Hooks<T, E> {
                let holder = L::hold(self.0);
                $hook(move |$($argument: $ty),*| L::lend(&holder)($($argument),*))
            }
        }
    )*};
}

closures! {
    When(error: &E) -> bool;
    WithProperties(error: &E) -> Properties;
    HintFrom(error: &E) -> Option<Duration>;
    ResetWhen(error: &E) -> bool;
    WaitFrom(error: &E, planned: Duration) -> Option<Duration>;
    Until(value: &T) -> bool where E: From<NotReady>;
    UntilOrLast(value: &T) -> bool;
    OnRetry(error: &E, wait: Duration);
    OnEvent(event: &Event);
    Observe(error: &E, event: &Event);
}

macro_rules! without_closures {
    ($($hook:ty $(where E: $bound:path)?;)*) => {$(
        impl<T, E $(: $bound)?> Shareable<T, E> for $hook {
            #[inline]
            fn share<L: Lender>(self) -> impl Hooks<T, E> {
                self
            }
        }
    )*};
}

without_closures! {
    ();
    AnyError;
    LogError where E: Display;
}

#[cfg(feature = "rules")]
without_closures! {
    crate::drive::FollowRule;
    crate::drive::FollowOverride;
}

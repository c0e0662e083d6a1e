//! Which clock is in force: a virtual one around the caller, the installed one, or the platform's.

use super::Clock;
use alloc::boxed::Box;
use core::{error::Error, fmt};
use once_cell::race::OnceBox;
#[cfg(feature = "std")]
use std::{cell::RefCell, sync::Arc};

static INSTALLED: OnceBox<Box<dyn Clock>> = OnceBox::new();

/// Makes `clock` the source of time, waits and jitter for the whole program, in place of the
/// platform's. Call it at start-up: without `std`, any call that could retry panics before then.
///
/// # Errors
///
/// A program has one clock, and one is installed already.
pub fn install(clock: impl Clock + 'static) -> Result<(), AlreadyInstalled> {
    INSTALLED.set(Box::new(Box::new(clock))).map_err(|_| AlreadyInstalled)
}

/// The error of a second [`install`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlreadyInstalled;

impl fmt::Display for AlreadyInstalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a clock is installed already")
    }
}

impl Error for AlreadyInstalled {}

/// Whether a call blocks or awaits. Their clocks differ only under Tokio's paused time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// On the system's clock.
    Blocking,
    /// On the executor's.
    Async,
}

/// A Golem host's clock, which an agent's crate registers before any of its code runs.
#[cfg(all(feature = "golem", target_family = "wasm"))]
#[expect(missing_debug_implementations)]
pub struct HostClock(pub &'static dyn Clock);

#[cfg(all(feature = "golem", target_family = "wasm"))]
inventory::collect!(HostClock);

impl Mode {
    #[inline]
    pub(super) fn with_clock<R>(self, act: impl FnOnce(&dyn Clock) -> R) -> R {
        #[cfg(feature = "std")]
        if let Some(clock) = entered() {
            return act(&*clock);
        }
        act(INSTALLED.get().map_or_else(|| self.platform(), |clock| &**clock))
    }

    #[inline]
    fn platform(self) -> &'static dyn Clock {
        #[cfg(all(feature = "golem", target_family = "wasm"))]
        if let Some(host) = inventory::iter::<HostClock>.into_iter().next() {
            return host.0;
        }
        #[cfg(all(feature = "std", not(target_family = "wasm")))]
        return super::native::clock(self);
        #[cfg(all(feature = "std", target_family = "wasm", not(target_os = "unknown")))]
        return &super::wasi::Wasi;
        #[cfg(all(
            feature = "std",
            not(feature = "golem"),
            target_family = "wasm",
            target_os = "unknown"
        ))]
        return &super::browser::Browser;
        #[allow(unreachable_code, reason = "most builds have a clock of the platform")]
        {
            panic!(
                "semantic-retry has no clock in this build: turn on its feature `std` or `full`, \
                 or call `semantic_retry::time::install` at start-up"
            )
        }
    }
}

/// Whether no clock has been entered or installed.
#[cfg(all(feature = "std", not(target_family = "wasm")))]
pub(super) fn is_platforms() -> bool {
    entered().is_none() && INSTALLED.get().is_none()
}

/// A clock that stands in for all others within one scope, as a virtual one does.
#[cfg(feature = "std")]
pub(crate) type EnteredClock = Option<Arc<dyn Clock>>;

#[cfg(feature = "std")]
thread_local! {
    static ENTERED: RefCell<EnteredClock> = const { RefCell::new(None) };
}

#[cfg(feature = "std")]
#[inline]
pub(crate) fn entered() -> EnteredClock {
    ENTERED.try_with(|entered| entered.borrow().clone()).unwrap_or_default()
}

/// Runs `code` with `clock` as the thread's entered one.
#[cfg(feature = "std")]
pub(crate) fn enter<R>(clock: EnteredClock, code: impl FnOnce() -> R) -> R {
    struct Restore(EnteredClock);
    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = ENTERED.try_with(|entered| entered.replace(self.0.take()));
        }
    }
    let _outer = Restore(ENTERED.try_with(|entered| entered.replace(clock)).unwrap_or_default());
    code()
}

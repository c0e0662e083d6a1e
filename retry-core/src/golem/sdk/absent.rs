//! Lets one expansion compile against both versions of the SDK.
//!
//! golem-rust 2 re-exports `wasip2` and `wstd`, and golem-rust 3 `wasip3`. A macro cannot ask which
//! the agent has, so it names all three, and the modules here stand in for the missing ones.
#![allow(missing_docs, reason = "each item stands for its namesake in the SDK")]

use std::time::Duration;

/// What a stand-in returns in place of a value.
#[derive(Clone, Copy, Debug)]
pub struct Absent;

impl Absent {
    /// An inherent method goes before [`Present`]'s.
    pub fn or_in_sdk_2<T>(self, older: impl FnOnce() -> T) -> T {
        older()
    }

    #[must_use]
    pub fn saturating_add(self, _: u64) -> Self {
        self
    }
}

pub trait Present: Sized {
    fn or_in_sdk_2<T>(self, _: impl FnOnce() -> T) -> Self {
        self
    }
}

impl<T> Present for T {}

/// The answer of `resolve-retry-policy`, which can fail only in golem-rust 3.
pub trait HostReply<T> {
    fn into_result(self) -> Result<Option<T>, String>;
}

impl<T> HostReply<T> for Option<T> {
    fn into_result(self) -> Result<Self, String> {
        Ok(self)
    }
}

impl<T> HostReply<T> for Result<Option<T>, String> {
    fn into_result(self) -> Self {
        self
    }
}

#[derive(Debug)]
pub struct Pollable(Duration);

impl Pollable {
    /// golem-rust 3 has no blocking wait, and std's is WASI's.
    pub fn block(self) {
        std::thread::sleep(self.0);
    }
}

mod functions {
    use super::{Absent, Duration, Pollable};

    pub fn now() -> Absent {
        Absent
    }

    pub fn get_random_u64() -> Absent {
        Absent
    }

    pub fn wait_until(_: Absent) -> Absent {
        Absent
    }

    pub fn subscribe_duration(nanos: u64) -> Pollable {
        Pollable(Duration::from_nanos(nanos))
    }
}

pub mod wasip2 {
    pub mod clocks {
        pub mod monotonic_clock {
            pub use super::super::super::functions::{now, subscribe_duration, wait_until};
        }
    }

    pub mod random {
        #[expect(clippy::module_inception, reason = "WASI's name")]
        pub mod random {
            pub use super::super::super::functions::get_random_u64;
        }
    }
}

pub use wasip2 as wasip3;

pub mod wstd {
    pub mod runtime {
        use super::super::{Absent, Pollable};

        #[derive(Debug)]
        pub struct AsyncPollable;

        impl AsyncPollable {
            pub fn new(_: Pollable) -> Self {
                Self
            }

            pub fn wait_for(self) -> Absent {
                Absent
            }
        }
    }
}

//! Errors and small helpers that several test binaries share.

use semantic_retry::{Classify, NotReady, TimedOut};
use std::{
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    time::Duration,
};

#[derive(Clone, Debug, PartialEq, Classify)]
pub enum Failure {
    #[classify(transient)]
    Flaky,
    #[classify(transient, no_effect)]
    Refused,
    #[classify(permanent)]
    Fatal,
    Status(#[classify(status_code)] u16),
    #[classify(status_code = 429, no_effect)]
    Throttled(#[classify(retry_after)] Duration),
    #[classify(error_type = "authentication")]
    Denied,
    Slow,
    Pending,
}

impl From<TimedOut> for Failure {
    fn from(_: TimedOut) -> Self {
        Self::Slow
    }
}

impl From<NotReady> for Failure {
    fn from(_: NotReady) -> Self {
        Self::Pending
    }
}

/// Counts attempts.
#[derive(Debug, Default)]
pub struct Calls(AtomicU32);

impl Calls {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Counts one, and gives its number from 1.
    pub fn next(&self) -> u32 {
        self.0.fetch_add(1, SeqCst) + 1
    }

    pub fn fail<E>(&self, error: E) -> Result<(), E> {
        self.next();
        Err(error)
    }

    /// Fails with `Flaky` until attempt `number`.
    pub fn succeed_at(&self, number: u32) -> Result<u32, Failure> {
        Some(self.next()).filter(|attempt| *attempt >= number).ok_or(Failure::Flaky)
    }

    /// The count so far, which starts again.
    pub fn take(&self) -> u32 {
        self.0.swap(0, SeqCst)
    }
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

impl std::error::Error for Failure {}

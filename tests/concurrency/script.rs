//! A dependency whose attempts follow a script, on Tokio's paused time.

use semantic_retry::{Classify, HedgeStats, NotReady, TimedOut, Value};
use std::{sync::Mutex, time::Duration};
use tokio::time::{Instant, sleep};

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Status(u16),
    /// A 503 that asks for this many milliseconds.
    Busy(u64),
    Fatal,
    TimedOut,
    NotReady,
}

impl Classify for Fault {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        match (self, name) {
            (Self::Status(status), "status-code") => Some((*status).into()),
            (Self::Busy(_) | Self::Fatal, "status-code") => Some(503.into()),
            (Self::TimedOut, _) => TimedOut.property(name),
            _ => None,
        }
    }

    fn retry_hint(&self) -> Option<Duration> {
        if let Self::Busy(millis) = self { Some(ms(*millis)) } else { None }
    }

    fn is_permanent(&self) -> bool {
        *self == Self::Fatal
    }
}

impl From<TimedOut> for Fault {
    fn from(_: TimedOut) -> Self {
        Self::TimedOut
    }
}

impl From<NotReady> for Fault {
    fn from(_: NotReady) -> Self {
        Self::NotReady
    }
}

pub type Outcome = Result<u32, Fault>;
pub const DOWN: Outcome = Err(Fault::Status(503));

/// Each attempt takes the next step: so many milliseconds, then an outcome. The last step repeats.
pub struct Script {
    steps: Vec<(u64, Outcome)>,
    began: Instant,
    starts: Mutex<Vec<u64>>,
    running: Mutex<u32>,
}

impl Script {
    pub fn new(steps: impl Into<Vec<(u64, Outcome)>>) -> Self {
        let (starts, running) = Default::default();
        Self { steps: steps.into(), began: Instant::now(), starts, running }
    }

    pub async fn attempt(&self) -> Outcome {
        struct Running<'a>(&'a Script);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                *self.0.running.lock().unwrap() -= 1;
            }
        }
        let (millis, outcome) = self.steps[self.starts().len().min(self.steps.len() - 1)];
        self.starts.lock().unwrap().push(self.now());
        *self.running.lock().unwrap() += 1;
        let _running = Running(self);
        sleep(ms(millis)).await;
        outcome
    }

    /// When each attempt began, in milliseconds.
    pub fn starts(&self) -> Vec<u64> {
        self.starts.lock().unwrap().clone()
    }

    pub fn running(&self) -> u32 {
        *self.running.lock().unwrap()
    }

    pub fn now(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }
}

/// Issued, suppressed, won, cancelled and late.
pub fn counts(stats: HedgeStats) -> [u64; 5] {
    [stats.issued, stats.suppressed, stats.won, stats.cancelled, stats.late]
}

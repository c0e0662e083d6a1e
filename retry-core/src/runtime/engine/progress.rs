//! The state of a call that has failed at least once.

use super::Description;
use crate::{
    Properties,
    decide::State,
    model::Nanos,
    runtime::{
        budget::Fare,
        context::ledger::Ledger,
        time::{Clock, Moment, Timer},
    },
};
use std::sync::Arc;

#[derive(Debug, Default)]
pub(super) struct Progress {
    pub state: State,
    /// The attempts that have failed, and the hedges that no failure led to.
    pub attempts: u32,
    /// When the latest retry began. It is kept only where an option needs it.
    pub attempt_started: Option<(Clock, Moment)>,
    pub attempt_took: Nanos,
    /// The running attempt was cancelled at its timeout.
    pub timed_out: bool,

    pub ledger: Option<Arc<Ledger>>,
    /// Whether an enclosing layer allows this call a single attempt.
    pub is_cut_short: bool,
    /// The clock to time it by, if the next attempt is to cut the calls inside it short.
    pub cuts_on: Option<Clock>,
    /// The end of a hint that one attempt of a hedged call was given, on the async clock.
    pub held_until: Option<Moment>,

    pub wait: Nanos,
    pub timer: Option<Timer>,
    /// While a halt holds the call: what to test halts against.
    pub paused_on: Option<Properties>,
    pub meter: Meter,
    /// What the options said of the last failure, in case its retry is skipped.
    pub description: Option<Description>,
}

/// Where the call's latest retry stands with an adaptive budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Meter {
    /// The budget has no say in it.
    #[default]
    Off,
    /// It is judged when its wait is over. The number is the budget's successes at the failure.
    Waiting(Clock, u64),
    Skipped(u64),
    Admitted(Fare),
}

/// An attached task can outlive the call, and must then be free of it.
impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(ledger) = &self.ledger {
            ledger.close();
        }
    }
}

//! The one decision: after this failure, wait this long, or give up for this reason.
//!
//! [`decide`] is a pure function. The time, the random seed, the rule, a halt, the budget and the
//! enclosing layers all come in as values, so its tests need no clock, thread or registry.

mod hint;
mod reason;
mod state;
#[cfg(test)]
mod tests;

pub(crate) use hint::Hints;
pub use reason::Reason;
pub use state::CallState;

use crate::{
    Policy,
    model::Nanos,
    step::{
        Lookup,
        cursor::{Cursor, Grant, Stop},
    },
};
use core::time::Duration;

/// The shortest wait after a skipped retry, so that `immediate()` does not spin on an empty budget.
const WAIT_AFTER_SKIP: Nanos = 100_000_000;

/// Why a decision is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// An attempt failed.
    Failure,
    /// A poll found its value not ready. That is no failure, so halts and nesting leave it alone.
    NotReady,
    /// An adaptive budget skipped the retry after the last failure.
    Skip,
    /// A hedge is due: a retry that does not wait for the policy.
    #[cfg_attr(not(feature = "hedge"), allow(dead_code))]
    Hedge,
}

/// All that a decision depends on, besides the [`CallState`].
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub occasion: Occasion,
    /// The policy to follow, or why there is none: no rule, or an operation unsafe to repeat.
    pub policy: Result<&'a Policy, &'a Reason>,
    /// What the policy's filters test. They let `None` pass, which is a poll or a slow attempt.
    pub failure: Option<&'a dyn Lookup>,
    pub is_permanent: bool,
    /// How long the other side asked us to wait.
    pub hint: Option<Nanos>,
    pub hints: Hints,
    /// Is given the planned wait, and may replace it.
    pub wait_from: Option<&'a dyn Fn(Nanos) -> Option<Nanos>>,
    /// The time since the call began.
    pub elapsed: Nanos,
    /// How long the last attempt ran.
    pub attempt_took: Nanos,
    /// The time until the first deadline, be it this call's or an enclosing one.
    pub until_deadline: Option<Nanos>,
    pub seed: u64,
    pub is_halted: bool,
    /// This call used up its retries in an enclosing layer's last attempt.
    pub is_cut_short: bool,
    /// False if a budget must pay now, and cannot.
    pub is_affordable: bool,
}

/// What follows a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Wait this long, and try again.
    Retry(Nanos),
    /// The same, once the halt has ended.
    Pause(Nanos),
    GiveUp(Reason),
}

impl Verdict {
    /// The wait before the next attempt, if there is one.
    pub fn wait(&self) -> Option<Duration> {
        match *self {
            Self::Retry(wait) | Self::Pause(wait) => Some(Duration::from_nanos(wait)),
            Self::GiveUp(_) => None,
        }
    }
}

/// Decides, and counts the retry in `state` if there is one.
#[inline]
pub(crate) fn decide(state: &mut CallState, inputs: &Inputs<'_>) -> Verdict {
    let policy = match inputs.policy {
        _ if inputs.is_permanent => return Verdict::GiveUp(Reason::Permanent),
        Err(reason) => return Verdict::GiveUp(reason.clone()),
        Ok(policy) => policy,
    };
    let is_endless = policy.is_endless()
        && inputs.until_deadline.is_none()
        && inputs.occasion != Occasion::Hedge;
    let is_failure = inputs.occasion != Occasion::NotReady;
    let is_halted = is_failure && inputs.is_halted;
    let wait = match next_wait(state, policy, is_endless, inputs) {
        Err(_) if inputs.occasion == Occasion::Skip => return Verdict::GiveUp(Reason::Budget),
        Err(reason) => return Verdict::GiveUp(reason),
        Ok(_) if is_halted && !is_endless => return Verdict::GiveUp(Reason::Halted),
        Ok(_) if is_failure && inputs.is_cut_short => return Verdict::GiveUp(Reason::Nested),
        Ok(_) if !inputs.is_affordable => return Verdict::GiveUp(Reason::Budget),
        Ok(wait) => wait,
    };
    state.retries = state.retries.saturating_add(1);
    if is_halted { Verdict::Pause(wait) } else { Verdict::Retry(wait) }
}

/// The policy's next wait, fitted to the deadline and the hint.
#[inline]
fn next_wait(
    state: &mut CallState,
    policy: &Policy,
    is_endless: bool,
    inputs: &Inputs<'_>,
) -> Result<Nanos, Reason> {
    let on_the_clock = inputs.elapsed.saturating_sub(state.started);
    let elapsed = state.stall.correct(on_the_clock);
    let until_deadline =
        inputs.until_deadline.map(|left| left.saturating_sub(elapsed - on_the_clock));
    // The longest wait that `within`, `max_total_delay` and the deadline allow.
    let room = |grant: Grant| {
        let within = grant.limit.map(|limit| limit.saturating_sub(elapsed));
        within.into_iter().chain(until_deadline.map(|left| left.saturating_sub(1))).min()
    };

    let mut random = fastrand::Rng::with_seed(inputs.seed);
    let cursor = state.cursor.get_or_insert_with(|| Cursor::new(policy));
    let grant =
        match cursor.step(policy, elapsed, state.waited, inputs.failure, &mut || random.f64()) {
            Ok(grant) => grant,
            // The retries that the budget did pay for may be about to show that the outage is over. So
            // a last retry that was skipped is offered once more, when they have had time to answer.
            Err(Stop::Exhausted) if inputs.occasion == Occasion::Skip => {
                let last = state.latest.take().ok_or(Reason::Exhausted)?;
                let wait = last.wait.min(inputs.attempt_took.saturating_mul(2));
                let fits = wait > 0 && room(last).is_none_or(|room| wait <= room);
                state.waited = state.waited.saturating_add(if fits { wait } else { 0 });
                return if fits { Ok(wait) } else { Err(Reason::Exhausted) };
            }
            Err(Stop::Exhausted) => return Err(Reason::Exhausted),
            Err(Stop::Filtered) => return Err(Reason::Filtered),
            Err(Stop::Missing(prop)) => return Err(Reason::MissingProperty(prop.name().into())),
            Err(Stop::Mismatch(prop)) => return Err(Reason::Mismatch(prop.name().into())),
        };

    let room = room(grant);
    let mut wait = match inputs.occasion {
        Occasion::Hedge => 0,
        // Half of what is left, so that the attempt has time to run.
        Occasion::Skip => {
            grant.wait.max(WAIT_AFTER_SKIP.min(room.map_or(Nanos::MAX, |room| room / 2)))
        }
        Occasion::Failure | Occasion::NotReady => grant.wait,
    };
    if inputs.occasion != Occasion::Skip {
        state.hint = inputs.hint;
    }
    let hinted = match state.hint {
        _ if until_deadline.is_some_and(|left| wait >= left) => Err(Reason::Deadline),
        Some(hint) => inputs.hints.stretch(wait, hint, room, is_endless, random.f64()),
        None => Ok(wait),
    };
    // A wait that is too long is still the plan, for `wait_from` to shorten.
    let planned = *hinted.as_ref().unwrap_or(&wait.max(state.hint.unwrap_or(0)));
    wait = match inputs.wait_from.and_then(|replace| replace(planned)) {
        None => hinted?,
        Some(chosen) if room.is_some_and(|room| chosen > room) => return Err(Reason::Hint),
        // It may be that hint again, so it is held to the same limit.
        Some(chosen) if matches!(hinted, Err(Reason::Hint)) => {
            inputs.hints.stretch(0, chosen, room, is_endless, 0.0)?
        }
        Some(chosen) => chosen,
    };
    state.latest = Some(Grant { wait, ..grant });
    // A wait that was cut to nothing counts as planned, or `max_total_delay` would never be reached.
    let is_cut = wait == 0 && inputs.occasion != Occasion::Hedge;
    state.waited = state.waited.saturating_add(if is_cut { grant.wait } else { wait });
    Ok(wait)
}

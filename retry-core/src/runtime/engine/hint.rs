//! Hints: how long the other side asked us to wait.

use super::{Call, Failure, Options};
use crate::{
    Classify, Policy,
    model::{Nanos, nanos},
    runtime::{
        Reason,
        context::layers,
        time::{self, Clock, Moment},
    },
    step::cursor::Grant,
};
use std::time::Duration;

const DEFAULT_MAX_HINT: Duration = Duration::from_secs(60);
/// A hint of 146 years or more, such as `Duration::MAX`, asks for no retry at all.
const STOP: Nanos = 1 << 62;
/// Hinted clients wake over this share of the hint, and not together.
const HINT_SPREAD: f64 = 0.2;

impl Call {
    /// What is left of the longest hint that a layer inside this call, or one of its hedges, was given.
    ///
    /// The body may have dealt with an inner failure long ago. So it can slow a loop that is meant to
    /// run for ever, but not end it.
    pub(super) fn inner_hint(&mut self, policy: &Policy, options: &Options) -> Option<Nanos> {
        if options.ignore_hints {
            return None;
        }
        let left = |moment: Moment| moment.since(Clock::Async.now());
        let is_endless = !policy.has_limit() && options.deadline.is_none();
        let most = if is_endless {
            nanos(options.max_hint.unwrap_or(DEFAULT_MAX_HINT))
        } else {
            Nanos::MAX
        };
        let inherited = self.ledger().not_before().map(|moment| left(moment).min(most));
        inherited.max(self.progress().held_until.map(left))
    }
}

/// The failure's hint. The enclosing layers learn of it, since their retries would call the same
/// dependency.
pub(super) fn pass_hint_outward(options: &Options, failure: &Failure<'_>) -> Option<Nanos> {
    let hint = nanos(failure.retry_hint().filter(|_| !options.ignore_hints)?);
    for ledger in layers::ledgers() {
        ledger.hold_until(Clock::Async.now().plus(hint));
    }
    Some(hint)
}

/// The longer of the policy's wait and the hint, if the hint fits the call's limits.
pub(super) fn honour_hint(
    hint: Nanos,
    grant: Grant,
    elapsed: Nanos,
    until_deadline: Option<Nanos>,
    options: &Options,
) -> Result<Nanos, Reason> {
    if hint >= STOP {
        return Err(Reason::Hint);
    }
    if hint <= grant.wait {
        return Ok(grant.wait);
    }
    let limits = [grant.limit.map(|limit| limit - elapsed), until_deadline.map(|left| left - 1)];
    let room = limits.into_iter().flatten().min();
    let max_hint = options.max_hint.or(room.is_none().then_some(DEFAULT_MAX_HINT));
    if room.into_iter().chain(max_hint.map(nanos)).any(|most| hint > most) {
        return Err(Reason::Hint);
    }
    // Half of what is left, so that the spread does not take the next attempt's time.
    let slack = room.map_or(f64::INFINITY, |room| (room - hint) as f64 / 2.0);
    Ok(hint.saturating_add((time::random() * slack.min(hint as f64 * HINT_SPREAD)) as Nanos))
}

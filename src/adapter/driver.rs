//! The loop that every adapter runs.

use super::Settings;
use crate::{Classify, Operation, Value};
use semantic_retry_core::runtime::{
    engine::Call,
    time::{Clock, Moment},
};
use std::time::Duration;

/// One request, as the rules see it. Nothing here is computed for an attempt that succeeds.
pub(crate) trait Target: Sync {
    /// What an attempt ends in. The one that ends the call goes back to the caller unchanged.
    type Outcome;

    /// What has a budget of its own: a host and a port.
    fn destination(&self) -> &str;

    /// The time that all attempts and waits have together.
    fn deadline(&self) -> Option<Duration> {
        None
    }

    /// What went wrong, or `None` for a success.
    fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify>;

    /// Whether a healthy destination gave `failure` because another caller got there first. That
    /// is no outage, so the default budget does not pay for it.
    fn is_contention(_failure: &dyn Classify) -> bool {
        false
    }

    /// Describes the request, for a decision about it.
    fn operation(&self) -> Operation<'_>;
}

/// Makes one attempt at a time. Unlike a closure, it can lend to the attempt.
pub(crate) trait Sender<O> {
    fn send(&mut self, deadline: Moment) -> impl Future<Output = O> + Send;
}

impl Settings {
    /// Sends until an attempt succeeds or the rules give up. Scopes are read as this is polled, so
    /// they are the caller's even where a `Buffer`'s task made the future.
    #[inline]
    pub async fn run<T: Target>(
        &self,
        target: &T,
        sender: &mut impl Sender<T::Outcome>,
    ) -> T::Outcome {
        let mut call = self.start(target);
        loop {
            // A discarded response is dropped before the wait, which frees its connection.
            {
                let deadline = call.deadline();
                let outcome = call.attempt(sender.send(deadline)).await;
                if self.is_settled(&mut call, target, &outcome) {
                    return outcome;
                }
            }
            call.wait().await;
        }
    }

    #[inline]
    pub(super) fn start(&self, target: &impl Target) -> Call {
        self.earn(|| target.destination());
        Call::start_timed(Clock::Async, target.deadline())
    }

    #[inline]
    fn is_settled<T: Target>(&self, call: &mut Call, target: &T, outcome: &T::Outcome) -> bool {
        let Some(failure) = target.failure(outcome) else {
            note_success(target);
            return true;
        };
        self.decide(call, target, &failure).is_none()
    }

    #[cold]
    fn decide<T: Target>(
        &self,
        call: &mut Call,
        target: &T,
        failure: &dyn Classify,
    ) -> Option<Duration> {
        let is_free = self.has_default_budget && T::is_contention(failure);
        let budget = self.budget(target.destination()).filter(|_| !is_free);
        self.apply(target.operation(), budget.as_ref()).decide(call, Clock::Async, failure)
    }
}

#[inline]
pub(super) fn note_success(target: &impl Target) {
    Call::host_answered(|| host(target.destination()));
}

/// A destination's host, as `uri-host` spells it.
fn host(destination: &str) -> String {
    let without_port = destination.rsplit_once(':').filter(|(_, port)| !port.ends_with(']'));
    without_port.map_or(destination, |(host, _)| host).to_ascii_lowercase()
}

/// A failure, with the adapter's word on whether the attempt had an effect. The adapter saw the
/// whole attempt, and an error knows only how it ended.
pub(crate) struct Witnessed<F> {
    pub failure: F,
    pub had_no_effect: bool,
}

impl<F: Classify> Classify for Witnessed<F> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        self.failure.property(name)
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.failure.retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.failure.is_permanent()
    }

    fn had_no_effect(&self) -> bool {
        self.had_no_effect
    }
}

//! Hedging a managed operation, for adapters.
//!
//! [`Hedge::run_managed`] stands in for an adapter's whole loop: it makes the attempts, the hedges,
//! the retries and the waits. The adapter keeps what comes before and after, as without a hedge:
//!
//! ```text
//! let hedge = template.fresh();                  // once for each destination, and kept
//!
//! budget.earn();                                 // the destination's retry budget, if any
//! let mut call = Call::start_timed(Clock::Async, deadline);
//! let outcome = hedge.run_managed(&mut call, &judge, |deadline| send(copy_of_request())).await;
//! if is_success(&outcome) { Call::host_answered(|| host) }
//! ```
//!
//! - Use it only for reads whose request can be copied, and make their [`Operation`] `idempotent`.
//!   Every other request takes the ordinary loop.
//! - An outcome is any type, such as `Result<Response, Error>`. The one that ends the call comes back
//!   unchanged, be it a 200, a 404 or the 503 on which the rules gave up. The others are dropped.
//! - A failure for which `Predicate::transient()` holds lets the other attempts run on. Any other
//!   drops them, and then the rules may retry it.
//! - A slow attempt is offered to the rules as a failure whose `error-type` is `transient`, and
//!   which passes every filter. A hedge counts as one of that rule's retries, and costs a token of
//!   the hedge's budget and one of the operation's.
//! - A `retry_hint` holds back hedges and retries for its length. To stop both, as a negative gRPC
//!   pushback does, hint `Duration::MAX`.

use super::{
    Hedge,
    group::Group,
    race::{Race, Referee},
};
use crate::{
    Classify,
    runtime::{
        Operation,
        engine::{Call, Failure, Plan, View},
        time::{Clock, Moment},
    },
};
use std::time::Duration;

/// What an adapter knows of one request, whose attempts each end in an `O`.
pub trait Managed<O> {
    /// What went wrong, or `None` for a success.
    fn failure(&self, outcome: &O) -> Option<impl Classify>;

    /// The operation, with its budget, observer and options. It is asked for only after a failure,
    /// and when a hedge is due.
    fn operation(&self) -> Operation<'_>;
}

impl Hedge {
    /// Runs a managed operation with hedges and retries. `attempt` is given the call's
    /// deadline.
    #[doc(hidden)]
    #[inline]
    pub fn run_managed<'a, F: Future>(
        &'a self,
        call: &'a mut Call,
        managed: &'a impl Managed<F::Output>,
        attempt: impl FnMut(Moment) -> F,
    ) -> impl Future<Output = F::Output> {
        Race { group: Group::new(self, true), call, referee: ByRules(managed), attempt }.run()
    }
}

struct ByRules<'a, M>(&'a M);

impl<O, M: Managed<O>> Referee<O> for ByRules<'_, M> {
    #[inline]
    fn settle(
        &self,
        call: &mut Call,
        outcome: O,
        decide: impl FnOnce(&mut Call, Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> Option<O> {
        let wait = self.0.failure(&outcome).and_then(|failure| {
            let operation = self.0.operation();
            decide(call, operation.plan(Clock::Async), &Failure::new(View::Classified(&failure)))
        });
        wait.is_none().then_some(outcome)
    }

    fn with_plan<R>(&self, act: impl FnOnce(Plan<'_>) -> R) -> R {
        act(self.0.operation().plan(Clock::Async))
    }
}

//! The entry point of adapters.

use crate::script::{DOWN, Fault, Outcome, Script, counts, ms};
use semantic_retry::{Classify, Hedge, HedgeStats, Operation, Registry};
use semantic_retry_core::adapter::{self, Retrier};

struct Request {
    is_idempotent: bool,
}

impl adapter::Request for Request {
    type Outcome = Outcome;

    fn destination(&self) -> &str {
        "replica.test"
    }

    fn failure(&self, outcome: &Outcome) -> Option<impl Classify> {
        outcome.as_ref().err()
    }

    fn operation(&self) -> Operation<'_> {
        let operation = Operation::new("GET", "https://replica.test/");
        if self.is_idempotent { operation.idempotent() } else { operation }
    }

    fn is_read(&self) -> bool {
        true
    }
}

/// One call under a copy of `hedge`, and what that copy counted.
pub async fn send(hedge: &Hedge, is_idempotent: bool, script: &Script) -> (Outcome, HedgeStats) {
    let retrier = Retrier::new().hedged(hedge.fresh());
    let outcome = retrier.run_async(&Request { is_idempotent }, |_| script.attempt()).await;
    (outcome, retrier.hedges()["replica.test"].stats())
}

#[tokio::test(start_paused = true)]
async fn the_rule_that_applies_counts_hedges_and_retries() {
    let task = tokio::spawn(async {
        let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, DOWN)]));
        let (outcome, stats) = send(&hedge, true, &script).await;
        assert_eq!((outcome, script.starts().len(), stats.issued), (DOWN, 4, 1));
    });
    task.await.unwrap();

    let registry = Registry::new();
    registry.set("named('off', never())".parse().unwrap()).unwrap();
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, Ok(1))]));
    let (outcome, stats) = registry.enter_async(send(&hedge, true, &script)).await;
    assert_eq!((outcome, counts(stats)), (Ok(1), [0, 1, 0, 0, 0]));
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_is_not_idempotent_is_not_hedged() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, Ok(1))]));
    assert_eq!(send(&hedge, false, &script).await.0, Ok(1));
    assert_eq!(script.starts(), [0]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_to_one_attempt_stops_hedges_and_retries() {
    for cap in [1, 5] {
        let hedge = Hedge::after(ms(10)).max_hedges(cap);
        let script = Script::new([(50, DOWN), (1, Err(Fault::Busy(u64::MAX)))]);
        assert_eq!(send(&hedge, true, &script).await.0, DOWN);
        assert_eq!(script.starts(), [0, 10]);
    }
}

//! The entry point of adapters.

use crate::script::{DOWN, Fault, Outcome, Script, counts, ms};
use semantic_retry::{Classify, Hedge, Operation, Registry};
use semantic_retry_core::runtime::{engine::Call, hedge::Managed, time::Clock};

struct Request {
    is_read: bool,
}

impl Managed<Outcome> for Request {
    fn failure(&self, outcome: &Outcome) -> Option<impl Classify> {
        outcome.as_ref().err()
    }

    fn operation(&self) -> Operation<'_> {
        let operation = Operation::new("GET", "https://replica.test/");
        if self.is_read { operation.idempotent() } else { operation }
    }
}

pub async fn send(hedge: &Hedge, is_read: bool, script: &Script) -> Outcome {
    let mut call = Call::start_timed(Clock::Async, None);
    hedge.run_managed(&mut call, &Request { is_read }, |_| script.attempt()).await
}

#[tokio::test(start_paused = true)]
async fn the_rule_that_applies_counts_hedges_and_retries() {
    let task = tokio::spawn(async {
        let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, DOWN)]));
        assert_eq!(send(&hedge, true, &script).await, DOWN);
        assert_eq!((script.starts().len(), hedge.stats().issued), (4, 1));
    });
    task.await.unwrap();

    let registry = Registry::new();
    registry.set("named('off', never())".parse().unwrap()).unwrap();
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, Ok(1))]));
    assert_eq!(registry.enter_async(send(&hedge, true, &script)).await, Ok(1));
    assert_eq!(counts(hedge.stats()), [0, 1, 0, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_is_not_idempotent_is_not_hedged() {
    let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, Ok(1))]));
    assert_eq!(send(&hedge, false, &script).await, Ok(1));
    assert_eq!(script.starts(), [0]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_to_one_attempt_stops_hedges_and_retries() {
    for cap in [1, 5] {
        let hedge = Hedge::after(ms(10)).max_hedges(cap);
        let script = Script::new([(50, DOWN), (1, Err(Fault::Busy(u64::MAX)))]);
        assert_eq!(send(&hedge, true, &script).await, DOWN);
        assert_eq!(script.starts(), [0, 10]);
    }
}

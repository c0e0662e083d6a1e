//! `#[retry(…, rerun, hedged = PATH)]`.

use crate::script::{DOWN, Fault, Outcome, Script, ms};
use semantic_retry::{Budget, Hedge, retry};
use std::fmt::Display;

static HEDGE: Hedge = Hedge::after(ms(10));
static BUDGET: Budget = Budget::new(0.0, 1);

struct Replicas(Script);

impl Replicas {
    #[retry(policy = "periodic(5ms).max_retries(2)", rerun, hedged = HEDGE)]
    async fn read(&self, offset: u32, label: &str) -> Outcome {
        Ok(self.0.attempt().await? + offset + label.len() as u32)
    }

    #[retry(policy = "immediate().max_retries(1)", rerun, hedged = HEDGE, clone(name))]
    async fn into_greeting(self, name: String) -> Result<impl Display, Fault> {
        let version = self.0.attempt().await?;
        Ok(name + &version.to_string())
    }

    #[retry(policy = "immediate()", rerun, hedged = HEDGE, deadline = "50ms", budget = BUDGET)]
    #[allow(clippy::manual_async_fn)]
    fn read_in_time(&self) -> impl Future<Output = Outcome> {
        async move { self.0.attempt().await }
    }

    #[retry(policy = "immediate().max_retries(1)", rerun, hedged = HEDGE, until = |it| *it >= 7)]
    async fn read_fresh(&self) -> Outcome {
        self.0.attempt().await
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_body_is_hedged_and_the_call_can_be_spawned() {
    let task = tokio::spawn(async {
        let replicas = Replicas(Script::new([(100, Ok(1)), (1, Ok(2))]));
        assert_eq!(replicas.read(10, "abc").await, Ok(15));
        assert_eq!((replicas.0.now(), replicas.0.running()), (11, 0));
    });
    task.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn hedges_count_as_retries() {
    let replicas = Replicas(Script::new([(30, DOWN)]));
    assert_eq!(replicas.read(0, "").await, DOWN);
    assert_eq!(replicas.0.starts(), [0, 10, 45]);
}

#[tokio::test(start_paused = true)]
async fn each_attempt_has_its_clone() {
    let replicas = Replicas(Script::new([(100, Ok(1)), (1, Ok(2))]));
    assert_eq!(replicas.into_greeting("v".into()).await.unwrap().to_string(), "v2");
}

#[tokio::test(start_paused = true)]
async fn the_other_keys_apply() {
    let replicas = Replicas(Script::new([(900, Ok(1))]));
    assert_eq!(replicas.read_in_time().await, Err(Fault::TimedOut));
    assert_eq!((replicas.0.starts(), replicas.0.now(), BUDGET.available()), (vec![0, 10], 50, 0));

    assert_eq!(Replicas(Script::new([(50, Ok(7)), (1, Ok(6))])).read_fresh().await, Ok(7));
}

//! Keys whose values are known only at run time.

use crate::{
    awaited,
    failures::{Calls, Failure, ms, secs},
    timed,
};
use semantic_retry::{Budget, Policy, rerun, retry, retry_policy};
use std::{cell::Cell, future::pending, sync::Arc, time::Duration};

struct Client {
    policy: Arc<Policy>,
    timeout: Option<Duration>,
    budget: Budget,
    attempts: u32,
}

impl Client {
    fn new(budget: Budget) -> Self {
        let policy = Arc::new(retry_policy!(periodic(1s).max_retries(3)));
        Self { policy, timeout: Some(secs(5)), budget, attempts: 0 }
    }

    #[retry(policy = self.policy, rerun, timeout = self.timeout, budget = self.budget)]
    async fn hang(&mut self) -> Result<(), Failure> {
        self.attempts += 1;
        (self.policy, self.timeout) = (Arc::new(Policy::never()), None);
        pending().await
    }
}

#[async_trait::async_trait]
trait Api {
    async fn call(&mut self) -> Result<u32, Failure>;
}

#[async_trait::async_trait]
impl Api for Client {
    #[retry(policy = self.policy, rerun, attempt = n, before_retry = self.attempts += 10)]
    async fn call(&mut self) -> Result<u32, Failure> {
        self.attempts += 1;
        if n < 3 { Err(Failure::Flaky) } else { Ok(self.attempts) }
    }
}

#[test]
fn fields_are_read_once_and_the_body_still_has_all_of_self() {
    let mut client = Client::new(Budget::new(0.0, 2));
    assert_eq!(awaited(client.hang()), (Err(Failure::Slow), vec![1000, 1000]));
    assert_eq!(client.attempts, 3);
    assert_eq!(awaited(Client::new(Budget::adaptive()).call()).0, Ok(23));
}

#[test]
fn each_expression_is_evaluated_once_a_call() {
    fn counted<T>(calls: &Calls, value: T) -> T {
        calls.next();
        value
    }
    #[retry(
        policy = counted(calls, retry_policy!(periodic(1s).forever())),
        rerun,
        deadline = counted(calls, ms(2500)),
        timeout = counted(calls, None),
        budget = counted(calls, Arc::new(Budget::new(0.0, 9)))
    )]
    async fn doomed(calls: &Calls) -> Result<(), Failure> {
        Err(Failure::Flaky)
    }
    let calls = Calls::new();
    assert_eq!((awaited(doomed(&calls)).1, calls.take()), (vec![1000, 1000], 4));
}

#[test]
fn a_duration_may_be_an_associated_constant_or_arithmetic() {
    struct Slow;
    impl Slow {
        const LONGEST: Duration = secs(1);

        #[retry(policy = "immediate().max_retries(1)", rerun, max_hint = Self::LONGEST)]
        fn throttled() -> Result<(), Failure> {
            Err(Failure::Throttled(secs(2)))
        }
    }
    assert_eq!(timed(Slow::throttled).1, []);
    let hinted =
        || rerun!(max_hint = Slow::LONGEST + secs(2), Err::<(), _>(Failure::Throttled(secs(2))));
    assert_eq!(timed(hinted).1.len(), 3);
}

#[test]
#[should_panic(expected = "invalid retry policy")]
fn an_invalid_policy_panics_before_the_first_attempt() {
    let (policy, ran) = (Policy::exponential(secs(1), f64::NAN), Cell::new(false));
    let _ = rerun!(policy = policy, Ok::<_, ()>(ran.replace(true)));
}

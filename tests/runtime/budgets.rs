//! The adaptive budget on schedules, functions and operations. The adapters have their own tests.

use crate::failures::{Calls, Failure, ms, secs};
use semantic_retry::{
    Budget, Hedge, Operation, Policy, Properties, Reason, retry, retry_policy,
    testing::VirtualClock,
};
use std::{cell::RefCell, future::ready};

/// Leaves less than a tenth of a token, and a score of zero.
fn drain(budget: &Budget) {
    let schedule = retry_policy!(immediate().max_retries(1)).schedule().with_budget(budget);
    let calls = Calls::default();
    // Each call earns a tenth, so the one that can pay after one that could not leaves no more.
    for attempts in [1, 2] {
        while (schedule.retry(|| calls.fail(Failure::Flaky)), calls.take()).1 != attempts {}
    }
}

#[test]
fn a_retry_that_is_skipped_counts_and_the_caller_gets_the_last_failure() {
    let (clock, budget, calls) = (VirtualClock::new(), Budget::adaptive(), Calls::default());
    let (events, described, announced) = (RefCell::new(vec![]), Calls::default(), Calls::default());
    let schedule = retry_policy!(periodic(10ms).max_retries(1))
        .schedule()
        .with_budget(&budget)
        .with_properties(|_: &u32| (described.next(), Properties::new()).1)
        .on_retry(|_: &u32, _| _ = announced.next())
        .on_event(|event| events.borrow_mut().push(event.clone()));
    clock.run(|| drain(&budget));
    assert_eq!(clock.run(|| schedule.retry(|| Err::<(), _>(calls.next()))), Err(1));
    let events = events.take();
    assert_eq!(events.iter().map(|it| it.follows_skip()).collect::<Vec<_>>(), [false, true]);
    assert_eq!((events[1].attempt(), events[1].reason()), (1, Some(&Reason::Budget)));
    assert_eq!((calls.take(), described.take(), announced.take()), (1, 1, 1));
}

#[tokio::test]
async fn every_loop_waits_for_its_next_retry_after_a_skip() {
    static BUDGET: Budget = Budget::adaptive();
    static POLICY: Policy = retry_policy!(immediate().max_retries(3));
    #[retry(policy = POLICY, rerun, budget = BUDGET)]
    fn blocking(calls: &Calls) -> Result<u32, Failure> {
        calls.succeed_at(2)
    }
    #[retry(policy = POLICY, rerun, budget = BUDGET)]
    async fn asynchronous(calls: &Calls) -> Result<u32, Failure> {
        calls.succeed_at(2)
    }
    let (clock, calls) = (VirtualClock::new(), &Calls::default());
    let schedule = POLICY.schedule().with_budget(&BUDGET);
    let no_hedges = Hedge::after(secs(9)).max_hedges(0);
    let operation = Operation::new("GET", "kv://a").idempotent().with_budget(&BUDGET);
    let rule = semantic_retry::NamedPolicy::named("quick", POLICY.clone());
    let attempt = || ready(calls.succeed_at(2));
    for way in 0..7 {
        let call = async {
            drain(&BUDGET);
            let start = clock.elapsed();
            let outcome = match way {
                0 => blocking(calls),
                1 => asynchronous(calls).await,
                2 => schedule.retry(|| calls.succeed_at(2)),
                3 => schedule.retry_async(attempt).await,
                4 => schedule.clone().hedged(&no_hedges).retry_async(attempt).await,
                5 => operation.run(|| calls.succeed_at(2)),
                _ => operation.run_async(attempt).await,
            };
            (outcome, calls.take(), clock.elapsed() - start)
        };
        let seen = clock.run_async(semantic_retry::with_async(&rule, call)).await;
        assert_eq!(seen, (Ok(2), 2, ms(100)), "way {way}");
    }
}

#[test]
fn a_retry_that_gets_an_answer_costs_nothing() {
    let (clock, budget) = (VirtualClock::new(), Budget::adaptive());
    let policy = retry_policy!(immediate().only_when(transient).max_retries(1));
    let schedule = policy.schedule().with_budget(&budget);
    for answer in [Ok(()), Err(Failure::Status(404))] {
        for _ in 0..500 {
            let mut answers = [Err(Failure::Flaky), answer.clone()].into_iter();
            assert_eq!(clock.run(|| schedule.retry(|| answers.next().unwrap())), answer);
        }
    }
    assert_eq!((budget.available(), clock.elapsed()), (100, ms(0)));
}

#[test]
fn polls_and_conflicts_are_free() {
    let (clock, budget, calls) = (VirtualClock::new(), Budget::adaptive(), Calls::default());
    let schedule = retry_policy!(immediate().max_retries(500)).schedule().with_budget(&budget);
    let conflict = Properties::new().with("sql-state", "40001");
    clock.run(|| schedule.retry(|| calls.fail(conflict.clone()))).unwrap_err();
    let poll = schedule.until(|_: &u32| false);
    clock.run(|| poll.retry(|| Ok::<_, Failure>(calls.next()))).unwrap_err();
    assert_eq!((calls.take(), budget.available()), (2 * 501, 100));
}

#[tokio::test]
async fn a_skip_leaves_the_next_attempt_time_before_the_deadline() {
    let (clock, budget) = (VirtualClock::new(), Budget::adaptive());
    clock.run(|| drain(&budget));
    let schedule = retry_policy!(periodic(5ms).max_retries(9)).schedule().with_budget(&budget);
    let schedule = schedule.deadline(ms(100));
    let attempt = async || Err::<(), _>((clock.sleep(ms(2)).await, Failure::Flaky).1);
    assert_eq!(clock.run_async(schedule.retry_async(attempt)).await, Err(Failure::Flaky));
}

#[tokio::test(start_paused = true)]
async fn a_hedge_that_succeeds_gets_its_token_back() {
    let (hedge, budget) = (Hedge::after(secs(9)), Budget::adaptive());
    let schedule = retry_policy!(periodic(1s).max_retries(1)).schedule().with_budget(&budget);
    let schedule = schedule.hedged(&hedge);
    for _ in 0..10 {
        let calls = Calls::default();
        schedule.retry_async(|| ready(calls.succeed_at(2))).await.unwrap();
    }
    assert_eq!((hedge.stats().issued, budget.available()), (10, 100));
}

//! Nested retries add up; they do not multiply.

use crate::{
    failures::{Calls, Failure, secs},
    isolated,
};
use semantic_retry::{Hedge, Operation, Policy, Scope, retry, retry_policy, testing::VirtualClock};
use std::sync::Arc;
use tokio::time::Instant;

static LAYER: Policy = retry_policy!(periodic(1s).max_retries(3));

#[test]
fn three_layers_make_ten_attempts_in_each_call() {
    let calls = Calls::default();
    for _ in 0..2 {
        isolated(|| LAYER.retry(|| LAYER.retry(|| LAYER.retry(|| calls.fail(())))).unwrap_err());
        assert_eq!(calls.take(), 10);
    }
}

#[tokio::test(start_paused = true)]
async fn schedules_attributes_and_operations_nest_alike() {
    #[retry(policy = "periodic(1s).max_retries(3)", rerun)]
    async fn middle(calls: &Calls) -> Result<(), Failure> {
        Operation::new("GET", "kv://store")
            .idempotent()
            .run_async(|| async { calls.fail(Failure::Flaky) })
            .await
    }
    let calls = Calls::default();
    LAYER.retry_async(|| middle(&calls)).await.unwrap_err();
    assert_eq!(calls.take(), 10);
}

#[test]
fn a_layer_has_its_retries_again_once_it_succeeds() {
    let calls = Calls::default();
    let by_schedule =
        |outcome: &Result<(), Failure>| LAYER.retry(|| calls.fail(()).or(outcome.clone()));
    let by_operation = |outcome: &Result<(), Failure>| {
        Operation::new("GET", "kv://store").idempotent().run(|| calls.fail(()).or(outcome.clone()))
    };
    for inner in [&by_schedule as &dyn Fn(&_) -> _, &by_operation] {
        let attempts = || {
            let outcomes = [Err(Failure::Flaky), Err(Failure::Flaky), Ok(()), Err(Failure::Flaky)];
            Ok::<_, ()>(outcomes.map(|outcome| (inner(&outcome), calls.take()).1))
        };
        isolated(|| assert_eq!(Policy::never().retry(attempts), Ok([4, 1, 1, 4])));
    }
}

#[test]
fn other_dependencies_keep_their_retries() {
    #[retry(policy = "periodic(1s).max_retries(3)", rerun)]
    fn prices(calls: &Calls) -> Result<(), ()> {
        calls.fail(())
    }
    #[retry(policy = "periodic(1s).max_retries(3)", rerun)]
    fn stock(calls: &Calls) -> Result<(), ()> {
        calls.fail(())
    }
    let calls = Calls::default();
    let get =
        |uri| drop(Operation::new("GET", uri).idempotent().run(|| calls.fail(Failure::Flaky)));
    let built_afresh = || Policy::immediate().max_retries(1).retry(|| calls.fail(())).unwrap_err();
    let steps: [(&dyn Fn(), u32); 10] = [
        (&|| get("https://a.example/1"), 4),
        (&|| get("https://b.example/1"), 4),
        (&|| get("https://a.example/2"), 1),
        (&|| get("no uri"), 4),
        (&|| prices(&calls).unwrap_err(), 4),
        (&|| stock(&calls).unwrap_err(), 4),
        (&|| prices(&calls).unwrap_err(), 1),
        (&|| LAYER.retry(|| calls.fail(())).unwrap_err(), 4),
        (&built_afresh, 2),
        (&built_afresh, 1),
    ];
    let attempts = || Ok::<_, ()>(steps.map(|(step, _)| (step(), calls.take()).1));
    isolated(|| {
        assert_eq!(Policy::never().retry(attempts), Ok(steps.map(|(_, expected)| expected)))
    });
}

#[test]
fn an_operation_keeps_its_retries_under_another_rule() {
    let calls = Calls::default();
    let get =
        || Operation::new("GET", "kv://store").idempotent().run(|| calls.fail(Failure::Flaky));
    let other = retry_policy!(named("other", immediate().max_retries(1)));
    isolated(|| {
        drop(Policy::never().retry(|| get().or_else(|_| semantic_retry::with(&other, get))))
    });
    assert_eq!(calls.take(), 4 + 2);
}

#[test]
fn a_filtered_failure_uses_nothing_up() {
    let (inner, calls) =
        (retry_policy!(immediate().only_when(transient).max_retries(3)), Calls::default());
    let both = || {
        inner
            .retry(|| calls.fail(Failure::Denied))
            .or_else(|_| inner.retry(|| calls.fail(Failure::Flaky)))
    };
    isolated(|| Policy::never().retry(both));
    assert_eq!(calls.take(), 1 + 4);
}

#[test]
fn a_reconnect_loop_that_resets_gives_the_layers_inside_their_retries_back() {
    let (clock, calls, sessions) = (VirtualClock::new(), Calls::default(), Calls::default());
    let session = || {
        LAYER.retry(|| calls.fail(())).unwrap_err();
        clock.advance(secs(100));
        if sessions.next() < 3 { Err(()) } else { Ok(()) }
    };
    clock.run(|| LAYER.schedule().reset_after(secs(60)).retry(session)).unwrap();
    assert_eq!(calls.take(), 3 * 4);
}

#[tokio::test(start_paused = true)]
async fn no_layer_starts_a_wait_that_ends_after_an_enclosing_deadline() {
    let (outer, inner) =
        (Policy::never().schedule().deadline(secs(5)), retry_policy!(periodic(2s).forever()));
    let start = Instant::now();
    let outcome =
        outer.retry_async(|| inner.retry_async(|| async { Err::<(), _>(Failure::Flaky) })).await;
    assert_eq!((outcome, start.elapsed()), (Err(Failure::Flaky), secs(4)));
}

#[test]
fn no_layer_retries_sooner_than_an_inner_hint_even_if_the_error_loses_it() {
    let outer = retry_policy!(periodic(1s).max_retries(1));
    let hinted = |hint| {
        move || {
            Policy::never()
                .retry(|| Err::<(), _>(Failure::Throttled(secs(hint))))
                .map_err(|_| "lost")
        }
    };
    assert!(isolated(|| outer.retry(hinted(30)))[0] >= secs(30));
    assert_eq!(isolated(|| outer.retry(hinted(600))), []);
    assert_eq!(isolated(|| outer.schedule().ignore_hints().retry(hinted(30))), [secs(1)]);
}

#[tokio::test(start_paused = true)]
async fn attach_carries_the_enclosing_layers_into_a_task() {
    for (attached, expected) in [(true, 7), (false, 16)] {
        let calls = Arc::new(Calls::default());
        let spawn = || {
            let calls = Arc::clone(&calls);
            let inner = async move { LAYER.retry_async(|| async { calls.fail(()) }).await };
            let task = if attached {
                tokio::spawn(Scope::current().attach(inner))
            } else {
                tokio::spawn(inner)
            };
            async { task.await.unwrap() }
        };
        LAYER.retry_async(spawn).await.unwrap_err();
        assert_eq!(calls.take(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sibling_that_is_already_retrying_is_not_cut_short() {
    let calls = Calls::default();
    let inner = async |delay| {
        tokio::time::sleep(delay).await;
        LAYER.retry_async(|| async { calls.fail(()) }).await
    };
    Policy::never()
        .retry_async(|| async { tokio::join!(inner(secs(0)), inner(secs(2))).0 })
        .await
        .unwrap_err();
    assert_eq!(calls.take(), 8);
}

#[tokio::test(start_paused = true)]
async fn retries_that_a_filter_or_a_deadline_ends_add_up_too() {
    let staged = retry_policy!(
        immediate()
            .max_retries(3)
            .and_then(periodic(1s).only_when(status_code == 429).max_retries(2))
    );
    let calls = Calls::default();
    staged.retry(|| staged.retry(|| staged.retry(|| calls.fail(Failure::Flaky)))).unwrap_err();
    assert_eq!(calls.take(), 10);
    let inner = retry_policy!(periodic(1s).forever()).schedule().deadline(secs(4));
    LAYER
        .retry_async(|| inner.retry_async(|| async { calls.fail(Failure::Flaky) }))
        .await
        .unwrap_err();
    assert_eq!(calls.take(), 7);
}

#[test]
fn a_job_that_is_never_ready_leaves_other_jobs_their_polls() {
    let poll = |ready_at| {
        let polls = Calls::default();
        LAYER
            .schedule()
            .until(move |n: &u32| *n == ready_at)
            .retry(|| Ok::<_, Failure>(polls.next()))
    };
    let outage = || LAYER.retry(|| Err::<u32, _>(Failure::Flaky));
    let jobs = || Ok::<_, ()>([poll(99), poll(2), outage(), poll(2)]);
    let expected = [Err(Failure::Pending), Ok(2), Err(Failure::Flaky), Ok(2)];
    isolated(|| assert_eq!(Policy::never().retry(jobs), Ok(expected)));
}

#[test]
fn an_inner_hint_slows_an_endless_loop_and_does_not_end_it() {
    let calls = Calls::default();
    let session = || {
        Policy::never().retry(|| Err::<(), _>(Failure::Throttled(secs(u64::MAX)))).unwrap_err();
        calls.succeed_at(2)
    };
    let waits = isolated(|| retry_policy!(periodic(1s).forever()).retry(session).unwrap());
    assert!((secs(60)..secs(72)).contains(&waits[0]));
}

#[tokio::test(start_paused = true)]
async fn a_layer_that_is_out_of_hedges_is_not_spent_while_its_attempts_run() {
    let (hedge, calls) = (Hedge::after(secs(1)).max_hedges(9), Calls::default());
    let hedged = LAYER.schedule().hedged(&hedge);
    let slow = || async {
        tokio::time::sleep(secs(60)).await;
        Ok::<_, ()>(())
    };
    let sibling = async || {
        tokio::time::sleep(secs(10)).await;
        LAYER.retry_async(|| async { calls.fail(()) }).await
    };
    let both = || async { tokio::join!(hedged.retry_async(slow), sibling()).0 };
    Policy::never().retry_async(both).await.unwrap();
    assert_eq!((hedge.stats().issued, calls.take()), (3, 4));
}

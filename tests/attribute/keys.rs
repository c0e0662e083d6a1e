//! The keys of `rerun`.

use crate::failures::{Calls, Failure, secs};
use semantic_retry::{
    Budget, Event, Policy, Properties, Registry, policies, retry, retry_policy,
    testing::VirtualClock,
};
use std::{sync::Mutex, time::Duration};

fn waits<T, E>(call: impl FnOnce() -> Result<T, E>) -> Vec<u64> {
    let clock = VirtualClock::new();
    assert!(clock.run(call).is_err());
    clock.sleeps().iter().map(Duration::as_secs).collect()
}

#[test]
fn when_properties_and_hint_from() {
    #[retry(policy = "periodic(1s).only_when(transient).max_retries(5)", rerun, when = |n| *n < 3)]
    fn chosen(calls: &Calls) -> Result<(), u32> {
        Err(calls.next())
    }
    fn describe(text: &impl AsRef<str>) -> Properties {
        Properties::new().with("status-code", text.as_ref())
    }
    #[retry(
        policy = "periodic(1s).only_when(status_code == 503).max_retries(1)",
        rerun,
        properties = describe,
        hint_from = |_| Some(secs(4)),
    )]
    fn described(status: &str) -> Result<(), String> {
        Err(status.to_owned())
    }
    assert_eq!(waits(|| chosen(&Calls::default())), [1, 1]);
    assert_eq!((waits(|| described("503")), waits(|| described("404"))), (vec![4], vec![]));
}

#[test]
fn with_when_the_errors_own_hint_still_counts() {
    #[retry(policy = "periodic(1s).max_retries(1)", rerun, when = |_| true, max_hint = "4s")]
    fn bounded(hint: u64) -> Result<(), Failure> {
        Err(Failure::Throttled(secs(hint)))
    }
    #[retry(policy = "periodic(1s).max_retries(1)", rerun, ignore_hints)]
    fn deaf() -> Result<(), Failure> {
        Err(Failure::Throttled(secs(4)))
    }
    assert_eq!(
        [waits(|| bounded(4)), waits(|| bounded(5)), waits(deaf)],
        [vec![4], vec![], vec![1]]
    );
}

#[test]
fn until_and_reset_after() {
    #[retry(policy = "exponential(1s).max_retries(2)", rerun, until = |n| *n == 9, reset_after = "1m")]
    fn poll(clock: &VirtualClock, calls: &Calls) -> Result<u32, Failure> {
        let attempt = calls.next();
        clock.advance(secs(if attempt == 3 { 60 } else { 0 }));
        Ok(attempt)
    }
    let clock = VirtualClock::new();
    assert_eq!(clock.run(|| poll(&clock, &Calls::default())), Err(Failure::Pending));
    assert_eq!(clock.sleeps(), [1, 2, 1, 2].map(secs));
}

#[tokio::test(start_paused = true)]
async fn timeout_and_deadline() {
    const PATIENCE: Duration = secs(3);
    #[retry(policy = "periodic(1s)", rerun, timeout = PATIENCE, deadline = "10s")]
    async fn hangs(calls: &Calls) -> Result<(), Failure> {
        calls.next();
        std::future::pending().await
    }
    let (start, calls) = (tokio::time::Instant::now(), Calls::default());
    assert_eq!(
        (hangs(&calls).await, calls.take(), start.elapsed()),
        (Err(Failure::Slow), 3, secs(10))
    );
}

#[test]
fn a_budget_with_two_retries_left_allows_three_calls_and_no_last_sleep() {
    static BUDGET: Budget = Budget::new(0.5, 2);
    #[retry(policy = "periodic(1s).max_retries(100)", rerun, budget = BUDGET)]
    fn spend() -> Result<(), ()> {
        Err(())
    }
    assert_eq!([waits(spend), waits(spend), waits(spend)], [vec![1, 1], vec![], vec![1]]);
}

#[test]
fn observers() {
    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    fn log(event: &Event) {
        SEEN.lock().unwrap().push(event.to_string());
    }
    #[retry(
        policy = "periodic(1s).max_retries(1)",
        rerun,
        on_event = log,
        on_retry = |error, wait| SEEN.lock().unwrap().push(format!("{error} {wait:?}")),
    )]
    fn observed() -> Result<(), &'static str> {
        Err("busy")
    }
    waits(observed);
    let expected = [
        "attempt 1 failed with &str; retrying in 1s",
        "busy 1s",
        "attempt 2 failed with &str; giving up: the retries are used up",
    ];
    let seen = SEEN.lock().unwrap();
    assert!(seen[0].starts_with("observed (attribute::keys:"));
    assert_eq!(seen.iter().filter_map(|it| it.rsplit("): ").next()).collect::<Vec<_>>(), expected);
}

#[test]
fn rule_follows_the_registry_and_falls_back_on_the_policy() {
    #[retry(policy = "periodic(1s).max_retries(1)", rerun, rule = "tuned")]
    fn tunable() -> Result<(), ()> {
        Err(())
    }
    Registry::new().enter(|| {
        assert_eq!(waits(tunable), [1]);
        semantic_retry::set(retry_policy!(
            named("tuned", periodic(2s).within(5s)).applies_when(false)
        ))
        .unwrap();
        assert_eq!(waits(tunable), [2, 2]);
    });
}

#[test]
fn a_tuned_rule_does_not_bring_back_what_except_when_leaves_out() {
    #[retry(policy = "waits([1s]).except_when(status_code == 400)", rerun, rule = "tuned")]
    fn tunable(status: u16) -> Result<(), Failure> {
        Err(Failure::Status(status))
    }
    Registry::new().enter(|| {
        let tuned = retry_policy!(named("tuned", waits([2s]).except_when(status_code == 429)));
        semantic_retry::set(tuned).unwrap();
        assert_eq!(waits(|| tunable(503)), [2]);
        assert!(waits(|| tunable(400)).is_empty());
    });
}

#[test]
fn policy_may_name_a_static_and_rerun_installs_no_override() {
    struct Client;
    impl Client {
        const POLICY: Policy = retry_policy!(periodic(3s).within(7s));

        #[retry(policy = Self::POLICY, rerun)]
        fn call() -> Result<(), Failure> {
            assert_eq!(policies(), []);
            Err(Failure::Flaky)
        }
    }
    assert_eq!(Registry::new().enter(|| waits(Client::call)), [3, 3]);
}

#[test]
fn a_time_limit_anywhere_in_a_literal_runs_from_the_start_of_the_call() {
    #[retry(policy = "never().union(periodic(1s).within(2s))", rerun)]
    fn limited() -> Result<(), ()> {
        Err(())
    }
    let clock = VirtualClock::new();
    clock.advance(secs(3600));
    assert_eq!((clock.run(limited), clock.sleeps()), (Err(()), vec![secs(1); 2]));
}

//! `semantic_retry::adapter`, as the author of another adapter uses it.

use semantic_retry::{
    Classify, Hedge, Operation,
    adapter::{Attempt, Request, Retrier},
    retry_policy,
    testing::VirtualClock,
};
use std::{
    io,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

struct Read(&'static str);

impl Request for Read {
    type Outcome = io::Result<()>;

    fn destination(&self) -> &str {
        self.0
    }

    fn operation(&self) -> Operation<'_> {
        Operation::new("GET", "kv://cache/a").idempotent()
    }

    fn failure(&self, outcome: &io::Result<()>) -> Option<impl Classify> {
        outcome.as_ref().err()
    }

    fn is_read(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn no_credential_becomes_the_name_of_a_destination() {
    let retrier = Retrier::new().hedged(Hedge::after(Duration::from_secs(1)));
    for destination in ["ann:secret@db:1", "db:1;password=secret", "kv://ann:secret/1", "a=secret"]
    {
        retrier.run_async(&Read(destination), |_| async { Ok(()) }).await.unwrap();
    }
    assert_eq!(Vec::from_iter(retrier.hedges().into_keys()), ["", "db:1"]);
}

#[test]
fn the_users_of_one_host_share_its_budget() {
    let retrier = Retrier::new().budget_per_destination(0.0, 2);
    let attempts = ["ann:a@db:1", "bob:b@db:1", "ann:a@db:2"].map(|destination| {
        let mut last = 0;
        let fail = |attempt: Attempt| {
            last = attempt.number();
            Err(io::ErrorKind::TimedOut.into())
        };
        VirtualClock::new().run(|| retrier.run(&Read(destination), fail)).unwrap_err();
        last
    });
    assert_eq!(attempts, [3, 1, 3]);
}

/// A read that has a second in all, and counts its own events.
#[derive(Default)]
struct Hurried(AtomicU32);

impl Request for Hurried {
    type Outcome = io::Result<()>;

    fn destination(&self) -> &str {
        "cache"
    }

    fn operation(&self) -> Operation<'_> {
        let count = |_: &_| _ = self.0.fetch_add(1, Relaxed);
        Operation::new("GET", "kv://cache/a").idempotent().on_event(count)
    }

    fn failure(&self, outcome: &io::Result<()>) -> Option<impl Classify> {
        outcome.as_ref().err()
    }

    fn deadline(&self) -> Option<Duration> {
        Some(Duration::from_secs(1))
    }
}

#[test]
fn a_blocking_attempt_and_the_calls_inside_it_know_the_deadline() {
    let (clock, mut left) = (VirtualClock::new(), vec![]);
    let patient = retry_policy!(periodic(1m).max_retries(1));
    let attempt = |attempt: Attempt| {
        left.push(attempt.time_left().unwrap());
        patient.retry(|| Err(io::ErrorKind::TimedOut.into()))
    };
    clock.run(|| Retrier::new().run(&Hurried::default(), attempt)).unwrap_err();
    assert_eq!(left[..2], [Duration::from_secs(1), Duration::from_secs(1) - clock.sleeps()[0]]);
    assert!(clock.sleeps().iter().sum::<Duration>() < Duration::from_secs(1));
}

#[test]
fn the_observers_of_a_request_and_of_its_retrier_both_hear() {
    static HEARD: AtomicU32 = AtomicU32::new(0);
    let retrier = Retrier::new().on_event(|_| _ = HEARD.fetch_add(1, Relaxed));
    let request = Hurried::default();
    retrier.run(&request, |_| Err(io::ErrorKind::NotFound.into())).unwrap_err();
    assert_eq!([&request.0, &HEARD].map(|count| count.load(Relaxed)), [1, 1]);
}

#[test]
fn the_guides_adapter_is_under_sixty_lines() {
    let example = include_str!("../../../../docs/adapters.md").split("```").nth(1).unwrap();
    let shown = example.lines().skip(1).filter(|line| *line != "#" && !line.starts_with("# "));
    assert!(shown.count() < 60);
}

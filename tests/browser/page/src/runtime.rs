//! Schedules, `rerun` and the rest of what needs a clock.

use crate::Server;
use futures_lite::future::{or, zip};
use gloo_timers::future::sleep;
use semantic_retry::{
    Classify, Registry, Singleflight, Source, TimedOut, reqwest::CheckStatus, retry, retry_policy,
};
use std::{cell::Cell, error::Error, fmt, future, time::Duration};
use web_time::Instant;

const MILLI: Duration = Duration::from_millis(1);

pub async fn a_schedule_waits_and_lets_the_page_run() {
    let (start, attempts) = (Instant::now(), Cell::new(0));
    let policy = retry_policy!(periodic(50ms).max_retries(2));
    let failing = policy.retry_async(|| async {
        attempts.set(attempts.get() + 1);
        Err::<(), _>(TimedOut)
    });
    let beside = async {
        sleep(MILLI).await;
        attempts.get()
    };
    let (outcome, attempts_meanwhile) = zip(failing, beside).await;
    assert!(outcome.is_err() && attempts_meanwhile < 3);
    assert_eq!(attempts.get(), 3);
    assert!(start.elapsed() >= 95 * MILLI);
}

pub async fn a_blocking_schedule_waits() {
    let start = Instant::now();
    retry_policy!(periodic(20ms).max_retries(2)).retry(|| Err::<(), _>(TimedOut)).unwrap_err();
    assert!(start.elapsed() >= 39 * MILLI);
}

pub async fn jitter_differs_between_calls() {
    let policy = retry_policy!(periodic(1s).with_full_jitter().max_retries(5));
    assert!(policy.delays().ne(policy.delays()));
}

pub async fn a_timeout_cancels_an_attempt_and_a_long_one_does_not() {
    let schedule = || retry_policy!(immediate().max_retries(1)).schedule();
    let hang = future::pending::<Result<(), TimedOut>>;
    schedule().timeout(10 * MILLI).retry_async(hang).await.unwrap_err();

    // This is more than one `setTimeout` can wait.
    let patient = schedule().timeout(Duration::from_secs(30 * 24 * 3600));
    let page = async { Ok(sleep(50 * MILLI).await) };
    or(patient.retry_async(hang), page).await.unwrap();
}

pub async fn a_derived_error_is_found_inside_anyhow() {
    #[derive(Classify, Debug)]
    #[classify(transient)]
    struct Busy;

    impl fmt::Display for Busy {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("busy")
        }
    }

    impl Error for Busy {}

    #[retry(policy = "periodic(1ms).only_when(transient).max_retries(2)", rerun)]
    async fn call(attempts: &Cell<u32>) -> anyhow::Result<()> {
        attempts.set(attempts.get() + 1);
        Err(Busy.into())
    }
    let attempts = Cell::new(0);
    call(&attempts).await.unwrap_err();
    assert_eq!(attempts.get(), 3);
}

pub async fn singleflight_shares_one_call() {
    let flights = Singleflight::new();
    let answer = |value| async move {
        let wait = retry_policy!(periodic(5ms).max_retries(1));
        wait.retry_async(|| async { Err::<(), _>(TimedOut) }).await.unwrap_err();
        value
    };
    let both = zip(flights.run_async("key", || answer(1)), flights.run_async("key", || answer(2)));
    assert_eq!(both.await, (1, 1));
    assert_eq!(flights.run("key", || 3), 3);
    assert_eq!(flights.run_within("key", MILLI, || 4).unwrap(), 4);
}

/// Halts come only from a store, which is a file.
pub async fn loading_a_store_gives_no_halt_and_no_panic() {
    let error = Registry::new().load(&Source::new("prod").store("store.yaml")).unwrap_err();
    assert!(error.to_string().contains("store.yaml"), "{error}");
}

pub async fn rerun_repeats_a_download(server: &Server) {
    #[retry(policy = "exponential(5ms).only_when(transient).max_retries(4)", rerun)]
    async fn download(url: &str) -> anyhow::Result<String> {
        Ok(reqwest::get(url).await?.check_status()?.text().await?)
    }
    assert_eq!(download(&server.play("download", "503,broken,cut,200")).await.unwrap(), "4");

    #[retry(policy = "exponential(5ms).only_when(transient).max_retries(4)", rerun)]
    async fn decode(url: &str) -> anyhow::Result<bool> {
        Ok(reqwest::get(url).await?.json().await?)
    }
    decode(&server.play("decode", "200")).await.unwrap_err();
    assert_eq!(server.seen("decode").await.len(), 1, "wrong JSON is not transient");
}

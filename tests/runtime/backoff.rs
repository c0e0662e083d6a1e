//! `policy.backoff()`.

use crate::{
    failures::{Failure, secs},
    isolated,
};
use futures_lite::future::{block_on, or};
use semantic_retry::{Reason, retry_policy, testing::VirtualClock};
use std::sync::mpsc;

#[test]
fn it_follows_filters_and_hints_and_reports_events() {
    let (sender, events) = mpsc::channel();
    let mut backoff = retry_policy!(exponential(1s).only_when(transient).max_retries(3))
        .backoff()
        .on_event(move |event| sender.send(event.reason().cloned()).unwrap());
    let waits = isolated(|| {
        assert!(backoff.sleep(&Failure::Flaky) && backoff.sleep(&Failure::Throttled(secs(10))));
        assert!(!backoff.sleep(&Failure::Denied) && !backoff.sleep(&Failure::Flaky));
        assert_eq!(backoff.failures(), 4);
        backoff.reset();
        assert!(backoff.sleep(&Failure::Flaky));
    });
    assert!(matches!(Vec::from_iter(waits.iter().map(|it| it.as_secs()))[..], [1, 10 | 11, 1]));
    let expected = [None, None, Some(Reason::Filtered), Some(Reason::Exhausted), None];
    assert_eq!(Vec::from_iter(events.try_iter()), expected);
}

#[test]
fn its_time_limit_counts_from_the_first_failure() {
    let (clock, mut backoff) =
        (VirtualClock::new(), retry_policy!(periodic(1s).within(2500ms)).backoff());
    for _ in 0..2 {
        clock.advance(secs(3600));
        assert_eq!(clock.run(|| [(); 3].map(|()| backoff.sleep(&()))), [true, true, false]);
        backoff.reset();
    }
}

#[test]
fn a_dropped_wait_goes_on_for_the_same_failure_and_ends_for_another() {
    fn sent<F: Future + Send>(future: F) -> F {
        future
    }
    let (clock, mut backoff) =
        (VirtualClock::new(), retry_policy!(exponential(10s).max_retries(2)).backoff());
    block_on(clock.run_async(async {
        let tick = || async {
            clock.sleep(secs(3)).await;
            false
        };
        while !or(backoff.wait(&()), tick()).await {}
        assert_eq!((clock.elapsed(), backoff.failures()), (secs(10), 1));
        assert!(!or(sent(backoff.wait(&Failure::Flaky)), tick()).await);
        assert!(!backoff.wait(&Failure::Fatal).await);
    }));
    assert_eq!(clock.elapsed(), secs(13));
}

#[test]
fn a_success_ends_the_cut_of_an_enclosing_layer() {
    let policy = retry_policy!(immediate().max_retries(1));
    let waits = isolated(|| {
        policy.retry(|| {
            let mut backoff = retry_policy!(periodic(1s).max_retries(3)).backoff();
            backoff.reset();
            while backoff.sleep(&()) {}
            Err::<(), ()>(())
        })
    });
    assert_eq!(waits.iter().sum::<std::time::Duration>(), secs(6));
}

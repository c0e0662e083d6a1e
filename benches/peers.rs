//! The cost of a retry wrapper around a trivial call, beside the peers, in one run.
//!
//! Each contestant follows `exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)`,
//! or the nearest that its library can say, inside a function that is not inlined.
//!
//! An async `rerun` polls its body as a second future inside the function's own, so it pays for two
//! state machines where the loop by hand pays for one. A failure costs more than backon's because it
//! also checks halts, hints, nesting, deadlines and budgets, and reports an event. Either cost
//! vanishes beside a wait of a millisecond.

use backon::{BackoffBuilder, BlockingRetryable, ConstantBuilder, ExponentialBuilder, Retryable};
use bench_support::{header, race, repeat, row, show};
use semantic_retry::{Policy, retry_policy};
use std::{
    hint::black_box,
    pin::pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

type Reply = Result<u64, &'static str>;

const BASE: Duration = Duration::from_millis(200);
const CAP: Duration = Duration::from_secs(5);
const BACKON: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(BASE)
    .with_max_delay(CAP)
    .with_jitter()
    .with_max_times(5);
static POLICY: Policy =
    retry_policy!(exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5));

#[inline(always)]
fn work(input: u64) -> Reply {
    if input == 0 { Err("failed") } else { Ok(input + 1) }
}

fn hand_written_wait(retry: u32) -> Duration {
    let millis = (200_u64 << retry).clamp(100, 5000) as f64;
    Duration::from_micros((millis * (1000.0 + 150.0 * fastrand::f64())) as u64)
}

mod blocking {
    use super::*;

    #[inline(never)]
    pub fn bare(input: u64) -> Reply {
        work(input)
    }

    #[inline(never)]
    #[semantic_retry::retry(
        policy = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)",
        rerun
    )]
    pub fn rerun(input: u64) -> Reply {
        work(input)
    }

    #[inline(never)]
    #[semantic_retry::retry(
        policy = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)"
    )]
    pub fn overriding(input: u64) -> Reply {
        work(input)
    }

    #[inline(never)]
    pub fn schedule(input: u64) -> Reply {
        POLICY.retry(|| work(input))
    }

    #[inline(never)]
    pub fn backon(input: u64) -> Reply {
        BlockingRetryable::retry(|| work(input), BACKON).call()
    }

    #[inline(never)]
    pub fn retry_crate(input: u64) -> Reply {
        let waits = retry::delay::Exponential::from_millis_with_factor(200, 2.0);
        let waits = waits.map(|wait| wait.min(CAP).mul_f64(1.0 + 0.15 * fastrand::f64())).take(5);
        retry::retry(waits, || work(input)).map_err(|gave_up| gave_up.error)
    }

    #[inline(never)]
    pub fn by_hand(input: u64) -> Reply {
        let mut retries = 0;
        loop {
            match work(input) {
                Err(_) if retries < 5 => std::thread::sleep(hand_written_wait(retries)),
                done => return done,
            }
            retries += 1;
        }
    }
}

mod asynchronous {
    use super::*;

    pub async fn bare(input: u64) -> Reply {
        work(input)
    }

    #[semantic_retry::retry(
        policy = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)",
        rerun
    )]
    pub async fn rerun(input: u64) -> Reply {
        bare(input).await
    }

    #[semantic_retry::retry(
        policy = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)"
    )]
    pub async fn overriding(input: u64) -> Reply {
        bare(input).await
    }

    pub async fn schedule(input: u64) -> Reply {
        POLICY.retry_async(|| bare(input)).await
    }

    pub async fn backon(input: u64) -> Reply {
        Retryable::retry(|| bare(input), BACKON).await
    }

    pub async fn tokio_retry(input: u64) -> Reply {
        use tokio_retry::strategy::{ExponentialBackoff, jitter};
        let waits =
            ExponentialBackoff::from_millis(2).factor(100).max_delay(CAP).map(jitter).take(5);
        tokio_retry::Retry::start(waits, || bare(input)).await
    }

    pub async fn tryhard(input: u64) -> Reply {
        tryhard::retry_fn(|| bare(input)).retries(5).exponential_backoff(BASE).max_delay(CAP).await
    }

    pub async fn by_hand(input: u64) -> Reply {
        let mut retries = 0;
        loop {
            match bare(input).await {
                Err(_) if retries < 5 => {
                    Box::pin(tokio::time::sleep(hand_written_wait(retries))).await
                }
                done => return done,
            }
            retries += 1;
        }
    }

    /// The size that the others are measured over: the same call in a plain `async fn`.
    pub async fn unwrapped(input: u64) -> Reply {
        bare(input).await
    }
}

/// Calls that fail `FAILURES` times and then succeed, with zero waits and no rule, halt or observer.
mod failing {
    use super::*;

    pub const FAILURES: u32 = 100;
    static IMMEDIATE: Policy = retry_policy!(immediate().max_retries(100));

    #[inline(always)]
    fn attempt(failures_left: &mut u32) -> Reply {
        let Some(left) = black_box(*failures_left).checked_sub(1) else { return Ok(1) };
        *failures_left = left;
        Err("failed")
    }

    #[inline(never)]
    #[semantic_retry::retry(policy = "immediate().max_retries(100)", rerun)]
    pub fn rerun(failures: &mut u32) -> Reply {
        attempt(failures)
    }

    #[inline(never)]
    pub fn schedule(failures: &mut u32) -> Reply {
        IMMEDIATE.retry(|| attempt(failures))
    }

    #[inline(never)]
    pub fn backon(failures: &mut u32) -> Reply {
        let backoff = ConstantBuilder::new().with_delay(Duration::ZERO).with_max_times(100);
        BlockingRetryable::retry(|| attempt(failures), backoff).call()
    }

    #[inline(never)]
    pub fn by_hand(failures: &mut u32) -> Reply {
        let mut retries = 0;
        loop {
            match attempt(failures) {
                Err(_) if retries < 100 => retries += 1,
                done => return done,
            }
        }
    }
}

/// Adds up waits as a caller's `for` loop does: the iterator's type is known, so each library is
/// inlined as far as it allows another crate to.
#[inline(never)]
fn total<I: Iterator<Item = Duration>>(waits: impl FnOnce() -> I) -> Duration {
    waits().sum()
}

/// Polls a future that the optimiser must take as it finds it in memory, as an executor does.
#[inline(always)]
fn finish(future: impl Future<Output = Reply>) -> u64 {
    match black_box(pin!(future)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(value)) => value,
        _ => unreachable!("the first attempt succeeds"),
    }
}

/// Prints a row for each of ours. `figures` holds ours, then `peers` peers, then a hand-written loop.
fn report(
    work: &str,
    figures: &[(&str, f64)],
    peers: usize,
    judged_by: Option<&str>,
    show: fn(f64) -> String,
) {
    let (ours, rest) = figures.split_at(figures.len() - peers - 1);
    let (peers, by_hand) = rest.split_at(peers);
    let counted = peers.iter().filter(|(name, _)| judged_by.is_none_or(|peer| peer == *name));
    let (best, cost) = counted.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a peer");
    let peers: Vec<_> =
        peers.iter().map(|(name, figure)| format!("{name} {}", show(*figure))).collect();
    for (name, figure) in ours {
        let ratio =
            if *cost == 0.0 { "–".into() } else { format!("{:.2} of {best}", figure / cost) };
        row(&[
            format!("{work}: {name}"),
            show(*figure),
            peers.join(", "),
            show(by_hand[0].1),
            ratio,
        ]);
    }
}

fn main() {
    use asynchronous as a;
    use blocking as b;
    header(&["Work", "semantic-retry", "Peers", "By hand", "Ratio"]);

    macro_rules! each {
        ($measure:ident: $($name:literal $function:path),*) => { Vec::from([$($measure!($name, $function)),*]) };
    }
    macro_rules! polled {
        ($name:literal, $function:path) => {
            repeat($name, || finish($function(black_box(1))))
        };
    }
    macro_rules! called {
        ($name:literal, $function:path) => {
            repeat($name, || $function(black_box(1)).unwrap())
        };
    }
    macro_rules! bytes {
        ($name:literal, $function:path) => {
            ($name, (size_of_val(&$function(1)) - size_of_val(&a::unwrapped(1))) as f64)
        };
    }
    macro_rules! allocations {
        ($name:literal, $function:path) => {
            (
                $name,
                allocation_counter::measure(|| assert_eq!(finish($function(1)), 2)).count_total
                    as f64,
            )
        };
    }
    macro_rules! all_async {
        ($measure:ident) => {
            each!($measure: "`rerun`" a::rerun, "override" a::overriding, "`retry_async`" a::schedule,
                "(the bare call)" a::unwrapped, "tokio-retry" a::tokio_retry, "tryhard" a::tryhard, "backon" a::backon, "" a::by_hand)
        };
    }

    report("async, first attempt succeeds", &race(all_async!(polled)), 3, None, show);
    let blocking = each!(called: "`rerun`" b::rerun, "override" b::overriding, "`retry`" b::schedule,
        "(the bare call)" b::bare, "backon" b::backon, "retry" b::retry_crate, "" b::by_hand);
    report("blocking, first attempt succeeds", &race(blocking), 2, Some("backon"), show);
    report("bytes added to the future", &all_async!(bytes), 3, None, |bytes| bytes.to_string());

    macro_rules! failed {
        ($name:literal, $function:path) => {
            repeat($name, || $function(&mut black_box(failing::FAILURES)).unwrap())
        };
    }
    let mut failures = race(each!(failed: "`rerun`" failing::rerun, "`retry`" failing::schedule,
        "backon" failing::backon, "" failing::by_hand));
    failures.iter_mut().for_each(|(_, nanos)| *nanos /= f64::from(failing::FAILURES));
    report("one failure decided", &failures, 1, None, show);

    // Both policies are hidden behind a reference, so that neither is copied or folded away.
    let waits = race(vec![
        repeat("`delays`", || total(|| black_box(&POLICY).delays())),
        repeat("backon", || total(|| black_box(&BACKON).build())),
        repeat("", || total(|| (0..black_box(5)).map(hand_written_wait))),
    ]);
    report("five waits computed", &waits, 1, None, show);
    report("allocations on success", &all_async!(allocations), 3, None, |count| count.to_string());
}

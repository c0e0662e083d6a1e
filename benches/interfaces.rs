//! Each way of making and running a policy: at the usual size and at ten times it, on one thread and
//! with a second one doing the same.
//!
//! Failures have zero waits. A success with `within` costs more because it reads the clock.

use backon::{BlockingRetryable, ConstantBuilder};
use bench_support::{header, race, repeat, row, show};
use semantic_retry::{
    Budget, Operation, Policy, Predicate, Prop, Properties, Registry, retry, retry_policy,
};
use std::{
    hint::black_box,
    io,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

const USUAL: &str =
    "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).only_when(transient).max_retries(5)";

/// `stages` policies of the usual size, one after another, each with its own filter.
fn built(stages: u64) -> Policy {
    let stage = |n: u64| {
        Policy::exponential(Duration::from_millis(200 + n), 2.0)
            .clamp(Duration::from_millis(100), Duration::from_secs(5))
            .with_jitter(0.15)
            .only_when(if n == 0 { Predicate::transient() } else { Prop::STATUS_CODE.gte(500 - n) })
            .max_retries(5)
    };
    (1..stages).fold(stage(0), |policy, n| policy.and_then(stage(n)))
}

/// An attempt that fails `failures` times, and then succeeds.
fn flaky(mut failures: u32) -> impl FnMut() -> io::Result<u32> {
    move || match black_box(failures).checked_sub(1) {
        Some(left) => {
            failures = left;
            Err(io::ErrorKind::TimedOut.into())
        }
        None => Ok(7),
    }
}

#[retry(policy = "immediate().only_when(transient).max_retries(99)", rerun)]
fn rerun(attempt: &mut impl FnMut() -> io::Result<u32>) -> io::Result<u32> {
    attempt()
}

#[retry(policy = "immediate().max_retries(99)")]
fn overriding(depth: u32, attempt: impl FnMut() -> io::Result<u32>) -> io::Result<u32> {
    if depth > 1 { overriding(depth - 1, attempt) } else { operation(attempt) }
}

fn operation(attempt: impl FnMut() -> io::Result<u32>) -> io::Result<u32> {
    Operation::new("GET", black_box("https://api.example.com/v1/items")).idempotent().run(attempt)
}

/// Prints the time of `work` at sizes 1 and 10, and at size 1 beside another thread.
fn measure<R>(name: &str, work: impl Fn(u32) -> R + Sync) {
    let alone = race(vec![repeat("", || work(black_box(1))), repeat("", || work(black_box(10)))]);
    let done = AtomicBool::new(false);
    let contended = thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Relaxed) {
                black_box(work(black_box(1)));
            }
        });
        // The mean, since the best round would be one in which the other thread was not running.
        let (times, start) = ((2e8 / alone[0].1) as u32, std::time::Instant::now());
        (0..times).for_each(|_| drop(black_box(work(black_box(1)))));
        let nanos = start.elapsed().as_nanos() as f64 / f64::from(times);
        done.store(true, Relaxed);
        nanos
    });
    row(&[name.into(), show(alone[0].1), show(alone[1].1), show(contended)]);
}

fn making() {
    header(&["Making a policy of 5 words", "usual", "ten times the words", "two threads"]);
    let policies = [built(1), built(10)];
    let texts = [USUAL.to_owned(), policies[1].to_string()];
    let pick = |size| usize::from(size > 1);
    measure(
        "`retry_policy!`, which does not depend on size",
        |_| retry_policy!(exponential(200ms).clamp(100ms, 5s).with_jitter(15%).only_when(transient).max_retries(5)),
    );
    measure("builder", |size| built(size.into()));
    measure("`FromStr`", |size| texts[pick(size)].parse::<Policy>().unwrap());
    measure("`Display`", |size| policies[pick(size)].to_string());
    measure("`lints`", |size| policies[pick(size)].lints());
    measure("`schedule()` of a shared policy", |size| policies[pick(size)].schedule());
    let failure = Properties::new().with(Prop::STATUS_CODE, 503);
    measure("`sequence()` to its end: 5 or 50 waits", |size| {
        let mut sequence = policies[pick(size)].sequence();
        std::iter::from_fn(|| sequence.next_delay(Duration::ZERO, &failure, || 0.5)).count()
    });
}

fn running() {
    static BUDGET: Budget = Budget::new(0.1, 100);
    static IMMEDIATE: Policy = retry_policy!(immediate().only_when(transient).max_retries(99));
    header(&[
        "A call that succeeds at once",
        "usual",
        "ten times the words, or scopes",
        "two threads",
    ]);
    let schedules = [built(1), built(10)].map(|policy| policy.schedule().with_budget(&BUDGET));
    measure("a `Schedule` with a budget", |size| schedules[usize::from(size > 1)].retry(flaky(0)));
    let timed = [built(1), built(10)].map(|policy| policy.within(Duration::from_secs(9)));
    measure("a policy with `within`, which reads the clock", |size| {
        timed[usize::from(size > 1)].retry(flaky(0))
    });
    measure("an `Operation` under an override", |size| overriding(size, flaky(0)));

    header(&["A call that fails, with zero waits", "3 failures", "30 failures", "two threads"]);
    measure("`retry`", |size| IMMEDIATE.retry(flaky(3 * size)));
    measure("`rerun`", |size| rerun(&mut flaky(3 * size)));
    measure("an `Operation` under an override", |size| overriding(1, flaky(3 * size)));
    Registry::global().set(retry_policy!(named("eager", { IMMEDIATE }))).unwrap();
    measure("an `Operation` under a rule", |size| operation(flaky(3 * size)));
    measure("backon", |size| {
        let backoff = ConstantBuilder::new().with_delay(Duration::ZERO).with_max_times(99);
        flaky(3 * size).retry(backoff).when(|error| error.kind() == io::ErrorKind::TimedOut).call()
    });
}

fn main() {
    making();
    running();
}

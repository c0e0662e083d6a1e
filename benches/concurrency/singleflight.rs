//! Singleflight beside two published crates: calls made, and cost per caller.
//!
//! In all three, 1,000 callers of one key make one call. Our flight owns its work and lifts its
//! caller's scopes, which takes more time than the peers need.

mod contenders;
mod contention;

use contenders::{Contender, NAMES, each};
use contention::{BATCH, compare, on_threads};
use std::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    task::{Context, Waker},
};
use tokio::sync::Notify;

const CALLERS: u32 = 1000;

/// Lets 1,000 callers, spread over `keys`, all join before any call ends. Gives the calls made.
fn crowd(flights: &impl Contender, keys: u64) -> u32 {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    static ALL_JOINED: Notify = Notify::const_new();
    let work = || async {
        CALLS.fetch_add(1, Relaxed);
        ALL_JOINED.notified().await;
        7
    };
    let mut callers: Vec<_> =
        (0..CALLERS.into()).map(|n: u64| Box::pin(flights.call(n % keys, work()))).collect();
    let cx = &mut Context::from_waker(Waker::noop());
    while !callers.is_empty() {
        callers.retain_mut(|caller| caller.as_mut().poll(cx).is_pending());
        ALL_JOINED.notify_waiters();
    }
    CALLS.swap(0, Relaxed)
}

/// Shares nothing, which leaves the cost of boxing and polling the callers.
#[derive(Default)]
struct Unshared;

impl Contender for Unshared {
    async fn call(&self, _: u64, work: impl Future<Output = u64> + Send + 'static) -> u64 {
        work.await
    }
}

fn calls_made<C: Contender>() -> String {
    crowd(&C::default(), 1).to_string()
}

fn crowded<C: Contender>(keys: u64) -> bench_support::Contestant<'static> {
    let flights = C::default();
    bench_support::repeat("", move || crowd(&flights, keys))
}

fn one_by_one<C: Contender>(threads: u64, keys: u64) -> bench_support::Contestant<'static> {
    let flights = C::default();
    on_threads(
        "",
        threads,
        || (),
        async move |(), n| flights.call(n % keys, async move { n }).await,
    )
}

fn main() {
    let row =
        |label: &str, cells: Vec<String>| bench_support::row(&[vec![label.into()], cells].concat());
    bench_support::header(&[&[""][..], &NAMES].concat());
    row("calls made for 1,000 callers of one key", each!(calls_made()));

    bench_support::header(&[&["Cost per caller"][..], &NAMES, &["ratio"]].concat());
    compare("one at a time, one key", BATCH, each!(one_by_one(1, 1)));
    compare("one at a time, new keys", BATCH, each!(one_by_one(1, u64::MAX)));
    compare("1,000 at once, one key", CALLERS, each!(crowded(1)));
    compare("1,000 at once, 1,000 keys", CALLERS, each!(crowded(1000)));
    compare("two threads, one key", BATCH, each!(one_by_one(2, 1)));
    compare("two threads, new keys", BATCH, each!(one_by_one(2, u64::MAX)));

    let floor = bench_support::race(vec![crowded::<Unshared>(1)])[0].1 / f64::from(CALLERS);
    println!(
        "\nOf each figure for 1,000 at once, the callers themselves take {}.",
        bench_support::show(floor)
    );
}

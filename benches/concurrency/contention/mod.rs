//! Contestants that run on Tokio, on one thread or on several at once.

use bench_support::Contestant;
use std::{hint::black_box, sync::Barrier, thread};
use tokio::runtime::{Builder, Runtime};

/// The calls in one run of [`on_threads`]: enough to hide the start of a thread.
pub const BATCH: u32 = 20_000;

pub fn runtime(paused: bool) -> Runtime {
    Builder::new_current_thread().enable_time().start_paused(paused).build().unwrap()
}

/// A contestant whose `threads` each make every call, with a state of their own and the call's number.
pub fn on_threads<'a, S: Send + 'a, R>(
    name: &'a str,
    threads: u64,
    state: impl Fn() -> S,
    call: impl AsyncFn(&mut S, u64) -> R + Sync + 'a,
) -> Contestant<'a> {
    let mut workers: Vec<_> = (0..threads).map(|_| (runtime(false), state())).collect();
    let run = move |times: u64| {
        let start = Barrier::new(workers.len());
        let work = |number: u64, (runtime, state): &mut (Runtime, S)| {
            start.wait();
            runtime.block_on(async {
                for count in 0..times * u64::from(BATCH) {
                    black_box(call(state, count * threads + number).await);
                }
            });
        };
        let (own, others) = workers.split_first_mut().unwrap();
        thread::scope(|scope| {
            for (number, worker) in (1..).zip(others) {
                scope.spawn(move || work(number, worker));
            }
            work(0, own);
        });
    };
    (name, Box::new(run))
}

/// Prints a row: the time of each contestant for each of its `calls`, and the first's share of the best other.
pub fn compare(case: &str, calls: u32, contestants: Vec<Contestant<'_>>) {
    let times: Vec<_> =
        bench_support::race(contestants).iter().map(|it| it.1 / f64::from(calls)).collect();
    let best_peer = times[1..].iter().copied().fold(f64::INFINITY, f64::min);
    let mut cells = vec![case.to_owned()];
    cells.extend(times.iter().copied().map(bench_support::show));
    cells.push(format!("{:.2}", times[0] / best_peer));
    bench_support::row(&cells);
}

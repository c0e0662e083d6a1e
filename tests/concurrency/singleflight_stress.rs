//! Many callers of a few keys, with random cancellations and panics.

use crate::script::ms;
use semantic_retry::Singleflight;
use std::{
    panic::{catch_unwind, resume_unwind},
    sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    thread,
};
use tokio::{
    task::{JoinSet, yield_now},
    time::timeout,
};

const KEYS: usize = 3;

/// The value is the key, and the seed of the caller that led.
static FLIGHTS: Singleflight<usize, (usize, u64)> = Singleflight::new();
static IS_RUNNING: [AtomicBool; KEYS] = [const { AtomicBool::new(false) }; KEYS];
static WRONG: AtomicU32 = AtomicU32::new(0);
static SHARED: AtomicU32 = AtomicU32::new(0);

/// Notes two operations of one key that run at once.
struct Running(usize);

impl Running {
    fn start(key: usize) -> Self {
        WRONG.fetch_add(IS_RUNNING[key].swap(true, SeqCst).into(), SeqCst);
        Self(key)
    }

    fn finish(self, seed: u64, random: &mut fastrand::Rng) -> (usize, u64) {
        if random.u8(..5) == 0 {
            // Unlike `panic!`, this prints nothing.
            resume_unwind(Box::new(seed));
        }
        (self.0, seed)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        IS_RUNNING[self.0].store(false, SeqCst);
    }
}

fn check(key: usize, seed: u64, (answered, leader): (usize, u64)) {
    WRONG.fetch_add((answered != key).into(), SeqCst);
    SHARED.fetch_add((leader != seed).into(), SeqCst);
}

async fn yield_times(times: u32) {
    for _ in 0..times {
        yield_now().await;
    }
}

async fn async_caller(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let key = random.usize(..KEYS);
    let patience = if random.bool() { Some(random.u32(..4)) } else { None };
    let call = FLIGHTS.run_async(key, || async {
        let running = Running::start(key);
        yield_times(random.u32(..4)).await;
        running.finish(seed, &mut random)
    });
    tokio::select! {
        value = call => check(key, seed, value),
        () = yield_times(patience.unwrap_or(0)), if patience.is_some() => {}
    }
}

fn blocking_caller(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let key = random.usize(..KEYS);
    let limit = ms(if random.bool() { 0 } else { u64::MAX });
    if let Ok(value) =
        FLIGHTS.run_within(key, limit, || Running::start(key).finish(seed, &mut random))
    {
        check(key, seed, value);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn no_caller_hangs_and_no_key_is_left() {
    let (done, blocking_callers) = tokio::sync::oneshot::channel();
    thread::spawn(|| {
        let seeds = 1_000_000..1_003_000;
        done.send(seeds.filter(|&seed| catch_unwind(|| blocking_caller(seed)).is_err()).count())
    });
    let all = async {
        let mut panics = 0;
        for round in 0..400 {
            let seeds = round * 50..(round + 1) * 50;
            let mut callers: JoinSet<_> = seeds.map(async_caller).collect();
            while let Some(ended) = callers.join_next().await {
                panics += usize::from(ended.is_err_and(|error| error.into_panic().is::<u64>()));
            }
        }
        panics + blocking_callers.await.unwrap()
    };
    let panics = timeout(ms(120_000), all).await.expect("a caller hangs");
    assert_eq!((WRONG.load(SeqCst), FLIGHTS.in_flight()), (0, 0));
    assert!(panics > 0 && SHARED.load(SeqCst) > 0);
}

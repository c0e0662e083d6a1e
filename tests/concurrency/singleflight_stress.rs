//! Many callers of a few keys, with random cancellations and panics.

use crate::script::ms;
use semantic_retry::Singleflight;
use std::{
    any::Any,
    collections::BTreeMap,
    panic::{catch_unwind, resume_unwind},
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    thread,
};
use tokio::{task::yield_now, time::timeout};

const KEYS: usize = 3;

/// The value is the key, and the seed of the caller whose operation it was.
static FLIGHTS: Singleflight<usize, (usize, u64)> = Singleflight::new();
static WRONG: AtomicU32 = AtomicU32::new(0);
static SHARED: AtomicU32 = AtomicU32::new(0);
static RUNNING: AtomicU32 = AtomicU32::new(0);

/// Counts the operations that have started and are not yet dropped.
struct Running(usize);

impl Running {
    fn start(key: usize) -> Self {
        RUNNING.fetch_add(1, SeqCst);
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
        RUNNING.fetch_sub(1, SeqCst);
    }
}

fn tick() -> u32 {
    static TICKS: AtomicU32 = AtomicU32::new(0);
    TICKS.fetch_add(1, SeqCst)
}

/// The result is for this key, and nobody had been given it when this caller `began`.
fn check(key: usize, seed: u64, began: u32, (answered, starter): (usize, u64)) {
    static FIRST_GIVEN: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());
    let first_given = *FIRST_GIVEN.lock().unwrap().entry(starter).or_insert_with(tick);
    WRONG.fetch_add((answered != key || first_given < began).into(), SeqCst);
    SHARED.fetch_add((starter != seed).into(), SeqCst);
}

/// A caller unwinds with its own operation's panic, and no other.
fn check_panic(seed: u64, panic: Box<dyn Any + Send>) {
    WRONG.fetch_add((panic.downcast_ref() != Some(&seed)).into(), SeqCst);
}

async fn yield_times(times: u32) {
    for _ in 0..times {
        yield_now().await;
    }
}

async fn async_caller(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (key, began) = (random.usize(..KEYS), tick());
    let patience = if random.bool() { Some(random.u32(..4)) } else { None };
    let call = FLIGHTS.run_async(key, || async move {
        let running = Running::start(key);
        for _ in 0..random.u32(..4) {
            // One wakes the work after its poll, and the other in the middle of it.
            if random.bool() { yield_now().await } else { futures_lite::future::yield_now().await }
        }
        running.finish(seed, &mut random)
    });
    tokio::select! {
        value = call => check(key, seed, began, value),
        () = yield_times(patience.unwrap_or(0)), if patience.is_some() => {}
    }
}

fn blocking_caller(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (key, began) = (random.usize(..KEYS), tick());
    let limit = ms(if random.bool() { 0 } else { u64::MAX });
    if let Ok(value) =
        FLIGHTS.run_within(key, limit, || Running::start(key).finish(seed, &mut random))
    {
        check(key, seed, began, value);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn no_caller_hangs_and_no_key_is_left() {
    let (done, blocking_callers) = tokio::sync::oneshot::channel();
    thread::spawn(|| {
        let seeds = 1_000_000..1_003_000;
        let panics =
            seeds.filter_map(|seed| Some((seed, catch_unwind(|| blocking_caller(seed)).err()?)));
        done.send(panics.fold(0, |count, (seed, panic)| {
            check_panic(seed, panic);
            count + 1
        }))
    });
    let all = async {
        let mut panics = 0;
        for round in 0..400 {
            let seeds = round * 50..(round + 1) * 50;
            let callers: Vec<_> =
                seeds.map(|seed| (seed, tokio::spawn(async_caller(seed)))).collect();
            for (seed, caller) in callers {
                if let Err(error) = caller.await {
                    check_panic(seed, error.into_panic());
                    panics += 1;
                }
            }
        }
        panics + blocking_callers.await.unwrap()
    };
    let panics = timeout(ms(120_000), all).await.expect("a caller hangs");
    assert_eq!((WRONG.load(SeqCst), RUNNING.load(SeqCst), FLIGHTS.in_flight()), (0, 0, 0));
    assert!(panics > 0 && SHARED.load(SeqCst) > 0);
}

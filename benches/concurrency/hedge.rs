//! Hedging beside tower's: the tail that it cuts, the load that it adds, and its cost.
//!
//! Latencies are simulated on Tokio's paused clock, so the first two tables are the same on any machine.
//!
//! 97% of calls take about 10 ms (lognormal, σ = 0.25), and an independent 3% take 200 ms. The load
//! after every call turns slow is over the first 100 calls once all take 100 ms. Ours is then the
//! budget's burst and its ratio.
//!
//! Any hedge must set a timer and read the clock twice when its call is pending.

mod contention;

use contention::{BATCH, compare, on_threads, runtime};
use semantic_retry::Hedge;
use std::{
    convert::Infallible,
    f64::consts::TAU,
    future::poll_fn,
    sync::{Arc, Mutex},
    task::Poll,
    time::Duration,
};
use tokio::time::{Instant, sleep, timeout_at};
use tower::{Service, ServiceExt, service_fn};

const CALLS: usize = 100_000;

/// A dependency that counts its attempts. It is near `median`, or 3% of the time at 200 ms.
#[derive(Clone)]
struct Backend(Arc<Mutex<(fastrand::Rng, f64, usize)>>);

impl Backend {
    fn new() -> Self {
        Self(Arc::new(Mutex::new((fastrand::Rng::with_seed(1), 10.0, 0))))
    }

    async fn attempt(self) -> Result<(), Infallible> {
        let millis = {
            let (random, median, attempts) = &mut *self.0.lock().unwrap();
            *attempts += 1;
            let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
            if random.f64() < 0.03 { 200.0 } else { *median * (0.25 * normal).exp() }
        };
        // Tokio's timers count whole milliseconds.
        sleep(Duration::from_millis(millis.round() as u64)).await;
        Ok(())
    }

    /// Makes `calls` with this `median`. Gives cells for p50, p99, p99.9 and the added load.
    async fn measure<R>(
        &self,
        median: f64,
        calls: usize,
        mut call: impl AsyncFnMut() -> R,
    ) -> Vec<String> {
        {
            let mut state = self.0.lock().unwrap();
            (state.1, state.2) = (median, 0);
        }
        let mut times = Vec::new();
        for _ in 0..calls {
            let start = Instant::now();
            call().await;
            times.push(start.elapsed());
        }
        times.sort();
        let added = (self.0.lock().unwrap().2 - calls) as f64 / calls as f64;
        let mut cells =
            [500, 990, 999].map(|it| format!("{:?}", times[calls * it / 1000])).to_vec();
        cells.push(format!("{:.1}%", added * 100.0));
        cells
    }
}

#[derive(Clone)]
struct EveryRequest;

impl tower::hedge::Policy<()> for EveryRequest {
    fn clone_request(&self, (): &()) -> Option<()> {
        Some(())
    }

    fn can_retry(&self, (): &()) -> bool {
        true
    }
}

async fn through(service: &mut impl Service<(), Response = (), Error = tower::BoxError>) {
    service.ready().await.unwrap().call(()).await.unwrap();
}

fn row(label: &str, cells: Vec<String>) {
    bench_support::row(&[vec![label.to_owned()], cells].concat());
}

async fn tails() {
    let (backend, hedge) = (Backend::new(), Hedge::at_percentile(95.0));
    let mut ours = async || hedge.run(|| backend.clone().attempt()).await;
    // Ten seconds hold about as many calls as our window does.
    let service = service_fn(|()| backend.clone().attempt());
    let mut tower =
        tower::hedge::Hedge::new(service, EveryRequest, 100, 0.95, Duration::from_secs(10));
    let mut tower = async || through(&mut tower).await;

    bench_support::header(&["97% near 10 ms, 3% at 200 ms", "p50", "p99", "p99.9", "added load"]);
    row("no hedging", backend.measure(10.0, CALLS, async || backend.clone().attempt().await).await);
    row("semantic-retry", backend.measure(10.0, CALLS, &mut ours).await);
    row("tower", backend.measure(10.0, CALLS, &mut tower).await);

    bench_support::header(&["Then every call", "p50", "p99", "p99.9", "added load", "delay after"]);
    let phases = [
        ("near 100 ms, the first 100", 100.0, 100),
        ("near 100 ms, the next 1,000", 100.0, 1000),
        ("near 10 ms again, 1,000", 10.0, 1000),
    ];
    for (phase, median, calls) in phases {
        let mut cells = backend.measure(median, calls, &mut tower).await;
        cells.push("not exposed".into());
        row(&format!("{phase}: tower"), cells);
    }
    for (phase, median, calls) in phases {
        let mut cells = backend.measure(median, calls, &mut ours).await;
        cells.push(format!("{:?}", hedge.delay().unwrap()));
        row(&format!("{phase}: semantic-retry"), cells);
    }
}

/// An attempt that is pending so many times, as one that waits for I/O is.
async fn quick(mut pending: u32) -> Result<(), Infallible> {
    poll_fn(|cx| {
        let Some(left) = pending.checked_sub(1) else { return Poll::Ready(Ok(())) };
        pending = left;
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

fn cost(case: &str, threads: u64, pending: u32) {
    // Both measure every call, and have a delay to wait for.
    let hedge = Hedge::at_percentile(95.0);
    let tower = || {
        let (service, hour) = (service_fn(move |()| quick(pending)), Duration::from_secs(3600));
        let latencies = [10; 100];
        tower::hedge::Hedge::new_with_mock_latencies(
            service,
            EveryRequest,
            100,
            0.95,
            hour,
            &latencies,
        )
    };
    let ours = async |(): &mut (), _| hedge.run(|| quick(pending)).await;
    // Tower's hedge cannot be cloned or shared, so each thread has its own.
    let theirs = on_threads("tower", threads, tower, async |tower, _| through(tower).await);
    compare(case, BATCH, vec![on_threads("semantic-retry", threads, || (), ours), theirs]);
}

/// What no hedge can avoid for an attempt that is pending once.
fn floor() {
    let timed = async |(): &mut (), _| {
        let start = Instant::now();
        (timeout_at(start + Duration::from_millis(10), quick(1)).await, start.elapsed())
    };
    let contestants = vec![
        on_threads("the attempt alone", 1, || (), async |(), _| quick(1).await),
        on_threads("with a Tokio timer and two clock reads", 1, || (), timed),
    ];
    bench_support::header(&["Pending once, without a hedge", "time"]);
    for (name, nanos) in bench_support::race(contestants) {
        row(name, vec![bench_support::show(nanos / f64::from(BATCH))]);
    }
}

fn main() {
    runtime(true).block_on(tails());
    bench_support::header(&["A call that is not hedged", "semantic-retry", "tower", "ratio"]);
    cost("ready at once", 1, 0);
    cost("pending once", 1, 1);
    cost("pending once, two threads", 2, 1);
    floor();
}

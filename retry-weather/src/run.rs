//! Sends the calls through a client to the server, on a paused clock.

use crate::{Arrival, Counts, Ending, Record, Weather, weather::Answer};
use http::{Request, Response};
use semantic_retry::{Policy, Registry, tower::RetryLayer};
use std::{
    convert::Infallible,
    future::poll_fn,
    pin::pin,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
    time::Duration,
};
use tokio::{
    runtime,
    sync::mpsc,
    task::yield_now,
    time::{Instant, sleep, sleep_until, timeout},
};
use tower::{BoxError, Layer, ServiceExt, service_fn, util::BoxCloneService};

/// The server, with the network on the way to it.
pub type Server = BoxCloneService<Request<()>, Response<()>, Infallible>;
/// The server inside whatever retries.
pub type Client = BoxCloneService<Request<()>, Response<()>, BoxError>;

/// Our tower adapter, following `policy`, with its default budget or with none.
pub fn client(server: Server, policy: &Policy, has_budget: bool) -> Client {
    let layer = RetryLayer::new().with_policy(policy);
    let layer = if has_budget { layer } else { layer.without_budget() };
    BoxCloneService::new(layer.layer(server))
}

/// All that a run depends on, besides its weather and its client.
#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    /// The time from a request to its answer, in whole milliseconds.
    pub round_trip: Duration,
    /// For jitter, and for a server that fails at random.
    pub seed: u64,
    /// The run ends at this virtual time.
    pub horizon: Duration,
    /// It ends once its calls have been polled this often. That bounds the real time that it takes,
    /// and is the same on every machine. A request takes about six polls, and a skipped retry one.
    pub max_polls: u64,
    /// It ends once this many calls are open at once, which bounds its memory.
    pub max_open_calls: u32,
}

impl Conditions {
    /// A seed of 1, and no limits.
    pub fn new(round_trip: Duration) -> Self {
        let (horizon, max_polls, max_open_calls) = (Duration::MAX, u64::MAX, u32::MAX);
        Self { round_trip, seed: 1, horizon, max_polls, max_open_calls }
    }
}

/// Runs `weather` on a runtime of its own. The same arguments always give the same record.
///
/// # Panics
///
/// If it is called inside a Tokio runtime.
pub fn run(
    weather: &Weather,
    conditions: Conditions,
    client: impl FnOnce(Server) -> Client,
) -> Record {
    let runtime = runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime without I/O needs nothing from the system").block_on(async {
        fastrand::seed(conditions.seed);
        let state = State { record: Record::default(), polls: 0, server: weather.server.start() };
        let run = Arc::new(Run { conditions, start: Instant::now(), state: Mutex::new(state) });
        let shared = Arc::clone(&run);
        let server = service_fn(move |request| Arc::clone(&shared).send(request));
        let calls = run.make_calls(weather, client(BoxCloneService::new(server)));
        let is_late = timeout(conditions.horizon, calls).await.is_err();
        let mut record = std::mem::take(&mut run.state().record);
        if is_late && record.ending == Ending::Finished {
            (record.ending, record.length) = (Ending::Horizon, run.start.elapsed());
        }
        record
    })
}

/// What the calls and the server share.
struct Run {
    conditions: Conditions,
    start: Instant,
    state: Mutex<State>,
}

struct State {
    record: Record,
    polls: u64,
    server: Box<dyn FnMut(Arrival) -> Answer + Send>,
}

/// Which call a request belongs to, and whether that call has sent one yet.
#[derive(Clone)]
struct Caller(usize, Arc<AtomicBool>);

impl Run {
    /// Begins each call at its time, and waits for them all to end.
    async fn make_calls(self: &Arc<Self>, weather: &Weather, client: Client) {
        // An empty registry keeps the process's own rules and halts out of the run.
        let registry = Registry::new();
        let (is_open, mut all_ended) = mpsc::channel::<()>(1);
        for (number, at) in weather.calls.starts().enumerate() {
            let due = self.start + Duration::from_secs_f64(at);
            if due > Instant::now() {
                sleep_until(due).await;
            }
            if !self.spend_poll() {
                break;
            }
            let mut request = Request::new(());
            *request.uri_mut() = http::Uri::from_static("http://server.test/");
            request.extensions_mut().insert(Caller(number, Arc::default()));
            let call = registry.enter_async(client.clone().oneshot(request));
            let (run, is_open) = (Arc::clone(self), is_open.clone());
            tokio::spawn(async move {
                run.follow(call).await;
                drop(is_open);
            });
        }
        drop(is_open);
        all_ended.recv().await;
    }

    /// Records a call's start and its end. Once the run is past a limit, the call is left unfinished.
    async fn follow(&self, call: impl Future<Output = Result<Response<()>, BoxError>>) {
        let (mut call, mut began) = (pin!(call), None);
        let outcome = poll_fn(|cx| {
            if !self.spend_poll() {
                return Poll::Ready(None);
            }
            let began = *began.get_or_insert_with(|| {
                self.count(Counts { calls: 1, ..Counts::default() });
                Instant::now()
            });
            call.as_mut().poll(cx).map(|outcome| Some((outcome, began.elapsed())))
        });
        let Some((outcome, took)) = outcome.await else { return };
        let is_served = outcome.is_ok_and(|response| response.status() == 200);
        let (succeeded, failed) = (is_served.into(), (!is_served).into());
        self.count(Counts { succeeded, failed, ..Counts::default() });
        let record = &mut self.state().record;
        record.slowest = record.slowest.max(took);
    }

    /// Takes a request to the server, and brings its answer back.
    async fn send(self: Arc<Self>, request: Request<()>) -> Result<Response<()>, Infallible> {
        let Caller(call, has_sent) = request.extensions().get().expect("clients keep extensions");
        self.count(Counts { requests: 1, ..Counts::default() });
        // Timers tick in milliseconds, so each way must take a whole number of them.
        let way_there = Duration::from_millis(self.conditions.round_trip.as_millis() as u64 / 2);
        sleep(way_there).await;
        // Within one tick, neither new calls nor retries may always come first.
        for _ in 0..fastrand::u8(..8) {
            yield_now().await;
        }
        let now = (self.start.elapsed() - way_there).as_secs_f64();
        let is_retry = has_sent.swap(true, Relaxed);
        let answer = (self.state().server)(Arrival { now, call: *call, is_retry });
        sleep(self.conditions.round_trip - way_there).await;
        let response = match answer {
            Answer::Served => Response::builder(),
            Answer::Unavailable => Response::builder().status(503),
            Answer::ComeBackInASecond => Response::builder().status(429).header("retry-after", 1),
        };
        Ok(response.body(()).expect("these statuses and headers are valid"))
    }

    /// Counts one poll. If the run is past a limit, it ends that and returns `false`.
    fn spend_poll(&self) -> bool {
        let State { record, polls, .. } = &mut *self.state();
        if record.ending != Ending::Finished {
            return false;
        }
        *polls += 1;
        record.ending = if *polls > self.conditions.max_polls {
            Ending::TooMuchWork
        } else if record.total.unfinished() >= self.conditions.max_open_calls {
            Ending::TooManyCalls
        } else {
            return true;
        };
        record.length = self.start.elapsed();
        false
    }

    fn count(&self, counts: Counts) {
        self.state().record.add(self.start.elapsed(), counts);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }
}

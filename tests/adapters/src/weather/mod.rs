//! Bad weather on Tokio's paused clock: many calls, a server that misbehaves, and a retry throttle.

mod peers;
mod scenarios;

pub use scenarios::{Expect, Scenario, scenarios};

use http::{Request, Response};
use peers::{Peer, Throttle};
use scenarios::{Answer, Arrival};
use semantic_retry::{NamedPolicy, Registry, tower::RetryLayer};
use std::{
    convert::Infallible,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};
use tokio::{
    task::{JoinSet, yield_now},
    time::{Instant, sleep, sleep_until},
};
use tower::{BoxError, Layer, ServiceExt, service_fn, util::BoxCloneService};

/// What limits the retries of all calls together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contestant {
    /// Our tower layer, without a budget.
    NoBudget,
    /// The AWS SDKs' standard mode: 500 tokens, and 5 for a retry.
    Aws,
    /// gRPC's retry throttling, with 100 tokens and a ratio of 0.1.
    Grpc,
    /// tower's `TpsBudget::default()`.
    Tower,
    /// Our tower layer, as it comes.
    Adaptive,
}

/// How a contestant did.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// The percentage of calls that succeeded.
    pub success: f64,
    /// The requests that the server got, for each call.
    pub load: f64,
}

/// Which call a request belongs to, and how many that call has sent.
#[derive(Clone)]
struct Caller(usize, Arc<AtomicU32>);

type Client = BoxCloneService<Request<()>, Response<()>, BoxError>;

/// Runs `scenario` on a runtime of its own, with seeded jitter.
#[tokio::main(flavor = "current_thread", start_paused = true)]
pub async fn run(scenario: &Scenario, contestant: Contestant, round_trip: Duration) -> Score {
    fastrand::seed(1);
    let (start, requests) = (Instant::now(), Arc::new(AtomicU32::new(0)));
    let (behaviour, counter) = (Arc::new(Mutex::new((scenario.server)())), Arc::clone(&requests));
    let server = service_fn(move |request: Request<()>| {
        let Caller(call, sent) = request.extensions().get::<Caller>().unwrap().clone();
        let behaviour = Arc::clone(&behaviour);
        counter.fetch_add(1, Relaxed);
        async move {
            sleep(round_trip / 2).await;
            // Timers tick in milliseconds. Within one, neither new calls nor retries may come first.
            for _ in 0..fastrand::u8(..8) {
                yield_now().await;
            }
            let (now, is_retry) = (start.elapsed().as_secs_f64(), sent.fetch_add(1, Relaxed) > 0);
            let answer = behaviour.lock().unwrap()(Arrival { now, call, is_retry });
            sleep(round_trip / 2).await;
            let response = match answer {
                Answer::Served => Response::builder(),
                Answer::Unavailable => Response::builder().status(503),
                Answer::ComeBackInASecond => {
                    Response::builder().status(429).header("retry-after", 1)
                }
            };
            Ok::<_, Infallible>(response.body(()).unwrap())
        }
    });

    let peer = |throttle| -> Client {
        let retry = tower::retry::Retry::new(Peer::new(&scenario.policy, throttle), server.clone());
        BoxCloneService::new(retry.map_err(BoxError::from))
    };
    let ours = |layer: RetryLayer| BoxCloneService::new(layer.layer(server.clone()));
    let client = match contestant {
        Contestant::NoBudget => ours(RetryLayer::new().without_budget()),
        Contestant::Aws => peer(Throttle::Aws(500)),
        Contestant::Grpc => peer(Throttle::Grpc(100.0)),
        Contestant::Tower => peer(Throttle::Tower(Default::default())),
        Contestant::Adaptive => ours(RetryLayer::new()),
    };
    let registry = Registry::new();
    registry.set(NamedPolicy::named("scenario", scenario.policy.clone())).unwrap();

    let mut calls = JoinSet::new();
    for (number, &at) in scenario.arrivals.iter().enumerate() {
        let due = start + Duration::from_secs_f64(at);
        if due > Instant::now() {
            sleep_until(due).await;
        }
        let request = Request::get("http://server.test/").extension(Caller(number, Arc::default()));
        calls.spawn(registry.enter_async(client.clone().oneshot(request.body(()).unwrap())));
    }
    let served =
        calls.join_all().await.into_iter().flatten().filter(|it| it.status() == 200).count();
    let count = scenario.arrivals.len() as f64;
    Score {
        success: 100.0 * served as f64 / count,
        load: f64::from(requests.load(Relaxed)) / count,
    }
}

//! The budget's benchmark: our budget and its peers' throttles, in each kind of bad weather.

mod peers;
mod scenarios;

pub use scenarios::{Expect, Scenario, scenarios};

use peers::{Peer, Throttle};
use semantic_retry_weather::{Client, Conditions, Server, client};
use std::time::Duration;
use tower::{BoxError, ServiceExt, retry::Retry};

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

/// Runs `scenario` on a runtime of its own, with seeded jitter.
pub fn run(scenario: &Scenario, contestant: Contestant, round_trip: Duration) -> Score {
    let Scenario { policy, weather, .. } = scenario;
    let peer = |server: Server, throttle| {
        Client::new(Retry::new(Peer::new(policy, throttle), server).map_err(BoxError::from))
    };
    let client = |server| match contestant {
        Contestant::NoBudget => client(server, policy, false),
        Contestant::Aws => peer(server, Throttle::Aws(500)),
        Contestant::Grpc => peer(server, Throttle::Grpc(100.0)),
        Contestant::Tower => peer(server, Throttle::Tower(Default::default())),
        Contestant::Adaptive => client(server, policy, true),
    };
    let record = semantic_retry_weather::run(weather, Conditions::new(round_trip), client);
    Score { success: record.success(), load: record.load() }
}

//! The fault matrix: every client meets every fault at every stage of a call.

pub mod client;
pub mod server;

use crate::{
    proxy::{Fault, Point, Proxy, Trap},
    tls::LOOPBACK,
};
use client::{Client, Patience, Route};
use futures_util::{StreamExt, future::try_join_all, stream};
use semantic_retry::{NamedPolicy, with_async};
use server::Server;
use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};
use tokio::{sync::Notify, task::spawn_blocking};
use tower::BoxError;

/// Only stalls are met with a timeout, and on virtual time.
const TIMEOUT: Duration = Duration::from_millis(400);

static POLICY: LazyLock<NamedPolicy> = LazyLock::new(|| {
    "named('matrix', periodic(10ms).only_when(transient).max_retries(200))".parse().unwrap()
});

/// Where in a call the fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// The connection has just been accepted.
    Accepted,
    /// In the server's part of the TLS handshake.
    Handshake,
    /// The connection waits in the pool.
    Idle,
    /// Half of the request has got through.
    Request,
    /// The server has run the call, and nothing of its answer has got through.
    Ran,
    /// Half of the answer has got through.
    Response,
}

#[derive(Clone, Copy, Debug)]
enum Trouble {
    /// Connections are refused until the client has seen a failure.
    Refusal,
    At(Stage, Fault),
}

impl Trouble {
    fn all(is_tls: bool) -> impl Iterator<Item = Self> {
        use {Fault::*, Stage::*};
        let pairs = [Accepted, Handshake, Idle, Request, Ran, Response]
            .into_iter()
            .flat_map(|stage| [Close, Reset, Stall, Corrupt, Drain].map(|fault| (stage, fault)));
        let possible = pairs.filter(move |pair| match pair {
            (Accepted | Handshake, Drain) | (Accepted | Idle | Ran, Corrupt) => false,
            // Without TLS nothing notices a changed byte.
            (Handshake, _) | (_, Corrupt) => is_tls,
            _ => true,
        });
        possible.map(|(stage, fault)| Self::At(stage, fault)).chain([Self::Refusal])
    }
}

/// One cell of the matrix.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    route: Route,
    trouble: Trouble,
    is_idempotent: bool,
}

/// The calls that share a client while one fault strikes.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// The tasks that call side by side.
    pub callers: usize,
    /// The calls that each makes, one after another.
    pub calls_each: usize,
}

/// What came of some cases.
#[derive(Debug, Default)]
pub struct Tally {
    /// The calls that were made.
    pub calls: usize,
    /// The idempotent calls that the server ran more than once.
    pub repeated: usize,
    /// The other calls that ended in an error, since they might have run.
    pub given_up: usize,
    /// Each broken promise, in words.
    pub violations: Vec<String>,
}

/// Runs `cases`, `at_once` of them side by side.
pub async fn run(cases: impl Iterator<Item = Case>, load: Load, at_once: usize) -> Tally {
    let start = |case: Case| match case.trouble {
        Trouble::At(_, Fault::Stall) => spawn_blocking(move || on_virtual_time(case.run(load))),
        _ => tokio::spawn(case.run(load)),
    };
    let mut tallies = stream::iter(cases).map(start).buffer_unordered(at_once);
    let mut total = Tally::default();
    while let Some(tally) = tallies.next().await {
        let tally = tally.unwrap();
        total.calls += tally.calls;
        total.repeated += tally.repeated;
        total.given_up += tally.given_up;
        total.violations.extend(tally.violations);
    }
    total
}

/// Runs `future` on a clock that moves only while every task waits, so that a slow machine cannot
/// make healthy attempts time out.
fn on_virtual_time<F: Future>(future: F) -> F::Output {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().start_paused(true).build().unwrap();
    // A paused clock jumps to the next timer even while bytes are on their way. This keeps the
    // jumps short, and gives the kernel a moment between them.
    runtime.spawn(async {
        loop {
            tokio::time::sleep(Duration::from_millis(2)).await;
            std::thread::sleep(Duration::from_micros(200));
        }
    });
    runtime.block_on(future)
}

impl Case {
    /// The whole matrix.
    pub fn all() -> Vec<Self> {
        let of_route = |route: Route| {
            Trouble::all(route.is_tls).flat_map(move |trouble| {
                [false, true].map(|is_idempotent| Self { route, trouble, is_idempotent })
            })
        };
        Route::all().flat_map(of_route).collect()
    }

    /// Whether the client can know that nothing was sent. Without TLS it writes the request as soon
    /// as the connection is accepted.
    fn is_provably_unsent(self) -> bool {
        match self.trouble {
            Trouble::Refusal => true,
            Trouble::At(stage, _) => {
                self.route.is_tls && matches!(stage, Stage::Accepted | Stage::Handshake)
            }
        }
    }

    fn patience(self) -> Patience {
        match self.trouble {
            Trouble::At(_, Fault::Stall) if self.is_provably_unsent() => {
                Patience { connect: TIMEOUT, ..Patience::ENDLESS }
            }
            Trouble::At(_, Fault::Stall) => Patience { answer: TIMEOUT, ..Patience::ENDLESS },
            _ => Patience::ENDLESS,
        }
    }

    async fn run(self, load: Load) -> Tally {
        let (trap, failure_seen) = (Arc::new(Trap::default()), Arc::new(Notify::new()));
        let tls = self.route.is_tls.then(|| LOOPBACK.server(false));
        let servers_trap = Arc::clone(&trap);
        let server = Server::start(tls, Arc::clone(&trap), move || match self.trouble {
            Trouble::At(Stage::Ran, fault) => servers_trap.set(Point::BeforeServerBytes, fault),
            Trouble::At(Stage::Response, fault) => servers_trap.set(Point::InServerBytes, fault),
            _ => {}
        })
        .await;
        let opening = matches!(self.trouble, Trouble::Refusal).then(|| Arc::clone(&failure_seen));
        let proxy = Proxy::start(server.address, Arc::clone(&trap), opening).await;
        let observer = move |_: &_| failure_seen.notify_one();
        let client = Client::new(self.route, proxy.address, self.patience(), observer);

        self.prepare(&client, &trap).await;
        let outcomes = self.make_calls(&client, load).await;
        let mut tally = self.judge(&outcomes, &server.ran.all());
        // If the kernel is late, a call that is not retried can time out before it gets to its stall.
        let may_miss = self.patience().answer == TIMEOUT && tally.given_up == tally.calls;
        if matches!(self.trouble, Trouble::At(..)) && !trap.has_struck() && !may_miss {
            tally.violations.push(format!("{self:?}: the fault never struck"));
        }
        tally
    }

    /// Opens a connection if the stage needs one, and sets the trap unless the server will.
    async fn prepare(self, client: &Client, trap: &Trap) {
        let Trouble::At(stage, fault) = self.trouble else { return };
        if matches!(stage, Stage::Idle | Stage::Request) {
            with_async(&POLICY, client.call(None, true)).await.unwrap();
        }
        match stage {
            Stage::Accepted | Stage::Idle => trap.set(Point::Now, fault),
            Stage::Handshake => trap.set(Point::InServerBytes, fault),
            Stage::Request => trap.set(Point::InClientBytes, fault),
            Stage::Ran | Stage::Response => {}
        }
    }

    /// The outcomes, by the calls' numbers.
    async fn make_calls(self, client: &Client, load: Load) -> Vec<Result<(), BoxError>> {
        let callers = (0..load.callers).map(|caller| {
            let client = client.clone();
            tokio::spawn(with_async(&POLICY, async move {
                let mut outcomes = Vec::new();
                for number in (caller * load.calls_each..).take(load.calls_each) {
                    outcomes.push(client.call(Some(number), self.is_idempotent).await);
                }
                outcomes
            }))
        });
        try_join_all(callers).await.unwrap().into_iter().flatten().collect()
    }

    fn judge(self, outcomes: &[Result<(), BoxError>], ran: &[usize]) -> Tally {
        let mut tally = Tally { calls: outcomes.len(), ..Tally::default() };
        for (number, outcome) in outcomes.iter().enumerate() {
            let runs = ran.iter().filter(|ran| **ran == number).count();
            let violation = match outcome {
                _ if runs > 1 && !self.is_idempotent => format!("ran {runs} times"),
                Ok(()) if runs == 0 => "succeeded, but never ran".to_owned(),
                Err(error) if self.is_idempotent || self.is_provably_unsent() => {
                    format!("was safe to retry, but failed with {error:?}")
                }
                _ => {
                    tally.repeated += usize::from(runs > 1);
                    tally.given_up += usize::from(outcome.is_err());
                    continue;
                }
            };
            tally.violations.push(format!("{self:?}: call {number} {violation}"));
        }
        tally
    }
}

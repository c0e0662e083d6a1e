//! What must hold for any tree of layers, calls and failures. Each tree comes from a seed.

use crate::failures::{Failure, secs};
use fastrand::Rng;
use futures_lite::future::block_on;
use semantic_retry::{Operation, Policy, Registry, retry, retry_policy, testing::VirtualClock};
use std::{cell::RefCell, pin::Pin, time::Duration};

const SEEDS: std::ops::Range<u64> = 0..600;

#[derive(Clone, Debug)]
enum Work {
    /// A request, which is answered from the script in turn, round and round.
    Request {
        id: usize,
        script: Vec<Option<Failure>>,
    },
    /// Steps in turn. One that `is_optional` may fail, and any other ends the steps with its error.
    Steps(Vec<(Work, bool)>),
    Layer {
        id: usize,
        kind: Kind,
        retries: u32,
        inside: Box<Work>,
    },
}

/// Layers of one kind share a line of code, which is the hardest case for telling calls apart.
#[derive(Clone, Copy, Debug)]
enum Kind {
    Schedule,
    OtherSchedule,
    Operation,
    /// It has three retries.
    Attribute,
}

fn layer(random: &mut Rng, id: usize, inside: Work) -> Work {
    let kinds = [Kind::Schedule, Kind::OtherSchedule, Kind::Operation, Kind::Attribute];
    let kind = random.choice(kinds).unwrap();
    let retries = if let Kind::Attribute = kind { 3 } else { random.u32(..4) };
    Work::Layer { id, kind, retries, inside: inside.into() }
}

fn failure(random: &mut Rng) -> Failure {
    let hinted = Failure::Throttled(secs(random.u64(..90)));
    let rare =
        [Failure::Fatal, Failure::Status(404), Failure::Status(429), Failure::Denied, hinted];
    if random.bool() { Failure::Flaky } else { random.choice(rare).unwrap() }
}

fn tree(random: &mut Rng, depth: u32, ids: &mut usize) -> Work {
    *ids += 1;
    let id = *ids;
    match if depth == 0 { 0 } else { random.u8(..6) } {
        0 => {
            let answers = 0..random.usize(1..8);
            let script = answers.map(|_| (random.u8(..4) > 0).then(|| failure(random))).collect();
            Work::Request { id, script }
        }
        1 | 2 => {
            let steps = 0..random.usize(2..4);
            Work::Steps(steps.map(|_| (tree(random, depth - 1, ids), random.bool())).collect())
        }
        _ => {
            let inside = tree(random, depth - 1, ids);
            layer(random, id, inside)
        }
    }
}

/// Runs trees, and records each request with its time.
struct World {
    clock: VirtualClock,
    requests: RefCell<Vec<(usize, Duration)>>,
    /// The calls that made more attempts than their policy gives.
    overdrawn: RefCell<Vec<usize>>,
}

type Outcome = Result<(), Failure>;
type Running<'a> = Pin<Box<dyn Future<Output = Outcome> + 'a>>;

#[retry(policy = "periodic(1s).max_retries(3)", rerun)]
fn annotated(body: &mut dyn FnMut() -> Outcome) -> Outcome {
    body()
}

#[retry(policy = "periodic(1s).max_retries(3)", rerun)]
async fn annotated_async<'a>(body: &mut dyn FnMut() -> Running<'a>) -> Outcome {
    body().await
}

fn operation(retries: u32) -> Operation<'static> {
    Operation::new("GET", format!("kv://retries-{retries}/")).idempotent()
}

impl World {
    /// The requests that `work` makes.
    fn requests_of(work: &Work, is_async: bool) -> Vec<(usize, Duration)> {
        let registry = Registry::new();
        for retries in 0..4 {
            let rule = format!("named('{retries}', periodic(1s).max_retries({retries}))");
            let rule = format!("{rule}.applies_when(uri_host == 'retries-{retries}')");
            registry.set(rule.parse().unwrap()).unwrap();
        }
        let clock = VirtualClock::new();
        let world = Self { clock, requests: RefCell::default(), overdrawn: RefCell::default() };
        let _ = registry.enter(|| match is_async {
            true => block_on(world.clock.run_async(world.run_async(work))),
            false => world.clock.run(|| world.run(work)),
        });
        assert_eq!(world.overdrawn.take(), [0; 0], "too many attempts in {work:#?}");
        world.requests.take()
    }

    fn request(&self, id: usize, script: &[Option<Failure>]) -> Outcome {
        let mut requests = self.requests.borrow_mut();
        let earlier = requests.iter().filter(|request| request.0 == id).count();
        requests.push((id, self.clock.elapsed()));
        script[earlier % script.len()].clone().map_or(Ok(()), Err)
    }

    /// Counts the attempts of one call.
    fn counter(&self, id: usize, retries: u32) -> impl FnMut() {
        let mut attempts = 0;
        move || {
            attempts += 1;
            self.overdrawn.borrow_mut().extend((attempts > retries + 1).then_some(id));
        }
    }

    fn run(&self, work: &Work) -> Outcome {
        match *work {
            Work::Request { id, ref script } => self.request(id, script),
            Work::Steps(ref steps) => steps.iter().try_for_each(|(step, is_optional)| {
                self.run(step).or_else(|error| if *is_optional { Ok(()) } else { Err(error) })
            }),
            Work::Layer { id, kind, retries, ref inside } => {
                let policy = retry_policy!(periodic(1s).max_retries({ retries }));
                let mut count = self.counter(id, retries);
                let mut attempt = || (count(), self.run(inside)).1;
                match kind {
                    Kind::Schedule => policy.retry(attempt),
                    Kind::OtherSchedule => policy.schedule().any_error().retry(attempt),
                    Kind::Operation => operation(retries).run(attempt),
                    Kind::Attribute => annotated(&mut attempt),
                }
            }
        }
    }

    fn run_async<'a>(&'a self, work: &'a Work) -> Running<'a> {
        Box::pin(async move {
            match *work {
                Work::Request { id, ref script } => {
                    futures_lite::future::yield_now().await;
                    self.request(id, script)
                }
                Work::Steps(ref steps) => {
                    for (step, is_optional) in steps {
                        let outcome = self.run_async(step).await;
                        outcome.or_else(|error| if *is_optional { Ok(()) } else { Err(error) })?;
                    }
                    Ok(())
                }
                Work::Layer { id, kind, retries, ref inside } => {
                    let policy = retry_policy!(periodic(1s).max_retries({ retries }));
                    let mut count = self.counter(id, retries);
                    let mut attempt = || (count(), self.run_async(inside)).1;
                    match kind {
                        Kind::Schedule => policy.retry_async(attempt).await,
                        Kind::OtherSchedule => {
                            policy.schedule().any_error().retry_async(attempt).await
                        }
                        Kind::Operation => operation(retries).run_async(attempt).await,
                        Kind::Attribute => annotated_async(&mut attempt).await,
                    }
                }
            }
        })
    }
}

/// Every run also checks that no call makes more attempts than its policy gives.
#[test]
fn a_layer_that_never_retries_changes_no_attempt_and_async_code_makes_the_same() {
    let mut requests = 0;
    for seed in SEEDS {
        let work = tree(&mut Rng::with_seed(seed), 5, &mut 0);
        let alone = World::requests_of(&work, false);
        requests += alone.len();
        for kind in [Kind::Schedule, Kind::Operation] {
            let wrapped = Work::Layer { id: 0, kind, retries: 0, inside: work.clone().into() };
            for is_async in [false, true] {
                assert_eq!(World::requests_of(&wrapped, is_async), alone, "seed {seed}");
            }
        }
    }
    assert!(requests > 3000, "the trees are too small to show much: {requests}");
}

#[test]
fn a_chain_in_an_outage_makes_one_attempt_plus_the_sum_of_its_retries() {
    for seed in SEEDS {
        let random = &mut Rng::with_seed(seed);
        let (mut work, mut sum) = (Work::Request { id: 0, script: vec![Some(Failure::Flaky)] }, 0);
        for id in 1..random.usize(2..8) {
            work = layer(random, id, work);
            let Work::Layer { retries, .. } = work else { unreachable!() };
            sum += retries as usize;
        }
        for is_async in [false, true] {
            assert_eq!(World::requests_of(&work, is_async).len(), 1 + sum, "seed {seed}");
        }
    }
}

#[cfg(feature = "anyhow")]
#[test]
fn an_error_in_anyhow_gets_the_attempts_and_waits_of_the_typed_one() {
    static POLICY: Policy =
        retry_policy!(exponential(1s).with_jitter(50%).only_when(transient).max_retries(5));
    type Script<'a> = &'a mut dyn FnMut() -> Outcome;

    #[retry(policy = POLICY, rerun)]
    fn typed(next: Script<'_>) -> Outcome {
        next()
    }
    #[retry(policy = POLICY, rerun)]
    fn erased(next: Script<'_>) -> anyhow::Result<()> {
        Ok(next()?)
    }
    #[retry(policy = POLICY, rerun)]
    async fn erased_async(next: &mut dyn FnMut() -> Outcome) -> anyhow::Result<()> {
        anyhow::Context::context(next(), "while testing")
    }
    let erase = |next: Script<'_>| next().map_err(anyhow::Error::from);
    let ways: [&dyn Fn(Script<'_>) -> bool; 6] = [
        &|next| typed(next).is_ok(),
        &|next| erased(next).is_ok(),
        &|next| block_on(erased_async(next)).is_ok(),
        &|next| POLICY.retry(&mut *next).is_ok(),
        &|next| POLICY.retry(|| erase(next)).is_ok(),
        &|next| block_on(POLICY.retry_async(|| std::future::ready(erase(next)))).is_ok(),
    ];
    for seed in SEEDS {
        let runs = ways.map(|way| {
            let (clock, mut random) = (VirtualClock::with_seed(seed), Rng::with_seed(seed));
            let mut next = || if random.u8(..8) == 0 { Ok(()) } else { Err(failure(&mut random)) };
            (clock.run(|| way(&mut next)), clock.sleeps())
        });
        assert!(runs.iter().all(|run| *run == runs[0]), "seed {seed}: {runs:?}");
    }
}

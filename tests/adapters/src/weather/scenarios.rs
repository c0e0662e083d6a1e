//! When calls arrive, which policy they follow, and how the server treats them.

use semantic_retry::{Policy, retry_policy};
use std::collections::HashMap;

/// One kind of bad weather.
pub struct Scenario {
    /// Its name in the tables.
    pub name: &'static str,
    /// What a good throttle does in it.
    pub expect: Expect,
    pub(super) policy: Policy,
    /// In seconds.
    pub(super) arrivals: Vec<f64>,
    pub(super) server: Box<dyn Fn() -> Server>,
}

/// What a good throttle does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expect {
    /// Retries help, so it comes within this many points of the success of plain retries.
    Success(f64),
    /// They do not, so it sends at most this many requests a call.
    Load(f64),
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// A request as it reaches the server, `now` seconds into the scenario.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub now: f64,
    pub call: usize,
    pub is_retry: bool,
}

pub(super) enum Answer {
    Served,
    Unavailable,
    ComeBackInASecond,
}

pub(super) type Server = Box<dyn FnMut(Arrival) -> Answer + Send>;

/// A server without a memory, which serves the requests for which `is_up` holds.
fn up_when(is_up: fn(Arrival) -> bool) -> Box<dyn Fn() -> Server> {
    Box::new(move || {
        Box::new(move |it| if is_up(it) { Answer::Served } else { Answer::Unavailable })
    })
}

/// The same, but it asks the others to come back in a second.
fn hinting_unless(is_up: fn(Arrival) -> bool) -> Box<dyn Fn() -> Server> {
    Box::new(move || {
        Box::new(move |it| if is_up(it) { Answer::Served } else { Answer::ComeBackInASecond })
    })
}

/// It serves `capacity` requests a second from a queue of 50 ms. A refusal costs a fifth of that work.
fn overloaded(capacity: f64) -> Server {
    let mut busy_until = 0.0_f64;
    Box::new(move |Arrival { now, .. }| {
        let has_room = busy_until - now < 0.05;
        let work = if has_room { 1.0 } else { 0.2 } / capacity;
        busy_until = (busy_until.max(now) + work).min(now + 0.1);
        if has_room { Answer::Served } else { Answer::Unavailable }
    })
}

/// It serves `quota` requests in each second of the clock.
fn rationed(quota: f64) -> Server {
    let mut used = HashMap::<u64, f64>::new();
    Box::new(move |Arrival { now, .. }| {
        let used = used.entry(now as u64).or_default();
        *used += 1.0;
        if *used <= quota { Answer::Served } else { Answer::ComeBackInASecond }
    })
}

/// Every scenario. `scale` multiplies the number of calls, and the server's capacity with it.
pub fn scenarios(scale: f64) -> Vec<Scenario> {
    use Expect::{Load, Success};
    let steady = |rate: f64, seconds: f64| {
        Vec::from_iter((0..(rate * scale * seconds) as u32).map(|n| f64::from(n) / (rate * scale)))
    };
    let burst = |calls: f64| vec![0.0; (calls * scale).ceil() as usize];
    let under = |policy, name, expect, arrivals, server| Scenario {
        name,
        expect,
        policy,
        arrivals,
        server,
    };
    let usual = |name, expect, arrivals, server| {
        let default =
            retry_policy!(exponential(100ms, 3).clamp(100ms, 1s).with_jitter(15%).max_retries(3));
        under(default, name, expect, arrivals, server)
    };
    let (eight_retries, patient) =
        (retry_policy!(periodic(100ms).max_retries(8)), retry_policy!(periodic(50ms).within(30s)));
    vec![
        usual("outage", Load(1.12), steady(1000.0, 60.0), up_when(|_| false)),
        usual("outage, hint", Load(1.12), steady(1000.0, 60.0), hinting_unless(|_| false)),
        usual("dead route", Load(1.12), steady(1000.0, 30.0), up_when(|it| it.call % 2 == 0)),
        usual(
            "overload",
            Load(1.16),
            steady(2000.0, 20.0),
            Box::new(move || overloaded(1000.0 * scale)),
        ),
        usual("burst, 50 ms", Success(1.0), burst(10_000.0), up_when(|it| it.now > 0.05)),
        usual("burst, 250 ms", Success(1.0), burst(10_000.0), up_when(|it| it.now > 0.25)),
        usual("burst, 1 s", Success(5.0), burst(10_000.0), up_when(|it| it.now > 1.0)),
        usual(
            "steady, blip",
            Success(1.0),
            steady(2000.0, 2.0),
            up_when(|it| !(1.0..1.5).contains(&it.now)),
        ),
        usual("flaky", Success(1.0), steady(200.0, 50.0), up_when(|_| fastrand::f64() > 0.25)),
        usual("rate limit", Success(1.0), burst(1000.0), hinting_unless(|it| it.now > 1.0)),
        under(
            eight_retries,
            "quota",
            Success(1.0),
            burst(300.0),
            Box::new(move || rationed(50.0 * scale)),
        ),
        under(patient, "late server", Success(1.0), burst(1.0), up_when(|it| it.now > 8.0)),
        usual(
            "quiet client",
            Success(1.0),
            steady(0.1, 2000.0),
            up_when(|it| it.now > 1000.0 && it.is_retry),
        ),
    ]
}

//! When calls begin, and how the server treats their requests.

use std::{collections::HashMap, time::Duration};

/// One kind of bad weather.
#[derive(Clone, Copy, Debug)]
pub struct Weather {
    /// When the calls begin.
    pub calls: Calls,
    /// What the server does with them.
    pub server: Behaviour,
}

impl Weather {
    /// Every request fails. Calls come for a minute, `rate` in each second.
    pub fn outage(rate: f64) -> Self {
        Self { calls: Calls::Steady { rate, seconds: 60.0 }, server: up_when(|_| false) }
    }

    /// Calls come for two seconds, and the server is down for the first half of the second one.
    pub fn blip(rate: f64) -> Self {
        let server = up_when(|it| !(1.0..1.5).contains(&it.now));
        Self { calls: Calls::Steady { rate, seconds: 2.0 }, server }
    }

    /// A quarter of requests fail, at random. Calls come for 50 seconds.
    pub fn flaky(rate: f64) -> Self {
        let server = up_when(|_| fastrand::f64() > 0.25);
        Self { calls: Calls::Steady { rate, seconds: 50.0 }, server }
    }

    /// All calls come at once, and for a second the server tells them to come back.
    pub fn rate_limit(calls: f64) -> Self {
        Self { calls: Calls::Burst(calls), server: hinting_unless(|it| it.now > 1.0) }
    }

    /// Calls come for 20 seconds, at twice the server's capacity.
    pub fn overload(rate: f64) -> Self {
        let server = Behaviour(Kind::Overloaded { capacity: rate / 2.0 });
        Self { calls: Calls::Steady { rate, seconds: 20.0 }, server }
    }
}

/// When calls begin.
#[derive(Clone, Copy, Debug)]
pub enum Calls {
    /// Evenly spaced.
    Steady {
        /// How many in a second.
        rate: f64,
        /// For how long.
        seconds: f64,
    },
    /// This many at once, rounded up.
    Burst(f64),
}

impl Calls {
    /// For how long calls begin.
    pub fn length(self) -> Duration {
        match self {
            Self::Steady { seconds, .. } => Duration::from_secs_f64(seconds),
            Self::Burst(_) => Duration::ZERO,
        }
    }

    /// The time from one call to the next.
    pub fn gap(self) -> Duration {
        match self {
            Self::Steady { rate, .. } => Duration::from_secs_f64(1.0 / rate),
            Self::Burst(_) => Duration::ZERO,
        }
    }

    /// The start of each call, in seconds.
    pub(crate) fn starts(self) -> impl Iterator<Item = f64> {
        let (count, rate) = match self {
            Self::Steady { rate, seconds } => (rate * seconds, rate),
            Self::Burst(calls) => (calls.ceil(), f64::INFINITY),
        };
        (0..count as u32).map(move |number| f64::from(number) / rate)
    }
}

/// A request as it reaches the server.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The seconds since the first request arrived, so that no round trip is long enough to miss the weather.
    pub now: f64,
    /// The number of its call, from 0.
    pub call: usize,
    /// Its call has sent one before.
    pub is_retry: bool,
}

pub(crate) enum Answer {
    Served,
    Unavailable,
    ComeBackInASecond,
}

/// How a server treats requests.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    UpWhen(fn(Arrival) -> bool),
    HintingUnless(fn(Arrival) -> bool),
    Rationed { quota: f64 },
    Overloaded { capacity: f64 },
}

/// Serves the requests for which `is_up` holds, and gives the others a 503.
pub fn up_when(is_up: fn(Arrival) -> bool) -> Behaviour {
    Behaviour(Kind::UpWhen(is_up))
}

/// Serves the requests for which `is_up` holds, and gives the others a 429 with `Retry-After: 1`.
pub fn hinting_unless(is_up: fn(Arrival) -> bool) -> Behaviour {
    Behaviour(Kind::HintingUnless(is_up))
}

/// Serves `quota` requests in each second of the clock, and gives the others that 429.
pub fn rationed(quota: f64) -> Behaviour {
    Behaviour(Kind::Rationed { quota })
}

impl Behaviour {
    /// A server that has seen no request yet.
    pub(crate) fn start(self) -> Box<dyn FnMut(Arrival) -> Answer + Send> {
        use Answer::{ComeBackInASecond, Served, Unavailable};
        match self.0 {
            Kind::UpWhen(is_up) => Box::new(move |it| if is_up(it) { Served } else { Unavailable }),
            Kind::HintingUnless(is_up) => {
                Box::new(move |it| if is_up(it) { Served } else { ComeBackInASecond })
            }
            Kind::Rationed { quota } => {
                let mut used = HashMap::<u64, f64>::new();
                Box::new(move |Arrival { now, .. }| {
                    let used = used.entry(now as u64).or_default();
                    *used += 1.0;
                    if *used <= quota { Served } else { ComeBackInASecond }
                })
            }
            // It serves from a queue of 50 ms. A refusal costs a fifth of a request's work.
            Kind::Overloaded { capacity } => {
                // A slow server must have room for one whole request, or it would exceed its capacity.
                let most_backlog = f64::max(0.1, 0.05 + 1.0 / capacity);
                let mut busy_until = 0.0_f64;
                Box::new(move |Arrival { now, .. }| {
                    let has_room = busy_until - now < 0.05;
                    let work = if has_room { 1.0 } else { 0.2 } / capacity;
                    busy_until = (busy_until.max(now) + work).min(now + most_backlog);
                    if has_room { Served } else { Unavailable }
                })
            }
        }
    }
}

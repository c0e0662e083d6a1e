//! The kinds of bad weather that the command offers.

use clap::{ValueEnum, builder::PossibleValue};
use semantic_retry_weather::Weather;

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    pub name: &'static str,
    pub description: &'static str,
    /// Takes the calls of one second.
    pub weather: fn(f64) -> Weather,
}

pub const SCENARIOS: [Scenario; 5] = [
    Scenario {
        name: "outage",
        description: "1m of calls, and every request fails",
        weather: Weather::outage,
    },
    Scenario {
        name: "blip",
        description: "2s of calls, and the server is down from 1s to 1.5s",
        weather: Weather::blip,
    },
    Scenario {
        name: "flaky",
        description: "50s of calls, and a quarter of requests fail",
        weather: Weather::flaky,
    },
    Scenario {
        name: "rate-limit",
        description: "a second's calls at once; for 1s, all get Retry-After: 1",
        weather: Weather::rate_limit,
    },
    Scenario {
        name: "overload",
        description: "20s of calls at twice capacity; refusals cost work too",
        weather: Weather::overload,
    },
];

impl ValueEnum for Scenario {
    fn value_variants<'a>() -> &'a [Self] {
        &SCENARIOS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).help(self.description))
    }
}

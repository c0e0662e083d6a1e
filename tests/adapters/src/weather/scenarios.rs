//! The benchmark's rows: the weather, the policy that calls follow, and the aim.

use semantic_retry::{Policy, retry_policy};
use semantic_retry_weather::{Calls, Weather, hinting_unless, rationed, up_when};

/// One row of the benchmark.
pub struct Scenario {
    /// Its name in the tables.
    pub name: &'static str,
    /// What a good throttle does in it.
    pub expect: Expect,
    pub(super) policy: Policy,
    pub(super) weather: Weather,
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

/// Every scenario. `scale` multiplies the number of calls, and the server's capacity with it.
pub fn scenarios(scale: f64) -> Vec<Scenario> {
    use Expect::{Load, Success};
    let steady = |rate: f64, seconds, server| Weather {
        calls: Calls::Steady { rate: rate * scale, seconds },
        server,
    };
    let burst = |calls: f64, server| Weather { calls: Calls::Burst(calls * scale), server };
    let under = |policy, name, expect, weather| Scenario { name, expect, policy, weather };
    let usual = |name, expect, weather| {
        let default =
            retry_policy!(exponential(100ms, 3).clamp(100ms, 1s).with_jitter(15%).max_retries(3));
        under(default, name, expect, weather)
    };
    let (eight_retries, patient) =
        (retry_policy!(periodic(100ms).max_retries(8)), retry_policy!(periodic(50ms).within(30s)));
    vec![
        usual("outage", Load(1.12), Weather::outage(1000.0 * scale)),
        usual("outage, hint", Load(1.12), steady(1000.0, 60.0, hinting_unless(|_| false))),
        usual("dead route", Load(1.12), steady(1000.0, 30.0, up_when(|it| it.call % 2 == 0))),
        usual("overload", Load(1.16), Weather::overload(2000.0 * scale)),
        usual("burst, 50 ms", Success(1.0), burst(10_000.0, up_when(|it| it.now > 0.05))),
        usual("burst, 250 ms", Success(1.0), burst(10_000.0, up_when(|it| it.now > 0.25))),
        usual("burst, 1 s", Success(5.0), burst(10_000.0, up_when(|it| it.now > 1.0))),
        usual("steady, blip", Success(1.0), Weather::blip(2000.0 * scale)),
        usual("flaky", Success(1.0), Weather::flaky(200.0 * scale)),
        usual("rate limit", Success(1.0), Weather::rate_limit(1000.0 * scale)),
        under(eight_retries, "quota", Success(1.0), burst(300.0, rationed(50.0 * scale))),
        under(patient, "late server", Success(1.0), burst(1.0, up_when(|it| it.now > 8.0))),
        usual(
            "quiet client",
            Success(1.0),
            steady(0.1, 2000.0, up_when(|it| it.now > 1000.0 && it.is_retry)),
        ),
    ]
}

//! The arguments of `simulate`, and its help.

use super::scenario::Scenario;
use crate::arguments::duration;
use clap::Args;
use humantime::format_duration;
use std::time::Duration;

const MAX_RATE: u32 = 5000;

const HELP: &str = "\
Each policy runs in the real tower adapter, as the only rule of one client, and
meets the same calls. Nothing is sent or written. The same arguments always
give the same result. The servers are those of the budget's benchmark.

A rule's predicate is left out, and so are halts. An `only_when` or
`except_when` sees a GET of http://server.test/ that got a 503, or under the
rate limit a 429.

  SUCCESS  the share of calls that succeeded
  LOAD     requests for each call: 1.00 is no retries
  SLOWEST  the longest that a call took to succeed or give up. A budget may
           hold a last retry back for two more round trips

Add `never` to see what no retries would give. Try another --seed before you
trust a small difference.

The plots show the calls that succeed, and the requests that are sent, in each
second. Within a scenario, all plots share their scales. JSON and YAML have the
counts of each step in time.

A run ends at the horizon. It stops sooner if 50,000 calls are open at once, or
if it has too many retries, sent or skipped, to compute quickly: about 300,000
requests at the default rate, and several seconds' work at the highest. A lower
--rate goes further. Calls that are still open at the end are unfinished, and
not successes. A * marks the figures of such a run, and dots the time that was
not simulated.

Examples:
  retry-policy simulate payments 'exponential(200ms).max_retries(5)'
  retry-policy simulate payments --scenario overload --rate 2000 --no-budget";

#[derive(Debug, Args)]
#[command(after_long_help = HELP)]
pub struct Options {
    /// Up to four. Each is a rule's name, or a policy as text, YAML or JSON
    #[arg(required = true, value_name = "RULE|POLICY")]
    pub subjects: Vec<String>,
    /// Plot this one in full [default: a summary of them all]
    #[arg(long)]
    pub scenario: Option<Scenario>,
    /// The calls that one client makes in a second, up to 5000
    #[arg(long, default_value = "100", value_name = "CALLS", value_parser = rate)]
    #[arg(allow_negative_numbers = true)]
    pub rate: u32,
    /// The time from a request to its answer, from 1ms to 10s
    #[arg(long, default_value = "20ms", value_name = "DURATION")]
    #[arg(value_parser = within(Duration::from_millis(1), Duration::from_secs(10)))]
    pub round_trip: Duration,
    /// The virtual time at which a run ends, from 1s to 1h
    #[arg(long, default_value = "2m", value_name = "DURATION")]
    #[arg(value_parser = within(Duration::from_secs(1), Duration::from_secs(3600)))]
    pub horizon: Duration,
    /// For jitter, and for the flaky server
    #[arg(long, default_value_t = 1, value_name = "NUMBER")]
    pub seed: u64,
    /// Leave out the adapters' default budget, which schedules and `rerun` lack
    #[arg(long)]
    pub no_budget: bool,
}

fn rate(text: &str) -> Result<u32, String> {
    let rate = text.parse().ok().filter(|rate| (1..=MAX_RATE).contains(rate));
    rate.ok_or_else(|| format!("give a whole number of calls a second, from 1 to {MAX_RATE}"))
}

fn within(least: Duration, most: Duration) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| {
        let time = duration(text)?;
        // The virtual clock's timers tick in milliseconds.
        if (least..=most).contains(&time) && time.subsec_nanos() % 1_000_000 == 0 {
            return Ok(time);
        }
        let [least, most] = [least, most].map(format_duration);
        Err(format!("give a time from {least} to {most}, in whole milliseconds"))
    }
}

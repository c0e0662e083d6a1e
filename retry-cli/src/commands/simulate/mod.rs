//! `simulate`: runs each policy in each scenario.

mod data;
mod options;
mod plot;
mod scenario;
mod text;

pub use options::Options;

use super::explain::{policy_of, time};
use crate::{
    arguments::Location,
    failure::{CommandResult, Exit},
    output::Printout,
};
use scenario::{SCENARIOS, Scenario};
use semantic_retry_core::{NamedPolicy, Policy};
use semantic_retry_weather::{Conditions, Record, client, run};
use std::time::Duration;

/// One for each policy. More plots would not fit side by side.
const LABELS: [&str; 4] = ["A", "B", "C", "D"];
/// This many take a second or two of real time.
const BASE_POLLS: u64 = 2_000_000;
/// A run gets this many more for each call a second, so that three retries in an outage always fit:
/// 60 s of calls, of 4 requests, of about 6 polls.
const POLLS_BY_RATE: u64 = 1600;
const MAX_OPEN_CALLS: u32 = 50_000;

/// A policy, and the rule that it came from.
type Subject = (Policy, Option<NamedPolicy>);

/// How the policies did in one scenario.
struct Comparison {
    scenario: Scenario,
    /// From one call to the next.
    gap: Duration,
    /// In the order of the policies.
    records: Vec<Record>,
}

pub fn simulate(location: &Location, options: &Options) -> CommandResult<Printout> {
    let (count, most) = (options.subjects.len(), LABELS.len());
    if count > most {
        let message = format_args!("{count} policies do not fit side by side");
        return Err(
            Exit::Usage.because(message, format_args!("give at most {most}, each in quotes"))
        );
    }
    let subjects = options.subjects.iter().map(|subject| policy_of(location, subject));
    let subjects = subjects.collect::<CommandResult<Vec<_>>>()?;
    let scenarios = options.scenario.map_or(SCENARIOS.to_vec(), |it| vec![it]);
    scenarios.iter().try_for_each(|scenario| check_horizon(scenario, options))?;
    let comparisons = Vec::from_iter(scenarios.iter().map(|&it| compare(&subjects, it, options)));
    let lines = text::report(&subjects, &comparisons, options);
    Ok(Printout::new(lines, data::report(&subjects, &comparisons, options)))
}

/// A run that ends before its last call begins would leave out a part of the weather.
fn check_horizon(scenario: &Scenario, options: &Options) -> CommandResult<()> {
    let length = (scenario.weather)(options.rate.into()).calls.length();
    if options.horizon < length {
        let message = format_args!("the calls of `{}` last for {}", scenario.name, time(length));
        return Err(
            Exit::Usage.because(message, "give a longer `--horizon`, or another `--scenario`")
        );
    }
    Ok(())
}

fn compare(subjects: &[Subject], scenario: Scenario, options: &Options) -> Comparison {
    let weather = (scenario.weather)(options.rate.into());
    let conditions = Conditions {
        round_trip: options.round_trip,
        seed: options.seed,
        horizon: options.horizon,
        max_polls: BASE_POLLS + POLLS_BY_RATE * u64::from(options.rate),
        max_open_calls: MAX_OPEN_CALLS,
    };
    let record = |(policy, _): &Subject| {
        run(&weather, conditions, |server| client(server, policy, !options.no_budget))
    };
    Comparison {
        scenario,
        gap: weather.calls.gap(),
        records: subjects.iter().map(record).collect(),
    }
}

impl Comparison {
    /// The length of the longest run.
    fn length(&self) -> Duration {
        self.records.iter().map(|record| record.length).max().unwrap_or_default()
    }

    /// The shortest round step, of which `most` cover every run.
    fn step(&self, most: usize) -> Duration {
        let ticks = self.length().div_duration_f64(Record::TICK) as u32;
        // Steps that hold unequal numbers of calls would show peaks that are not there.
        let ticks_per_call = self.gap.div_duration_f64(Record::TICK).round().max(1.0) as u32;
        Record::TICK * round_up(ticks / most as u32 + 1).next_multiple_of(ticks_per_call)
    }
}

/// The next number that has one figure followed by zeros, such as 7, 30 or 200.
fn round_up(number: u32) -> u32 {
    number.next_multiple_of(10_u32.pow(number.max(1).ilog10()))
}

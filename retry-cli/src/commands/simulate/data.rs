//! The result of `simulate`, for programs.

use super::{Comparison, Options, Subject};
use semantic_retry_weather::{Counts, Ending, Record};
use serde_json::{Value as Json, json};
use std::time::Duration;

const MAX_STEPS: usize = 120;

pub fn report(subjects: &[Subject], comparisons: &[Comparison], options: &Options) -> Json {
    let subject = |(policy, rule): &Subject| json!({ "rule": rule.as_ref().map(|it| it.name()), "policy": policy });
    json!({
        "policies": subjects.iter().map(subject).collect::<Json>(),
        "callsPerSecond": options.rate,
        "roundTripSeconds": options.round_trip.as_secs_f64(),
        "horizonSeconds": options.horizon.as_secs_f64(),
        "seed": options.seed,
        "budget": !options.no_budget,
        "scenarios": comparisons.iter().map(scenario).collect::<Json>(),
    })
}

fn scenario(comparison: &Comparison) -> Json {
    let step = comparison.step(MAX_STEPS);
    json!({
        "name": comparison.scenario.name,
        "stepSeconds": step.as_secs_f64(),
        "results": comparison.records.iter().map(|it| result(it, step)).collect::<Json>(),
    })
}

fn result(record: &Record, step: Duration) -> Json {
    let (total, steps) = (record.total, record.over_time(step));
    let series = |count: fn(&Counts) -> u32| steps.iter().map(count).collect::<Json>();
    json!({
        "calls": total.calls,
        "requests": total.requests,
        "succeeded": total.succeeded,
        "failed": total.failed,
        "unfinished": total.unfinished(),
        "successPercent": record.success(),
        "load": record.load(),
        "slowestSeconds": (total.unfinished() < total.calls).then_some(record.slowest.as_secs_f64()),
        "seconds": record.length.as_secs_f64(),
        "ending": match record.ending {
            Ending::Finished => "finished",
            Ending::Horizon => "horizon",
            Ending::TooMuchWork => "too-much-work",
            Ending::TooManyCalls => "too-many-calls",
        },
        "steps": {
            "calls": series(|it| it.calls),
            "requests": series(|it| it.requests),
            "succeeded": series(|it| it.succeeded),
            "failed": series(|it| it.failed),
        },
    })
}

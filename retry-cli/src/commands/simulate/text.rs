//! The result of `simulate`, for people.

use super::{Comparison, LABELS, MAX_OPEN_CALLS, Options, Subject, plot::Plot};
use crate::{
    commands::explain::time,
    output::{self, BOLD, CYAN, GREEN, YELLOW, name, paint},
};
use humantime::format_duration;
use semantic_retry_weather::{Ending, Record};

/// The width of each of a summary's two plots.
const SUMMARY_WIDTH: usize = 22;

pub fn report(subjects: &[Subject], comparisons: &[Comparison], options: &Options) -> Vec<String> {
    let mut lines = Vec::from_iter(subjects.iter().zip(LABELS).map(legend));
    lines.extend(assumptions(subjects, options));
    match comparisons {
        [only] => lines.extend(in_full(only)),
        all => {
            lines.extend(all.iter().flat_map(summary));
            lines.push(String::new());
            lines.push(
                "LOAD is requests for each call. A scenario's plots share both scales.".into(),
            );
            lines.push("For larger plots, give --scenario.".into());
        }
    }
    lines
}

fn legend(((policy, rule), label): (&Subject, &str)) -> String {
    let rule = rule.as_ref().map(|rule| format!("{}: ", name(rule.name())));
    format!("{}  {}{policy}", paint(BOLD, label), rule.unwrap_or_default())
}

fn assumptions(subjects: &[Subject], options: &Options) -> Vec<String> {
    let Options { rate, seed, .. } = options;
    let [round_trip, horizon] = [options.round_trip, options.horizon].map(format_duration);
    let calls = output::counted(*rate as usize, "call");
    let budget = match options.no_budget {
        true => "No budget applies.",
        false => "The adapters' default budget applies; --no-budget leaves it out.",
    };
    let mut lines = vec![
        String::new(),
        format!("{calls} a second, round trip {round_trip}, horizon {horizon}, seed {seed}."),
        budget.into(),
    ];
    if subjects.iter().any(|(_, rule)| rule.is_some()) {
        lines.push("A rule takes every call here, whatever its predicate.".into());
    }
    let mut has_filter = false;
    subjects.iter().for_each(|(policy, _)| policy.visit_filters(&mut |_| has_filter = true));
    if has_filter {
        lines.push("Filters see a GET of http://server.test/ that got a 503 or a 429.".into());
    }
    lines
}

fn in_full(comparison: &Comparison) -> Vec<String> {
    let rows = Vec::from_iter(comparison.records.iter().zip(LABELS).map(figures));
    let mut lines = vec![String::new(), heading(comparison)];
    lines.extend(output::table(["", "SUCCESS", "LOAD", "SLOWEST"], &rows));
    lines.extend(early_ends(comparison));
    let [successes, requests] = Plot::pair(comparison, Plot::panel_width(rows.len()));
    for (title, style, plot) in
        [("Successes a second", GREEN, successes), ("Requests a second", CYAN, requests)]
    {
        let title = format!("{}, in steps of {}", paint(BOLD, title), time(plot.step));
        lines.extend([String::new(), title]);
        lines.extend(plot.draw(style));
    }
    lines
}

fn summary(comparison: &Comparison) -> Vec<String> {
    let [successes, requests] = Plot::pair(comparison, SUMMARY_WIDTH);
    // The padding lines the columns up from one scenario to the next.
    let row = |(policy, record)| {
        let [label, success, load, slowest] = figures((record, LABELS[policy]));
        let successes = format!("{:SUMMARY_WIDTH$}", successes.line(policy));
        [label, success, format!("{load:7}"), slowest, successes, requests.line(policy)]
    };
    let rows = Vec::from_iter(comparison.records.iter().enumerate().map(row));
    let across = format!("SUCCESSES in {}", time(successes.span));
    let up = format!("REQUESTS to {}/s", requests.top());
    let mut lines = vec![String::new(), heading(comparison)];
    lines.extend(output::table(["", "SUCCESS", "LOAD", "SLOWEST", &across, &up], &rows));
    lines.extend(early_ends(comparison));
    lines
}

fn heading(Comparison { scenario, .. }: &Comparison) -> String {
    format!("{}: {}", paint(BOLD, scenario.name), scenario.description)
}

fn figures((record, label): (&Record, &str)) -> [String; 4] {
    let total = record.total;
    // Rounding must not hide the last failure, or the only success.
    let is_mixed = (1..total.calls).contains(&total.succeeded);
    let success = if is_mixed { record.success().clamp(0.1, 99.9) } else { record.success() };
    let slowest = if total.unfinished() > 0 { "unknown".into() } else { time(record.slowest) };
    let so_far = if record.ending == Ending::Finished { "" } else { "*" };
    [
        label.into(),
        format!("{success:.1}%{so_far}"),
        format!("{:.2}{so_far}", record.load()),
        slowest,
    ]
}

/// A remark on each run that ended before its calls did.
fn early_ends(comparison: &Comparison) -> impl Iterator<Item = String> {
    comparison.records.iter().zip(LABELS).filter_map(|(record, label)| {
        let (at, total) = (time(record.length), record.total);
        let stop = |why: &str| {
            format!("after {at}.\n   The run stopped there: {why}. Try a lower --rate.")
        };
        let when = match record.ending {
            Ending::Finished => return None,
            Ending::Horizon => format!("at the --horizon of {at}."),
            Ending::TooMuchWork => stop("it had too many retries"),
            Ending::TooManyCalls => stop(&format!("{MAX_OPEN_CALLS} calls were open")),
        };
        let unfinished = format!("{} of {} calls unfinished", total.unfinished(), total.calls);
        Some(format!("{label}: {} {when}", paint(YELLOW, unfinished)))
    })
}

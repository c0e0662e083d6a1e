//! `simulate`, against results that can be worked out by hand or are in the manual.

use crate::{Run, with_manifest};
use serde_json::{Value as Json, json};
use test_support::folder::Folder;

const THREE_RETRIES: &str = "periodic(200ms).max_retries(3)";

/// `line` is split at its spaces.
fn arguments(line: &str) -> Vec<&str> {
    ["simulate"].into_iter().chain(line.split(' ')).collect()
}

/// Each policy's result in the first scenario.
fn results(line: &str) -> Json {
    with_manifest().json(&arguments(line))["scenarios"][0]["results"].take()
}

fn text(line: &str) -> String {
    with_manifest().expect(&arguments(line), 0, "")
}

#[track_caller]
fn assert_has(result: &Json, expected: Json) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&result[key], value, "{key}");
    }
}

#[test]
fn three_retries_without_a_budget_make_four_times_the_load_in_an_outage() {
    let line = format!("{THREE_RETRIES} never() --scenario outage --rate 10 --no-budget");
    let both = results(&line);
    // Four round trips and three waits.
    assert_has(&both[0], json!({ "requests": 2400, "failed": 600, "slowestSeconds": 0.68 }));
    assert_has(&both[1], json!({ "load": 1.0, "successPercent": 0.0, "ending": "finished" }));
    let steps = both[0]["steps"]["requests"].as_array().unwrap();
    assert_eq!(steps.iter().map(|it| it.as_u64().unwrap()).sum::<u64>(), 2400);
    let text = text(&line);
    assert!(text.contains("A  0.0%     4.00  680ms") && text.contains("No budget"), "{text}");
}

#[test]
fn the_benchmarks_rates_give_the_figures_of_the_manual() {
    let policy = "exponential(100ms,3).clamp(100ms,1s).with_jitter(15%).max_retries(3)";
    for (options, row, figures) in [
        ("blip --rate 2000", "| 100%, 1.30 |", "100.0%   1.30"),
        ("blip --rate 2000 --no-budget", "| 100%, 1.45 |", "100.0%   1.45"),
        ("flaky --rate 200", "| 99.7%, 1.34 |", "99.7%    1.34"),
        ("rate-limit --rate 1000", "| 100%, 2.00 |", "100.0%   2.00"),
        ("overload --rate 2000", "| 36.3%, 1.13 |", "36.3%    1.13"),
    ] {
        assert!(include_str!("../../../docs/performance.md").contains(row), "{row}");
        let text = text(&format!("{policy} --scenario {options}"));
        assert!(text.contains(figures), "{text}");
    }
}

#[test]
fn a_blip_costs_the_calls_that_do_not_outwait_it() {
    let both = results(&format!("never() {THREE_RETRIES} --scenario blip --round-trip 5ms"));
    assert_has(&both[0], json!({ "successPercent": 75.0, "slowestSeconds": 0.005 }));
    assert_has(&both[1], json!({ "successPercent": 100.0 }));
}

#[test]
fn an_overloaded_server_serves_at_most_half_of_the_calls_at_any_rate() {
    for rate in [1, 10, 100] {
        let result = &results(&format!("never() --scenario overload --rate {rate}"))[0];
        assert!((25.0..=50.0).contains(&result["successPercent"].as_f64().unwrap()), "{result}");
    }
}

#[test]
fn a_filter_sees_the_status_and_nothing_stands_in_for_a_policy_that_declines() {
    let policies = ["status_code==503", "status_code==429", "grpc_code==UNAVAILABLE"]
        .map(|filter| format!("{THREE_RETRIES}.only_when({filter})"));
    let all = results(&format!("{} --scenario outage --rate 1 --no-budget", policies.join(" ")));
    assert_eq!([0, 1, 2].map(|it| all[it]["load"].as_f64().unwrap()), [4.0, 1.0, 1.0]);
}

#[test]
fn a_rule_and_json_are_read_as_explain_reads_them() {
    let json = r#"{"countBox":{"maxRetries":2,"inner":{"periodic":"1s"}}}"#;
    let line = format!("payments {json} --scenario outage --rate 1 --no-budget");
    assert_eq!([0, 1].map(|it| results(&line)[it]["load"].as_f64().unwrap()), [6.0, 3.0]);
    assert!(text(&line).contains("A  payments: exponential(200ms)"));
    with_manifest().expect(&arguments("paymnets"), 3, "payments");
}

#[test]
fn the_seed_alone_decides_what_is_random() {
    let run =
        |seed| results(&format!("payments payments --scenario flaky --rate 10 --seed {seed}"));
    let first = run(7);
    assert_eq!((&first, &first[0]), (&run(7), &first[1]));
    assert_ne!(first, run(8));
}

#[test]
fn endless_policies_end_at_the_horizon_with_their_calls_unfinished() {
    let line = "immediate().forever() periodic(500years).forever() --scenario outage --rate 1";
    let both = results(&format!("{line} --horizon 70s --no-budget"));
    for result in both.as_array().unwrap() {
        assert_has(result, json!({ "ending": "horizon", "seconds": 70.0, "failed": 0 }));
        assert_has(result, json!({ "unfinished": result["calls"], "slowestSeconds": null }));
    }
    assert!(text(line).contains("A: 60 of 60 calls unfinished at the --horizon of 2m."));
}

#[test]
fn a_run_stops_when_too_many_calls_are_open() {
    let text = text("periodic(1h).forever() --scenario outage --rate 4950");
    assert!(text.contains("50000 of 50000 calls unfinished after 10.1s"), "{text}");
    assert!(text.contains('·'), "{text}");
}

#[test]
fn without_a_scenario_all_are_summed_up_and_every_layout_fits_80_columns() {
    let summary = text("payments --rate 5");
    for part in ["budget applies;", "outage:", "blip:", "flaky:", "rate-limit:", "overload:"] {
        assert!(summary.contains(part), "{summary}");
    }
    for count in 1..=4 {
        for options in ["--rate 2", "--scenario blip", "--scenario flaky --rate 1 --round-trip 10s"]
        {
            let text = text(&format!("{}{options}", "payments ".repeat(count)));
            assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        }
    }
}

#[test]
fn plots_share_one_scale() {
    let text = text("immediate().max_retries(4) never() --scenario outage --rate 10 --no-budget");
    let (_, requests) = text.split_once("Requests a second").unwrap();
    let rows = Vec::from_iter(requests.lines().filter(|line| line.contains(['┤', '│'])));
    let height = |panel| {
        rows.iter().filter(|row| row.split(['┤', '│']).nth(panel).unwrap().contains('█')).count()
    };
    assert!(rows[0].trim_start().starts_with("50 ┤"), "{text}");
    assert_eq!((height(1), height(2)), (5, 1), "{text}");
}

#[test]
fn absurd_input_is_refused() {
    for (rest, message) in [
        ("--rate 0", "from 1 to 5000"),
        ("--rate -1", "from 1 to 5000"),
        ("--rate 99999999999", "from 1 to 5000"),
        ("--round-trip 0", "from 1ms to 10s"),
        ("--round-trip 1.5ms", "whole milliseconds"),
        ("--round-trip 20", "a duration belongs here"),
        ("--horizon 3d", "from 1s to 1h"),
        ("--horizon 10s", "the calls of `outage` last for 1m"),
        ("--scenario storm", "rate-limit"),
        ("never() never() never() never()", "at most 4"),
    ] {
        Folder::new().expect(&arguments(&format!("never() {rest}")), 2, message);
    }
}

#[test]
fn the_manuals_sample_is_real() {
    let page = include_str!("../../../docs/command.md");
    let (_, sample) = page.split_once("$ retry-policy simulate ").unwrap();
    let (command, shown) = sample.split_once("```").unwrap().0.split_once('\n').unwrap();
    let text = text(&command.replace('\'', ""));
    assert!(shown.split("…\n").all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_long_round_trip_still_meets_the_weather() {
    for (scenario, success) in [("blip", 75.0), ("rate-limit", 0.0)] {
        let results = results(&format!("never --round-trip 10s --scenario {scenario}"));
        assert_eq!(results[0]["successPercent"], success);
    }
}

#[test]
fn the_plots_show_the_last_moment_and_no_false_peak() {
    let late = text("periodic(2s).max_retries(1) --scenario rate-limit");
    let successes = late.split("Successes a second").nth(1).unwrap().split("Requests").next();
    assert!(successes.unwrap().contains('█'), "{late}");
    let sparse = text("never --scenario blip --rate 10");
    assert!(sparse.contains(" 10 ┤"), "{sparse}");
}

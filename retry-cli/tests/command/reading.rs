//! The commands that only read.

use crate::{MANIFEST, Run, folder::Folder, with_manifest};
use serde_json::json;

const SPELLINGS: &str = include_str!("../../../tests/rules/fixtures/spellings.yaml");

#[test]
fn list_shows_halts_and_tiers() {
    let folder = with_manifest();
    folder.stdout(&["update", "catch-all", "--policy", "never"]);
    folder.stdout(&["halt"]);
    let expected = r#"HALTED prod: all retries and hedges, until resumed
NAME       PRIORITY  TIER      PREDICATE                        POLICY
payments   10        manifest  uri_host == "payments.internal"  exponential(200ms).max_delay(2s).with_jitter(25%).max_retries(5)
catch-all  0         store     true                             never()
"#;
    assert_eq!(folder.stdout(&["list"]), expected);
}

#[test]
fn check_tells_faults_findings_and_what_golem_cannot_read() {
    let folder = with_manifest();
    folder.expect(&["check", "--deny-warnings"], 0, "OK: 2 rules, 0 warnings");
    folder.expect(&["check", "-e", "prd"], 2, "unknown environment");
    folder.write("golem.yaml", MANIFEST.replace("uri_host", "host"));
    folder.expect(&["check"], 0, "golem.yaml:6:18: retryPolicyDefaults.prod.payments.predicate");
    folder.expect(&["check", "--deny-warnings"], 1, "did you mean `uri_host`?");
    folder.write("golem.yaml", MANIFEST.replace("100ms", "100"));
    folder.expect(&["check"], 1, "FAILED: 1 error");

    folder.write("golem.yaml", SPELLINGS);
    folder.expect(&["check", "--deny-warnings"], 0, "OK: 7 rules");
    folder.expect(&["check", "--target", "golem", "-e", "golem"], 1, "unless `exists` guards it");
    folder.write("mended.yaml", folder.stdout(&["convert", "-e", "golem", "--format", "yaml"]));
    folder.expect(&["check", "mended.yaml", "--target", "golem", "--deny-warnings"], 0, "OK: 4");
    folder.expect(&["check", "--target", "golem", "-e", "as-a-list"], 1, "rules as a list");
    let output = folder.expect(&["check", "--target", "golem"], 1, "cannot read the text syntax");
    assert!(output.contains("cannot read a list of more than two"), "{output}");
    folder.write("converted.yaml", folder.stdout(&["convert", "--format", "yaml"]));
    folder.expect(&["check", "converted.yaml", "--target", "golem"], 1, "cannot read `fullJitter`");
    folder.write("golem.yaml", SPELLINGS.replace("priority: 4", "priority: '4'"));
    folder.expect(&["check", "--target", "golem", "-e", "golem"], 1, "remove the quotes");
}

#[test]
fn convert_goes_between_all_three_forms() {
    let folder = Folder::new();
    let texts = [
        "exponential(200ms, 1.5).with_jitter(15%).only_when(transient).max_retries(5)",
        "never()",
        r#"!exists(verb) && exists(prop("a: b")) && prop("a: b") in ["1", 2, true, "null", "0x10", "1e3"]"#,
        "true",
        r#"named("a", never()).with_priority(3)"#,
    ];
    for text in texts {
        let yaml = folder.stdout(&["convert", text, "--format", "yaml"]);
        let json = folder.stdout(&["convert", &yaml, "--format", "json"]);
        assert_eq!(folder.stdout(&["convert", &json]).trim_end(), text);
    }
    // Golem's form has counts and guards added, so the trip starts from it.
    folder.write("a.yaml", folder.stdout(&["convert", SPELLINGS, "--format", "yaml"]));
    folder.write("b.yaml", folder.stdout(&["convert", "a.yaml"]));
    folder.write("c.json", folder.stdout(&["convert", "b.yaml", "--format", "json"]));
    assert_eq!(folder.stdout(&["convert", "c.json"]), folder.read("b.yaml"));
    folder.expect(&["convert", "status_code = 5"], 1, "write `==`");
    folder.expect(&["convert", "d.yaml"], 1, "no such file");
}

#[test]
fn resolve_says_why_each_higher_rule_is_passed_over() {
    let folder = with_manifest();
    let rule = |name, predicate| {
        folder.stdout(&[
            "create",
            name,
            "--priority",
            "20",
            "--predicate",
            predicate,
            "--policy",
            "never",
        ])
    };
    rule("acme", "prop('tenant') == 7");
    let expected = r#"A failure with error-type = "http-status", status-code = 503
  not acme (priority 20): it tests tenant, which is missing
  not payments (priority 10): `uri_host == "payments.internal"` is false, with uri-host = "example.com"
Taken by catch-all (priority 0, manifest): exponential(100ms, 3).max_retries(3)
"#;
    let resolve =
        |more: &[&'static str]| [&["resolve", "GET", "https://example.com/"], more].concat();
    assert_eq!(folder.stdout(&resolve(&["--status", "503"])), expected);
    folder.expect(&resolve(&["--status", "404"]), 3, "catch-all (priority 0): it does not ask");
    folder.expect(&resolve(&["-p", "tenant=7"]), 0, "Taken by acme (priority 20, store)");
    folder.expect(&resolve(&["-p", "tenant=x"]), 1, "a value of another type");
    folder.stdout(&["delete", "catch-all"]);
    folder.expect(&resolve(&[]), 0, "Taken by the default");
    folder.stdout(&["halt"]);
    folder.expect(&resolve(&[]), 0, "HALTED");
}

#[test]
fn resolve_gives_a_code_the_error_type_that_the_service_does() {
    let folder = with_manifest();
    for (code, error_type, exit) in [
        ("grpc-code=UNAVAILABLE", "transient", 0),
        ("grpc-code=ABORTED", "grpc-status", 3),
        ("sql-state=40001", "transient", 0),
        ("sql-state=08006", "transient", 0),
        ("sql-state=28P01", "authentication", 3),
        ("sql-state=23505", "database", 3),
    ] {
        let resolve = ["resolve", "invoke", "https://example.com/", "-p", code];
        folder.expect(&resolve, exit, &format!("error-type = {error_type:?}"));
    }
}

#[test]
fn explain_draws_each_wait_and_the_worst_case() {
    let folder = with_manifest();
    let expected = "\
RETRY  WAIT           TOTAL
1      200ms – 250ms  200ms – 250ms  ███░
2      400ms – 500ms  600ms – 750ms  ██████░
3      800ms – 1s     1.4s – 1.75s   ███████████░░
4      1.6s – 2s      3s – 3.75s     █████████████████████░░░░░
5      2s – 2.5s      5s – 6.25s     ██████████████████████████░░░░░░

Worst case: 6 attempts and 6.25s of waiting";
    folder.expect(&["explain", "payments"], 0, expected);
    folder.expect(&["explain", "exponential(1s).within(5s)"], 0, "3 attempts and 3s of waiting");
    folder.expect(&["explain", "exponential(1s).forever()"], 0, "it never gives up");
    folder.expect(
        &["explain", "immediate().max_retries(4000000000)"],
        0,
        "more than 10000 attempts",
    );
    folder.expect(
        &["explain", "waits([1s, 5s]).except_when(transient)"],
        0,
        "no `except_when` holds",
    );
    folder.expect(&["explain", "linear(1s, 1s).max_total_delay(7s)"], 0, "4 attempts and 6s of");
    folder.expect(
        &["explain", "exponential_between(1s, 2, 3).max_retries(2)"],
        0,
        "3 attempts and 4s of",
    );
    folder.expect(
        &["explain", "decorrelated_by(1s, 5s, 2).max_retries(2)"],
        0,
        "3 attempts and 6s of",
    );
    folder.expect(&["explain", "periodic(2s).try_for(5s)"], 0, "4 attempts and 5s of");
    folder.expect(&["explain", "decorrelated(1s, 5s).max_retries(2)"], 0, "3 attempts and 8s of");
    let spread = "periodic(2s).with_jitter_between(50%, 100%).max_total_delay(4s)";
    folder.expect(&["explain", spread], 0, "5 attempts and about 4s of");
    folder.expect(
        &["explain", "immediate().max_total_delay(1s)"],
        0,
        "Worst case: it never gives up",
    );
    folder.expect(&["explain", "never"], 0, "1 attempt");
    folder.expect(&["explain", "paymets"], 3, "did you mean payments?");

    // The most attempts come with the least jitter, and so does the most room for one wait.
    let limited =
        folder.json(&["explain", "exponential(1s).with_full_jitter().max_retries(9).within(10s)"]);
    assert_eq!(limited["worstCase"], json!({ "attempts": 10, "seconds": 10.0, "sampled": true }));
    assert_eq!(limited["retries"][3]["waitSeconds"], json!({ "shortest": 0.0, "longest": 8.0 }));
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Folder::new().expect(&["completions", shell], 0, "deny-warnings");
    }
}

#[test]
fn a_halts_end_may_be_in_any_zone() {
    let folder = Folder::new();
    for until in ["2999-01-01 09:30:00Z", "2999-01-01T15:00:00+05:30", "2999-01-01T02:30:00-0700"] {
        folder.write(
            "store.yaml",
            format!("retryHalts: {{ prod: [{{ when: true, until: {until} }}] }}"),
        );
        folder.expect(&["list"], 0, "until 2999-01-01T09:30:00Z");
    }
}

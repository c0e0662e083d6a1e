//! Reading what Golem reads, and writing what it can deploy.

use crate::{Run, folder::Folder};
use serde_json::json;

const CHECK: &[&str] = &["check", "--target", "golem"];
const NEVER: &str = "{ priority: 1, predicate: true, policy: never }";

fn in_prod(rules: &str) -> String {
    format!("retryPolicyDefaults:\n  prod:\n    {rules}\n")
}

fn waiting(wait: &str) -> String {
    let policy = format!("{{ countBox: {{ maxRetries: 3, inner: {{ periodic: {wait} }} }} }}");
    in_prod(&format!("a: {}", NEVER.replace("never", &policy)))
}

#[test]
fn every_command_sees_the_included_rules() {
    let folder = Folder::new();
    folder.write("golem.yaml", "app: shop\nincludes: ['*.yaml', '.', '**/a.yaml']");
    folder.write("a.yaml", in_prod(&format!("a: {NEVER}")));
    assert_eq!(folder.listed(), ["a/manifest"]);
    folder.expect(CHECK, 0, "OK: 1 rule, 1 warning");
    for arguments in [&["convert"][..], &["convert", "golem.yaml"]] {
        assert_eq!(folder.json(arguments)["retryPolicyDefaults"]["prod"]["a"]["priority"], 1);
    }
    // The pattern matches the store that this makes.
    folder.stdout(&["update", "a", "--priority", "2"]);
    assert_eq!(folder.listed(), ["a/store"]);

    folder.write("a.yaml", in_prod(&format!("a: {}", NEVER.replace("true", "host == api"))));
    folder.expect(&["check", "--deny-warnings"], 1, "warning: a.yaml:3:");
    folder.write("golem.yaml", "includes:\n- a.yaml\n- b.yaml");
    folder.expect(&["check"], 0, "golem.yaml:3:3: includes[1]: no file matches");
}

#[test]
fn check_refuses_what_golem_would_and_convert_mends_it() {
    let folder = Folder::new();
    let plain = in_prod(&format!("a: {NEVER}"));
    folder.write("b.yaml", in_prod(&format!("b: {NEVER}")));
    let mut passed = Vec::new();
    for (manifest, expected) in [
        (in_prod(&format!("a: &a {NEVER}\n    b: {{ <<: *a }}")), "4:10: Golem cannot read merge"),
        (format!("app: shop\n---\n{plain}"), "3:1: Golem cannot read several documents"),
        (format!("{plain}---\n"), "Golem cannot read several documents"),
        (in_prod(&format!("- {}", NEVER.replace('{', "{ name: a,"))), "rules as a list"),
        (waiting("500us"), "Golem would deploy this as 0ms"),
        (waiting("{ secs: 0, nanos: 1500000 }"), "Golem would deploy this as 1ms"),
        (format!("includes: [b.yaml]\n{plain}"), "b.yaml:2:3: retryPolicyDefaults.prod: Golem"),
        (format!("includes: c.yaml\n{plain}"), "1:11: includes: Golem cannot read"),
    ] {
        folder.write("golem.yaml", &manifest);
        folder.expect(&["check"], 0, "OK");
        let (exit, output) = crate::finish(folder.start(crate::PROGRAM).args(CHECK));
        if exit != Some(1) || !output.contains(expected) {
            passed.push(format!("{manifest}{output}"));
        }
        folder.write("golem.yaml", folder.stdout(&["convert", "--format", "yaml"]));
        folder.expect(CHECK, 0, "OK");
    }
    assert!(passed.is_empty(), "{}", passed.join("\n"));
    folder.write("golem.yaml", format!("---\n{}...\n", waiting("2000us")));
    folder.expect(CHECK, 0, "OK: 1 rule, 0 warnings");
}

#[test]
fn convert_rounds_up_to_milliseconds_only_for_golem_and_says_so() {
    let folder = Folder::new();
    let policy = "fibonacci(1ns, 1500us).union(exponential(1us)).add_delay(1us).clamp(1us, 2001us)";
    let output = folder.expect(&["convert", policy, "-F", "json"], 0, "1ms 500us to 2ms");
    assert!(output.contains("warning: "), "{output}");
    assert_eq!(
        folder.stdout(&["convert", &folder.json(&["convert", policy]).to_string()]),
        "fibonacci(1ms, 2ms).union(exponential(1ms)).add_delay(1ms).clamp(1ms, 3ms).forever()\n"
    );
    let exact = "periodic(500us).max_retries(1)";
    assert_eq!(folder.expect(&["convert", exact], 0, "").trim_end(), exact);
}

#[test]
fn convert_reads_rules_that_were_cut_from_a_manifest() {
    let folder = Folder::new();
    let parts = json!({ "priority": 1, "predicate": true, "policy": "never" });
    for name in ["a", "catch-all", "api.v2 reads", "policy", "not"] {
        let fragment = format!("{name}: {NEVER}");
        let text = folder.stdout(&["convert", &fragment]);
        assert_eq!(text, format!("named({name:?}, never()).with_priority(1)\n"));
        assert_eq!(folder.json(&["convert", &fragment]), json!({ name: parts }));
    }
    folder.write("two.yaml", format!("    a: {NEVER}\n    b: {NEVER}\n"));
    assert_eq!(folder.json(&["convert", "two.yaml"]), json!({ "a": parts, "b": parts }));
    folder.expect(&["convert", "a: { priority: 1, policy: never }"], 1, "`predicate` is missing");
    folder.expect(&["convert", &format!("a: {NEVER}\na: {NEVER}")], 1, "duplicate rule `a`");
}

#[test]
fn our_words_are_refused_until_convert_has_put_them_in_golems() {
    let folder = Folder::new();
    let convert = |policy: &str, key: &str| {
        folder.write("golem.yaml", in_prod(&format!("a: {}", NEVER.replace("never", policy))));
        folder.expect(CHECK, 1, &format!("Golem cannot read `{key}`"));
        folder.write("golem.yaml", folder.stdout(&["convert", "--format", "yaml"]));
    };
    convert("{ waits: [500us, 5s] }", "waits");
    folder.expect(CHECK, 0, "OK: 1 rule");
    convert("{ delayBox: { limit: 9s, inner: { linear: { first: 1s, step: 1s } } } }", "delayBox");
    folder.expect(CHECK, 0, "OK: 1 rule");
    convert("{ decorrelated: { baseDelay: 1s, maxDelay: 5s } }", "decorrelated");
    folder.expect(CHECK, 1, "Golem cannot read `decorrelated`");
    for (key, fields) in [
        ("decorrelatedBy", "baseDelay: 1s, maxDelay: 5s, factor: 2"),
        ("exponentialBetween", "baseDelay: 1s, minFactor: 2, maxFactor: 3"),
        ("tryFor", "limit: 5s, inner: { periodic: 2s }"),
    ] {
        convert(&format!("{{ {key}: {{ {fields} }} }}"), key);
        folder.expect(CHECK, 1, &format!("Golem cannot read `{key}`"));
    }
}

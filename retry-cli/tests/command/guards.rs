//! A halt is written whenever it can work, and refused when it cannot. No manifest is written.

use crate::{MANIFEST, Run, create, folder::Folder, with_manifest};
use semantic_retry::{Registry, Source};

const RULES_ONLY: &str = "# Why it is so.\nretryPolicyDefaults:\n  prod:\n    a: { priority: 1, predicate: true, policy: never }\n";

/// Whether a service that starts now would be halted in `prod`, whatever `load` says of the rules.
fn halts_a_service(folder: &Folder, store: &str) -> bool {
    let registry = Registry::new();
    let _ = registry.load(&Source::new("prod").store(folder.path(store)));
    registry.enter(test_support::halt::is_halted)
}

#[test]
fn a_file_that_could_be_a_manifest_is_not_written() {
    let folder = Folder::new();
    folder.write("rules.yaml", RULES_ONLY);
    let files = [
        ("app.yaml", MANIFEST.to_owned()),
        ("app.yaml", RULES_ONLY.replace("never", "nevr")),
        ("app.yaml", "retryPolicyDefaults: { prod: {} }".into()),
        ("app.yaml", folder.stdout(&["convert", "rules.yaml"])),
        ("app.json", folder.stdout(&["convert", "rules.yaml", "--format", "json"])),
    ];
    for (name, text) in files {
        folder.write(name, &text);
        for command in [&["halt"][..], &["resume"], &create("b")] {
            folder.expect(&[command, &["--store", name]].concat(), 2, "may be a manifest");
            assert_eq!(folder.read(name), text);
        }
        assert!(!folder.path(format!(".{name}.lock")).exists());
    }
}

#[test]
fn stores_of_the_first_release_and_marked_ones_are_edited() {
    for (name, text) in [
        ("s.yaml", include_str!("../../../tests/rules/fixtures/store-v1-rules-only.yaml").into()),
        ("s.json", include_str!("../../../tests/rules/fixtures/store-v1-rules-only.json").into()),
        ("s.yaml", format!("{RULES_ONLY}retryHalts: {{}}")),
        ("s.yaml", format!("{RULES_ONLY}    gone: null")),
    ] {
        for text in [text.replace('\n', "\r\n"), text] {
            let folder = Folder::new();
            folder.write(name, text);
            let rules = || folder.json(&["list", "--store", name])["rules"].clone();
            let before = rules();
            for command in ["halt", "resume", "halt"] {
                folder.expect(&[command, "--store", name], 0, "prod");
            }
            assert!(halts_a_service(&folder, name));
            assert_eq!(rules(), before);
        }
    }
}

#[test]
fn a_halt_that_would_miss_its_calls_is_refused_with_the_reason() {
    let folder = with_manifest();
    for (when, reason) in [
        ("uri_port == 443", "uri_scheme == https && !exists(uri_port)"),
        ("uri_host == a && uri_port in [80, 8080]", "uri_scheme == http && !exists(uri_port)"),
        ("uri_port != 8080", "default port"),
        ("!(uri_port > 1024)", "default port"),
        ("uri_port == 70000", "65535"),
        ("status_code == 5003", "three digits"),
        ("verb == get", "in capitals"),
        ("verb in [GET, Post]", "in capitals"),
        ("uri_host == API", "in lower case"),
        ("uri_host.matches_glob('*.Internal')", "in lower case"),
        ("uri_host.starts_with('https://a')", "has no `/`"),
        ("uri_scheme == HTTPS", "in lower case"),
        ("uri_scheme == 'https://'", "ends before"),
        ("uri_path.starts_with('admin')", "starts with `/`"),
        ("uri_path == '/a?b=c'", "ends before"),
        ("grpc_code == UNAVAILABEL", "UNAVAILABLE"),
        ("sql_state == '40p01'", "five digits or capitals"),
        ("false", "never holds"),
        ("transient && !true", "never holds"),
    ] {
        let output = folder.expect(&["halt", "--when", when], 1, reason);
        assert!(output.contains("NOT in force") && !folder.path("store.yaml").exists());
    }
    for when in [
        "uri_port == 8443",
        "uri_port > 1024",
        "uri_scheme == https && !exists(uri_port)",
        "exists(uri_port) && uri_port == 443",
        "uri_scheme == kv && verb == get && uri_host == Bucket",
        "verb in [get, GET]",
        "verb == transaction",
        "uri_path.matches_glob('**/a?')",
        "status_code in [500..=599] || grpc_code == UNAVAILABLE || sql_state == 40001",
    ] {
        folder.expect(&["halt", "--when", when], 0, "HALTED");
    }
    folder.write("store.yaml", "retryHalts: { prod: [when: uri_port == 443] }");
    folder.expect(&["check", "--deny-warnings"], 1, "default port");
}

#[test]
fn a_faulty_rule_stops_no_halt_or_resume_and_stays_as_written() {
    let yaml = "retryPolicyDefaults:\n  ENV: # é\n    a: { priority: 1.10, predicate: !transient , policy: nevr }\n    a: null\n";
    let json = r#""retryPolicyDefaults": { "ENV": { "é": { "policy": "nevr" }, "é": null } }"#;
    for (name, before, rules, after) in [
        ("s.yaml", "# Written by retry-policy, which does not keep comments.\n", yaml, ""),
        ("s.yaml", "retryHalts:\n  prod:\n  - when: verb == GET\n# Kept.\n", yaml, ""),
        ("s.yaml", "\u{feff}---\r\n", yaml, "retryHalts: {}"),
        ("s.json", "{ \"retryHalts\": {},\n", json, "}"),
        ("s.json", "{", json, ", \"retryHalts\": {} }\n"),
    ] {
        for environment in ["staging", "prod"] {
            let (folder, rules) = (with_manifest(), rules.replace("ENV", environment));
            folder.write(name, format!("{before}{rules}{after}"));
            let run = |command: &[&str], code, text| {
                folder.expect(&[command, &["-e", "prod", "--store", name]].concat(), code, text);
                assert!(folder.read(name).contains(&rules), "{}", folder.read(name));
                assert_eq!(folder.read(name).contains("# Kept."), before.contains("# Kept."));
            };
            run(&["halt", "--for", "1h"], 0, "the store has a fault");
            assert!(halts_a_service(&folder, name));
            run(&["list"], i32::from(environment == "prod"), environment);
            run(&create("b"), 1, environment);
            run(&["resume"], 0, "RESUMED");
            assert!(!halts_a_service(&folder, name));
            run(&["check"], 1, environment);
        }
    }
}

#[test]
fn a_faulty_halt_stops_no_other_and_is_kept_until_all_are_lifted() {
    let folder = with_manifest();
    let halts =
        "retryHalts:\n  staging:\n  - when: verb = PUT\n  - when: true\n  prod:\n  - wehn: 08006\n";
    folder.write("store.yaml", halts);
    folder.expect(&["halt", "-e", "prod"], 0, "HALTED prod");
    assert!(halts_a_service(&folder, "store.yaml"));
    assert!(folder.read("store.yaml").contains("08006"));
    folder.expect(&["resume", "-e", "prod", "--when", "true"], 1, "leave `--when` out");
    folder.expect(&["resume", "-e", "prod"], 0, "RESUMED");
    assert!(!folder.read("store.yaml").contains("wehn"));

    folder.write("store.yaml", folder.read("store.yaml").replace("verb = PUT", "verb == PUT"));
    assert_eq!(folder.json(&["list", "-e", "staging"])["halts"].as_array().unwrap().len(), 2);
}

#[test]
fn no_halt_is_lost_from_a_store_that_is_read_only_in_part() {
    let folder = with_manifest();
    folder.write(
        "store.yaml",
        "retryHalts: { prod: [when: verb == PUT], prod: [when: verb == GET] }",
    );
    folder.expect(&["halt"], 0, "duplicate environment");
    assert_eq!(folder.json(&["list"])["halts"].as_array().unwrap().len(), 3);

    for halts in ["when: !transient ".into(), "when: false, ".repeat(10_001)] {
        let text = format!("retryHalts: {{ prod: [{halts}] }}");
        folder.write("store.yaml", &text);
        folder.expect(&["halt"], 1, "without losing a faulty part");
        assert_eq!(folder.read("store.yaml"), text);
    }
    folder.write("store.yaml", "");
    folder.expect(&["list"], 0, "a running service keeps its last rules and halts");
}

#[test]
fn a_faulty_included_file_does_not_stand_in_the_way_of_a_halt() {
    let folder = Folder::new();
    folder.write("golem.yaml", "includes: [a.yaml]\nretryPolicyDefaults: { prod: {} }");
    folder.write("a.yaml", "retryPolicyDefaults: [");
    folder.expect(&["halt"], 0, "HALTED prod");
    folder.write("a.yaml", "includes: [b.yaml]");
    folder.expect(&["check", "golem.yaml"], 1, "an included file cannot include others");
}

#[test]
fn the_way_to_undo_a_halt_lifts_no_other() {
    let folder = with_manifest();
    folder.expect(&["halt"], 0, "To undo: retry-policy resume -e prod\n");
    let undo = r#"To undo: retry-policy resume -e prod --when 'uri_host == "api"'"#;
    folder.expect(&["halt", "--when", "uri_host == api"], 0, undo);
}

#[test]
fn a_limit_after_wait_is_refused_with_its_spelling() {
    with_manifest().expect(&["halt", "--wait", "10s"], 2, "`--wait=10s`");
}

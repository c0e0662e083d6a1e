//! What the reader accepts and refuses.

use crate::{
    fixture,
    folder::{Folder, many_rules},
    generate::Generator,
    in_prod, rule,
};
use semantic_retry::{LoadError, NamedPolicy, Registry, Source, include_rules};
use std::fs;

fn load_file(
    path: impl Into<std::path::PathBuf>,
    name: &str,
) -> Result<Vec<NamedPolicy>, LoadError> {
    let registry = Registry::new();
    registry.load(&Source::new(name).manifest(path)).map(|()| registry.policies())
}

fn load(text: impl AsRef<[u8]>) -> Result<Vec<NamedPolicy>, LoadError> {
    load_file(Folder::new().write("golem.yaml", text), "prod")
}

#[track_caller]
fn refused(text: impl AsRef<[u8]>, expected: &str) {
    let error = load(text).unwrap_err().to_string();
    assert!(error.contains(expected) && error.contains("\nhelp: "), "{error}");
}

#[test]
fn every_spelling_loads() {
    let printed = |file, environment| -> Vec<_> {
        let print = |rule: &NamedPolicy| format!("{} => {}", rule.applicability(), rule.strategy());
        load_file(fixture(file), environment).unwrap().iter().map(print).collect()
    };
    assert_eq!(
        printed("golem.yaml", "prod"),
        [
            r#"error_type == "transient" && uri_scheme == "https" => exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)"#,
            "true => exponential(100ms, 3).max_retries(3)",
        ]
    );
    assert_eq!(printed("golem.yaml", "local"), ["true => never()"]);
    assert_eq!(
        printed("spellings.yaml", "as-a-list"),
        ["true => periodic(1s 500ms).max_retries(3)"]
    );
    assert_eq!(
        printed("spellings.yaml", "golem"),
        [
            r#"status_code >= 500 || verb != "POST" && prop("replica") == true => exponential(50ms).clamp(10ms, 1m 30s).max_retries(2)"#,
            r#"(uri_host.matches_glob("*.example.com") || uri_path.starts_with("/v1")) && !uri_path.contains("admin") => fibonacci(100ms, 200ms).add_delay(5ms).within(1m)"#,
            "exists(db_type) && exists(uri_port) => immediate().max_retries(2).and_then(fibonacci(100ms, 200ms).add_delay(5ms).within(1m).union(periodic(1s).max_retries(4).intersect(periodic(2s).only_when(uri_port in [5432, 6432]))))",
            "status_code > 499 && (status_code < 505 || uri_port <= 1024) => never()",
        ]
    );
    assert_eq!(
        printed("spellings.yaml", "ours"),
        [
            r#"status_code in [429, 500..=599] && uri_scheme == "https" => exponential(200ms).clamp(100ms, 5s).with_full_jitter().max_retries(5)"#,
            "exists(verb) && exists(uri_host) && exists(status_code) => periodic(1s).with_full_jitter().max_retries(1)",
        ]
    );
}

#[test]
fn included_rules_are_constants_equal_to_loaded_ones() {
    static INCLUDED: [NamedPolicy; 4] =
        include_rules!("tests/rules/fixtures/spellings.yaml", "golem");
    let registry = Registry::new();
    registry.set_all(INCLUDED.clone()).unwrap();
    assert_eq!(registry.policies(), load_file(fixture("spellings.yaml"), "golem").unwrap());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = fs::read_to_string(fixture("golem.yaml")).unwrap();
    let expected = load(&clean).unwrap();
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("%YAML 1.2\n---\n{clean}...\n"),
        format!("other: !custom document\n---\n{clean}---\n"),
        clean.replace('\n', "  # a comment\n"),
        clean.replace(": 10", ": '10'").replace(": 5\n", ": \"5\"\n").replace("0.15", "'0.15'"),
        clean.replace("predicate: true", "predicate: True"),
        clean.replace("maxRetries: 5", "maxRetries: 5.0"),
        format!("base: &base {{ priority: 9, predicate: true }}\n{clean}")
            .replace("      predicate: true\n", "      <<: *base\n"),
        format!("a: &a {{ priority: 0 }}\nb: &b {{ priority: 9, predicate: true }}\n{clean}")
            .replace("      priority: 0\n      predicate: true\n", "      <<: [*a, *b]\n"),
    ];
    for variant in variants {
        assert_ne!(variant, clean);
        assert_eq!(load(&variant).as_ref(), Ok(&expected), "{variant}");
    }
    refused([0xff, 0xfe, b'a', 0], "save the file as UTF-8");
}

#[test]
fn scalars_keep_their_spelling() {
    let text = "1.10: { priority: 1, policy: never, predicate: { propIn: { property: sql-state, values: [08006, 40P01, no] } } }";
    let expected = r#"named("1.10", never()).with_priority(1).applies_when(sql_state in ["08006", "40P01", "no"])"#;
    assert_eq!(load(in_prod(&[text])).unwrap(), [expected.parse().unwrap()]);
}

#[test]
fn json_is_read_like_yaml() {
    for seed in 0..200 {
        let rule = Generator::new(seed).rule(4);
        let file = serde_json::json!({ "retryPolicyDefaults": { "prod": [rule] } });
        for text in [file.to_string(), format!("{file:#}").replace("  ", "\t")] {
            let text = text.replace('\u{7f}', "\\u007f");
            assert_eq!(load(text).unwrap(), std::slice::from_ref(&rule), "seed {seed}");
        }
    }
    let escaped = r#"{"retryPolicyDefaults":{"prod":{"\ud83d\ude00\/":{"priority":1,"predicate":true,"policy":"never"}}}}"#;
    assert_eq!(load(escaped).unwrap()[0].name(), "😀/");
}

#[test]
fn an_error_gives_file_line_column_path_and_fix() {
    let folder = Folder::new();
    let lines = ["api:", "  priority: 1", "  predicate: true", "  policy:", "    countbox: {}"];
    let path = folder.write("golem.yaml", in_prod(&lines));
    let error = load_file(&path, "prod").unwrap_err();
    assert_eq!((error.file(), error.place()), (&*path, Some((7, 9))));
    let rest = "7:9: retryPolicyDefaults.prod.api.policy.countbox: unknown policy `countbox`\n\
                help: did you mean `countBox`?";
    assert_eq!(error.to_string(), format!("{}:{rest}", path.display()));

    let lines = ["api:", "  priority: 1", "  predicate: true", "  policy: 'periodic(200)'"];
    assert_eq!(load(in_prod(&lines)).unwrap_err().place(), Some((6, 25)));
}

#[test]
fn each_kind_of_mistake_is_named() {
    let with = |from, to| in_prod(&[&rule("api", 1).replace(from, to)]);
    refused(with("priority", "priorty"), "unknown key `priorty`\nhelp: did you mean `priority`?");
    refused(with("priority: 1", "priority: 1, priority: 2"), "duplicate key `priority`");
    refused(with("predicate: true,", ""), "the key `predicate` is missing");
    refused(with("periodic(1s).max_retries(2)", "{ periodic: 200 }"), "add a unit: `200ms`");
    refused(with("true", "! transient"), "put text that starts with `!` in quotes");
    refused(with("true", "{ propEq: { property: x, value: 1.5 } }"), "put text in quotes");
    refused(with("true", "*nowhere"), ":3:36: not valid YAML or JSON");
    refused(with("true", "&loop { not: *loop }"), "this alias is inside its anchor");
    refused(
        in_prod(&[&rule("api", 1), &rule("api", 2)]),
        "duplicate rule `api`\nhelp: there is another on line 3",
    );
    refused(in_prod(&["- named('a', never())", "- named('a', never())"]), "duplicate rule `a`");
    refused(in_prod(&["api: null"]), "the rule is empty");
    refused("retryPolicyDefault: {}", "did you mean `retryPolicyDefaults`?");
    refused("retryPolicyDefaults: { prod: {}, prod: {} }", "duplicate environment `prod`");
    refused(
        "retryPolicyDefaults: { prd: {}, test: {} }",
        "did you mean `prd`? The file has `prd`, `test`",
    );
    refused("retryHalts: { prod: [{ when: true }] }", "a manifest cannot halt retries");
    refused("a:\u{a0}1\nb: 2", "replace the no-break space on line 1");
    refused("// rules\n{ \"a\": 1 }", "start the comment on line 1 with `#`");
    refused("# nothing\n", "the file is empty");
    assert!(load_file("no/such.yaml", "prod").unwrap_err().to_string().contains("no such file"));
}

#[test]
fn one_bad_rule_changes_nothing_and_all_are_reported() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let source =
        Source::new("prod").manifest(folder.write("golem.yaml", in_prod(&[&rule("old", 1)])));
    registry.load(&source).unwrap();
    folder.write("golem.yaml", in_prod(&[&rule("new", 1), "bad: 1", "worse: []"]));
    let error = registry.load(&source).unwrap_err().to_string();
    assert!(error.contains("prod.bad") && error.contains("prod.worse"), "{error}");
    assert_eq!(registry.policy_names(), ["old"]);
}

#[test]
fn limits_are_refused_by_name() {
    assert_eq!(load(many_rules(10_000)).unwrap().len(), 10_000);
    refused(many_rules(10_001), "limit of 10,000");
    refused("#".repeat((8 << 20) + 1), "limit of 8 MiB");
    refused(format!("a: [{}]", "&a 1,".repeat(100_001)), "limit of 100,000 anchors");
    refused(
        format!("retryPolicyDefaults: {{ {} }}", "a: {},".repeat(10_001)),
        "10,000 environments",
    );
    for levels in [64, 310, 100_000] {
        let nested = format!("{}true{}", "{ not: ".repeat(levels), " }".repeat(levels));
        refused(in_prod(&[&rule("deep", 1).replace("true", &nested)]), "limit of 64 levels");
    }
    let chain = |count, body: &dyn Fn(usize) -> String| -> String {
        (1..count).map(|n| format!("a{n}: &a{n} {}\n", body(n - 1))).collect()
    };
    let deep = chain(5000, &|n| format!("{{ not: *a{n} }}"));
    refused(format!("a0: &a0 true\n{deep}"), "limit of 64 levels");
    let bomb = chain(30, &|n| format!("[*a{n}, *a{n}, *a{n}]"));
    refused(format!("a0: &a0 x\n{bomb}"), "limit of 2,000,000 values");
    refused(format!("a0: &a0 {}\n{bomb}", "x".repeat(1000)), "8 MiB, with aliases written out");
}

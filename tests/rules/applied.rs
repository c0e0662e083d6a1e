//! `Registry::apply`, and the callback for each change.

use crate::{
    folder::{Folder, eventually},
    give_up, in_prod, rule,
};
use semantic_retry::{Change, Reason, Registry, Source};
use std::sync::mpsc::{Receiver, channel};

const HALT: &str = "retryHalts: { prod: [when: true] }\n";

fn observed() -> (Registry, Receiver<Change>) {
    let (registry, (sender, changes)) = (Registry::new(), channel());
    registry.on_change(|_| panic!("an observer's panic stops nothing"));
    registry.on_change(move |change| sender.send(change.clone()).unwrap());
    (registry, changes)
}

fn is_halted(registry: &Registry) -> bool {
    give_up(registry, "https://a/", 503).0 == Reason::Halted
}

#[test]
fn applied_text_lies_over_the_files_and_outlasts_their_edits() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let manifest = folder.write("golem.yaml", in_prod(&[&rule("a", 1), &rule("b", 1)]));
    let _watch = registry.watch(Source::new("prod").manifest(manifest)).unwrap();
    registry.apply("prod", &in_prod(&["a: null", &rule("c", 2)])).unwrap();
    assert_eq!(registry.policy_names(), ["c", "b"]);
    folder.replace("golem.yaml", &in_prod(&[&rule("a", 1), &rule("d", 1)]));
    eventually(|| registry.policy_names() == ["c", "d"]);
    registry.apply("prod", "{}").unwrap();
    assert_eq!(registry.policy_names(), ["a", "d"]);
}

#[test]
fn text_that_cannot_be_read_changes_no_rule_but_its_halts_are_obeyed() {
    let newer_word = in_prod(&["b: { priority: 1, predicate: true, policy: tomorrows(1s) }"]);
    for (fault, expected) in [(&*newer_word, "tomorrows"), ("retryQuotas: {}", "retryQuotas")] {
        let registry = Registry::new();
        registry.apply("prod", &in_prod(&[&rule("a", 1)])).unwrap();
        let error = registry.apply("prod", &format!("{HALT}{fault}")).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert!(is_halted(&registry) && registry.policy_names() == ["a"]);

        for lifts_nothing in ["", "[", "retryHalt: {}"] {
            registry.apply("prod", lifts_nothing).unwrap_err();
            assert!(is_halted(&registry) && registry.policy_names() == ["a"]);
        }
        registry.apply("prod", &format!("retryHalts: {{}}\n{fault}")).unwrap_err();
        assert!(!is_halted(&registry));
    }
}

#[test]
fn each_change_is_announced_once_and_a_repeat_is_not() {
    let ((registry, changes), folder) = (observed(), Folder::new());
    let source = Source::new("prod").store(folder.write("s.yaml", in_prod(&[&rule("a", 1)])));
    for _ in 0..2 {
        registry.load(&source).unwrap();
    }
    for text in
        [HALT, HALT, &in_prod(&["a: null", &rule("b", 1)]), &in_prod(&["a: null", &rule("b", 2)])]
    {
        registry.apply("prod", text).unwrap();
    }
    let lines = Vec::from_iter(changes.try_iter().map(|it| it.to_string()));
    let expected = [
        r#"1; halts: 0; set: ["a"]"#,
        "2; halts: 1",
        r#"3; halts: 0; set: ["b"]; removed: ["a"]"#,
        r#"4; halts: 0; set: ["b"]"#,
    ];
    assert_eq!(lines, expected.map(|it| format!("retry rules are at revision {it}")));
}

#[test]
fn a_url_in_place_of_a_path_is_refused_and_not_shown() {
    let error =
        Registry::new().load(&Source::new("prod").store("postgres://u:hunter2@db/x")).unwrap_err();
    assert!(error.to_string().contains("store_url") && !error.to_string().contains("hunter2"));
}

//! Only its expiry, or an edit of the store that holds it, lifts a halt.

use crate::{
    folder::{Folder, eventually},
    give_up, in_prod, rule,
};
use semantic_retry::{Reason, Registry, Source};
use std::{fs, thread, time::Duration};

const HALT: &str = "retryHalts: { prod: [when: true] }\n";
const TYPO: &str = "a: { priority: 1, predicate: true, policy: periodc(1s) }";

fn is_halted(registry: &Registry) -> bool {
    give_up(registry, "https://example.com/", 503).0 == Reason::Halted
}

fn only(name: &str) -> String {
    in_prod(&[&rule(name, 1)])
}

fn store(folder: &Folder, name: &str) -> Source {
    Source::new("prod").store(folder.path(name))
}

/// Replaces the file every 5 ms, each time with other text, until `holds`. A busy machine pauses
/// this now and then, so a test must repeat it to show that no pause was needed.
#[track_caller]
fn rewrite_until(folder: &Folder, name: &str, text: &str, holds: impl Fn() -> bool) {
    let came_to_hold = (0..500).any(|version| {
        folder.replace(name, &format!("{text}# {version}"));
        thread::sleep(Duration::from_millis(5));
        holds()
    });
    assert!(came_to_hold, "held up for as long as {name} was rewritten");
}

#[test]
fn loading_another_source_or_dropping_the_watch_lifts_nothing() {
    let (folder, registry) = (Folder::new(), Registry::new());
    folder.write("store.yaml", HALT);
    folder.write("other.yaml", "{}");
    let watch = registry.watch(store(&folder, "store.yaml")).unwrap();
    let others = [
        Source::new("prod").manifest(folder.write("golem.yaml", only("a"))),
        store(&folder, "other.yaml"),
        Source::new("staging").store(folder.path("store.yaml")),
    ];
    for other in &others {
        registry.load(other).unwrap();
        assert!(is_halted(&registry), "{other:?}");
    }
    drop(watch);
    fs::remove_file(folder.path("store.yaml")).unwrap();
    registry.load(&store(&folder, "store.yaml")).unwrap();
    assert!(is_halted(&registry));

    // Another path to the same file is the same store.
    folder.write("store.yaml", "{}");
    fs::create_dir(folder.path("sub")).unwrap();
    registry.load(&store(&folder, "sub/../store.yaml")).unwrap();
    assert!(!is_halted(&registry));
}

#[test]
fn each_of_two_watches_lifts_only_its_own_halts() {
    let (folder, registry) = (Folder::new(), Registry::new());
    folder.write("a.yaml", HALT);
    let _watches = ["a.yaml", "b.yaml"].map(|it| registry.watch(store(&folder, it)).unwrap());
    assert!(is_halted(&registry));
    folder.replace("b.yaml", &only("b"));
    eventually(|| registry.by_name("b").is_some());
    assert!(is_halted(&registry));
    folder.replace("a.yaml", "{}");
    eventually(|| !is_halted(&registry));
}

#[test]
fn a_manifest_that_never_rests_holds_up_no_halt_and_no_resume() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let source = store(&folder, "store.yaml").manifest(folder.write("golem.yaml", only("a")));
    let _watch = registry.watch(source).unwrap();
    for (text, halts) in [(HALT, true), ("{}", false)].repeat(5) {
        folder.replace("store.yaml", text);
        rewrite_until(&folder, "golem.yaml", &only("a"), || is_halted(&registry) == halts);
    }
}

#[test]
fn a_store_that_never_rests_still_halts() {
    for _ in 0..10 {
        let (folder, registry) = (Folder::new(), Registry::new());
        let _watch = registry.watch(store(&folder, "store.yaml")).unwrap();
        rewrite_until(&folder, "store.yaml", HALT, || is_halted(&registry));
    }
}

#[test]
fn a_fault_in_another_environment_of_the_store_does_not_count() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let rules = format!("{}  staging:\n    {TYPO}\n", only("b"));
    folder
        .write("store.yaml", format!("retryHalts: {{ staging: 7, prod: [when: true] }}\n{rules}"));
    registry.load(&store(&folder, "store.yaml")).unwrap();
    assert!(is_halted(&registry) && registry.policy_names() == ["b"]);

    let watch = registry.watch(store(&folder, "store.yaml")).unwrap();
    folder.replace("store.yaml", &rules);
    eventually(|| !is_halted(&registry));
    assert_eq!(watch.error(), None);
}

#[test]
fn a_load_that_fails_still_obeys_a_readable_halt() {
    let folder = Folder::new();
    folder.write("typo.yaml", format!("{HALT}{}", in_prod(&[TYPO, &rule("b", 1)])));
    folder.write("good.yaml", HALT);
    let no_manifest = store(&folder, "good.yaml").manifest(folder.path("missing.yaml"));
    for (source, cause) in [(store(&folder, "typo.yaml"), "periodc"), (no_manifest, "no such")] {
        let (loaded, watched) = (Registry::new(), Registry::new());
        assert!(loaded.load(&source).unwrap_err().to_string().contains(cause));
        assert!(watched.watch(source).unwrap_err().to_string().contains(cause));
        for registry in [loaded, watched] {
            assert!(is_halted(&registry) && registry.policies().is_empty());
        }
    }
}

#[test]
fn a_watch_follows_halts_past_a_faulty_rule_and_a_faulty_halt_lifts_nothing() {
    let (folder, registry) = (Folder::new(), Registry::new());
    folder.write("store.yaml", only("good"));
    let watch = registry.watch(store(&folder, "store.yaml")).unwrap().on_error(|_| {});
    let reports = |cause| watch.error().is_some_and(|it| it.to_string().contains(cause));
    folder.replace("store.yaml", &format!("{HALT}{}", in_prod(&[TYPO])));
    eventually(|| reports("periodc"));
    assert!(is_halted(&registry) && registry.policy_names() == ["good"]);

    folder.replace("store.yaml", "retryHalts: { prod: [wehn: true, when: status_code == 429] }");
    eventually(|| reports("wehn"));
    assert!(is_halted(&registry));

    folder.replace("store.yaml", &in_prod(&[TYPO]));
    eventually(|| !is_halted(&registry));
    folder.replace("store.yaml", "retryHalts: { prod: [wehn: true, when: true] }");
    eventually(|| is_halted(&registry));
}

#[test]
fn a_registry_holds_the_halts_of_a_bounded_number_of_stores() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let load = |number: u32, text| {
        registry.load(&Source::new("prod").store(folder.write(&format!("{number}.yaml"), text)))
    };
    (0..256).for_each(|number| load(number, HALT).unwrap());
    assert!(load(256, HALT).unwrap_err().to_string().contains("limit of 256"));
    load(0, "{}").unwrap();
    load(256, HALT).unwrap();
}

//! Manifest, store, code and scope, and the store's halts.

use crate::{fixture, folder::Folder, give_up, in_prod, rule};
use semantic_retry::{
    NamedPolicy, Policy, Reason, Registry, Source, by_name, retry, retry_policy,
    testing::VirtualClock, with,
};

#[test]
fn each_tier_replaces_or_removes_the_one_before() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let in_manifest = ["a", "b", "c", "d", "e", "f"].map(|name| rule(name, 1));
    let in_store = [rule("b", 2), rule("c", 2), rule("d", 2), "e: null".into()];
    let source = Source::new("prod")
        .manifest(folder.write("golem.yaml", in_prod(&in_manifest.each_ref().map(String::as_str))))
        .store(folder.write("store.yaml", in_prod(&in_store.each_ref().map(String::as_str))));
    let ranked = |name, priority| NamedPolicy::named(name, Policy::never()).with_priority(priority);
    registry.load(&source).unwrap();
    registry.set_all([ranked("c", 3), ranked("d", 3)]).unwrap();
    assert!(registry.remove("f").is_some());
    registry.load(&source).unwrap();

    let priorities = || ["a", "b", "c", "d", "e", "f"].map(|name| Some(by_name(name)?.priority()));
    let seen = registry.enter(|| with(&ranked("d", 4), priorities));
    assert_eq!(seen, [Some(1), Some(2), Some(3), Some(4), None, None]);
}

#[test]
fn a_store_that_is_missing_blank_or_for_another_environment_is_empty() {
    let folder = Folder::new();
    let other = in_prod(&["catch-all: null"]).replace("prod", "test");
    for store in [folder.path("not/yet.yaml"), folder.write("a", ""), folder.write("b", other)] {
        let registry = Registry::new();
        registry.load(&Source::new("prod").manifest(fixture("golem.yaml")).store(store)).unwrap();
        assert_eq!(registry.policy_names(), ["http-transient", "catch-all"]);
    }
}

#[test]
fn the_first_releases_store_is_read() {
    let registry = Registry::new();
    let source = Source::new("prod").manifest(fixture("golem.yaml"));
    registry.load(&source.store(fixture("store-v1.yaml"))).unwrap();
    let expected = [
        retry_policy!(
            named(
                "http-transient",
                exponential(1s).max_delay(30s).with_full_jitter().max_retries(2)
            )
            .with_priority(50)
            .applies_when(transient && uri_scheme == https)
        ),
        retry_policy!(named("odd: name", periodic(30s).forever()).with_priority(1)),
    ];
    assert_eq!(registry.policies(), expected);
    assert_eq!(give_up(&registry, "https://payments.internal/", 503), (Reason::Halted, 1));
    assert_eq!(give_up(&registry, "https://example.com/", 429), (Reason::Halted, 1));
    // The halt of everything has lapsed.
    assert_eq!(give_up(&registry, "https://example.com/", 503), (Reason::Exhausted, 3));
}

#[test]
fn a_halt_stops_schedules_and_rerun_functions() {
    #[retry(policy = "periodic(1s).max_retries(2)", rerun)]
    fn charge(attempts: &mut u32) -> Result<(), ()> {
        *attempts += 1;
        Err(())
    }
    let attempts_under = |when| {
        let (folder, registry) = (Folder::new(), Registry::new());
        let store = folder.write("store.yaml", format!("retryHalts: {{ prod: [when: {when}] }}"));
        registry.load(&Source::new("prod").store(store)).unwrap();
        let mut attempts = [0, 0];
        VirtualClock::new().run(|| {
            registry.enter(|| charge(&mut attempts[0])).unwrap_err();
            let fail = || {
                attempts[1] += 1;
                Err::<(), ()>(())
            };
            registry.enter(|| retry_policy!(periodic(1s).max_retries(2)).retry(fail)).unwrap_err();
        });
        attempts
    };
    assert_eq!(attempts_under("false"), [3, 3]);
    assert_eq!(attempts_under("true"), [1, 1]);
    assert_eq!(attempts_under("function == charge"), [1, 3]);
}

#[test]
fn a_store_with_a_doubtful_entry_is_refused() {
    let cases = [
        (in_prod(&["cut-short:"]), "write `null`"),
        ("retryHalt: {}".into(), "did you mean `retryHalts`?"),
        ("retryHalts: { prod: [{ when: true, until: tomorrow }] }".into(), "a time with its zone"),
        ("retryHalts: { prod: [{ when: true, until: 2030-01-31T09:30:00 }] }".into(), "its zone"),
        ("retryHalts: { prod: [{}] }".into(), "`when` is missing"),
    ];
    for (text, expected) in cases {
        let folder = Folder::new();
        let source = Source::new("prod").store(folder.write("store.yaml", text));
        let error = Registry::new().load(&source).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn removing_a_rule_that_no_file_has_hides_no_later_one() {
    for removals in 1..=3 {
        let (folder, registry) = (Folder::new(), Registry::new());
        registry.set(NamedPolicy::named("a", Policy::never())).unwrap();
        assert_eq!((0..removals).filter_map(|_| registry.remove("a")).count(), 1);
        let store = folder.write("store.yaml", in_prod(&[&rule("a", 1)]));
        registry.load(&Source::new("prod").store(store)).unwrap();
        assert_eq!(registry.policy_names(), ["a"]);
    }
}

#[test]
fn a_removed_rule_stays_hidden_but_a_new_one_of_its_name_does_not() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let names_with = |line: &str| {
        let store = folder.write("store.yaml", in_prod(&[line]));
        registry.load(&Source::new("prod").store(store)).unwrap();
        registry.policy_names()
    };
    names_with(&rule("a", 1));
    assert_eq!((0..2).filter_map(|_| registry.remove("a")).count(), 1);
    for line in [rule("a", 2), "a: null".into(), rule("a", 2), "a: null".into()] {
        assert_eq!(names_with(&line), [""; 0], "{line}");
    }
    assert_eq!(names_with(&rule("a", 3)), ["a"]);
}

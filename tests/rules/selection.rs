//! `resolve` skips most rules without evaluating them. That must never change its answer.

use crate::{
    folder::{Folder, many_rules},
    generate::Generator,
};
use semantic_retry::{NamedPolicy, Policy, Prop, Properties, Registry, Source};

/// The first rule that is true, or `Err` with the first that is a mismatch.
fn by_evaluating_each(
    rules: &[NamedPolicy],
    failure: &Properties,
) -> Result<Option<String>, String> {
    for rule in rules {
        match rule.applicability().evaluate(failure) {
            Ok(Some(true)) => return Ok(Some(rule.name().into())),
            Err(_) => return Err(rule.name().into()),
            Ok(_) => {}
        }
    }
    Ok(None)
}

#[test]
fn resolve_agrees_with_evaluating_every_rule() {
    let mut outcomes = [0; 3];
    for seed in 0..3000 {
        let mut generator =
            if seed % 2 == 0 { Generator::everyday(seed) } else { Generator::new(seed) };
        // Few properties leave every rule open to skipping, and many leave some closed to it.
        let names = &["status-code", "error-type", "a", "b", "c", "d"][..1 + seed as usize % 6];
        let rule = |n| {
            let mut test = || {
                let prop = Prop::new(names[generator.rng.usize(..names.len())]);
                generator.test_of(prop)
            };
            let predicate = match n % 4 {
                0 => test().and(test()),
                1 => test().and(test()).or(test().and(test())),
                2 => test().and(!test()).and(test()),
                _ => test(),
            };
            NamedPolicy::named(format!("r{n}"), Policy::never()).applies_when(predicate)
        };
        let registry = Registry::new();
        registry.set_all((0..3 + seed % 5).map(rule)).unwrap();
        for _ in 0..20 {
            let mut failure = Properties::new();
            for name in names {
                if generator.rng.u8(..4) != 0 {
                    failure.set(*name, generator.value());
                }
            }
            let expected = by_evaluating_each(&registry.policies(), &failure);
            let chosen = registry.resolve("GET", "", &failure);
            let chosen = chosen.map(|rule| rule.map(|rule| rule.name().into()));
            assert_eq!(chosen.map_err(|it| it.rule().unwrap().into()), expected, "seed {seed}");
            outcomes[expected.map_or(2, |rule| usize::from(rule.is_some()))] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 5000), "{outcomes:?}");
}

#[test]
fn resolve_allocates_nothing() {
    let (folder, registry) = (Folder::new(), Registry::new());
    let source = Source::new("prod").manifest(folder.write("golem.yaml", many_rules(1000)));
    registry.load(&source).unwrap();
    let failure = Properties::new().with("status-code", 503);
    let resolve = || {
        let rule = registry.resolve("GET", "https://host-0.example.com/", &failure);
        assert_eq!(rule.unwrap().unwrap().name(), "rule-0");
    };
    // A thread's first read of a registry sets up its slot.
    resolve();
    assert_eq!(allocation_counter::measure(resolve).count_total, 0);
}

#[test]
fn resolve_agrees_with_every_short_glob() {
    let words = |letters: &'static str, longest: usize| {
        let longer = |words: &Vec<String>| {
            let extend = |word| letters.chars().map(move |letter| format!("{word}{letter}"));
            Some(words.iter().flat_map(extend).collect())
        };
        std::iter::successors(Some(vec![String::new()]), longer)
            .take(longest + 1)
            .flatten()
            .collect::<Vec<_>>()
    };
    let failures: Vec<_> =
        words("aé/", 4).iter().map(|path| Properties::new().with("x", path)).collect();
    for glob in words("aé/*?", 5) {
        let rule = |name| {
            NamedPolicy::named(name, Policy::never())
                .applies_when(Prop::new("x").matches_glob(&glob))
        };
        let (registry, rules) = (Registry::new(), ["a", "b", "c"].map(rule));
        registry.set_all(rules.clone()).unwrap();
        for failure in &failures {
            let is_chosen = registry.resolve("", "", failure).unwrap().is_some();
            assert_eq!(rules[0].applicability().evaluate(failure), Ok(Some(is_chosen)), "{glob}");
        }
    }
}

#[test]
fn a_uri_is_split_into_its_parts() {
    let cases = [
        ("https://a.com/v1?x=/", "uri_host == 'a.com' && uri_path == '/v1' && !exists(uri_port)"),
        ("https://a.com?x=/", "uri_host == 'a.com' && uri_path == '/'"),
        ("HTTPS://A.com:443", "uri_scheme == https && uri_host == 'a.com' && !exists(uri_port)"),
        ("http://me:pw@a.com:81/#x", "uri_host == 'a.com' && uri_port == 81 && uri_path == '/'"),
        ("http://[::1]:81/é", "uri_host == '[::1]' && uri_port == 81 && uri_path == '/é'"),
        ("kv://Bücket", "uri_host == 'Bücket' && uri_path == ''"),
        ("sqlite:data.db?mode=ro", "!exists(uri_host) && uri_path == 'data.db'"),
        ("file:///etc", "!exists(uri_host) && uri_path == '/etc'"),
        ("db://me:p/w@a.com", "!exists(uri_scheme) && !exists(uri_host)"),
    ];
    for (uri, predicate) in cases {
        let registry = Registry::new();
        registry
            .set(NamedPolicy::named("a", Policy::never()).applies_when(predicate.parse().unwrap()))
            .unwrap();
        assert!(registry.resolve("GET", uri, &Properties::new()).unwrap().is_some(), "{uri}");
    }
}

//! Choosing among many rules, and loading them.
//!
//! `resolve` runs only after a failure, and tries the rules in order. Here the last one matches.

use bench_support::{header, race, repeat, row, show};
use semantic_retry::{NamedPolicy, Policy, Properties, Registry, Source};
use std::{hint::black_box, time::Instant};
use test_support::folder::{Folder, many_rules};

const SIZES: [u32; 3] = [10, 100, 1000];
const URI: &str = "https://host-0.example.com/service-0/items?page=2";

/// Predicates in which `{n}` is the rule's number. Rule 0 is tried last, and alone matches.
const SHAPES: [(&str, &str); 7] = [
    (
        "a host and a status set",
        "uri_host == 'host-{n}.example.com' && status_code in [429, 502, 503]",
    ),
    (
        "a status range, then a host",
        "status_code in [500..=599] && uri_host == 'host-{n}.example.com'",
    ),
    (
        "`transient` and either of two hosts",
        "transient && (uri_host == 'a{n}' || uri_host == 'host-{n}.example.com')",
    ),
    ("a path prefix", "uri_path.starts_with('/service-{n}/')"),
    ("a property of your own", "prop('tenant') == 'tenant-{n}' && verb == GET"),
    ("a host glob", "uri_host.matches_glob('host-{n}.*.com')"),
    ("a substring", "noun_uri.contains('/service-{n}/')"),
];

fn main() {
    let failure = Properties::new()
        .with("status-code", 503)
        .with("error-type", "http-status")
        .with("tenant", "tenant-0");
    header(&["`resolve`, the last rule matching", "10 rules", "100", "1,000"]);
    for (name, shape) in SHAPES {
        time_resolve(name, shape, URI, &failure);
    }
    time_resolve("a property of your own, with no URI to split", SHAPES[4].1, "", &failure);
    time_load();
}

fn time_resolve(name: &str, shape: &str, uri: &str, failure: &Properties) {
    let contestant = |count| {
        let rule = |n: u32| {
            let predicate = shape.replace("{n}", &n.to_string()).parse().unwrap();
            NamedPolicy::named(n.to_string(), Policy::never())
                .with_priority(n)
                .applies_when(predicate)
        };
        let registry = Registry::new();
        registry.set_all((0..count).map(rule)).unwrap();
        assert_eq!(registry.resolve("GET", uri, failure).unwrap().unwrap().name(), "0");
        repeat("", move || registry.resolve("GET", black_box(uri), failure))
    };
    let times = race(SIZES.map(contestant).into()).into_iter().map(|(_, nanos)| show(nanos));
    row(&[name.into()].into_iter().chain(times).collect::<Vec<_>>());
}

fn time_load() {
    let folder = Folder::new();
    let counts = [100, 1000, 10_000];
    let sources = counts.map(|count| {
        Source::new("prod").manifest(folder.write(&format!("{count}.yaml"), many_rules(count)))
    });
    let mut best = [f64::INFINITY; 3];
    for _ in 0..15 {
        for (source, best) in sources.iter().zip(&mut best) {
            let (registry, start) = (Registry::new(), Instant::now());
            registry.load(source).unwrap();
            *best = best.min(start.elapsed().as_nanos() as f64);
        }
    }
    header(&["`load`", "Time", "Per rule"]);
    for (count, nanos) in counts.into_iter().zip(best) {
        row(&[format!("{count} rules"), show(nanos), show(nanos / count as f64)]);
    }
}

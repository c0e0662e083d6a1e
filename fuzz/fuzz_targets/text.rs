//! The parser, the checker, stepping and evaluation neither panic nor hang, and whatever parses
//! prints as text that parses back equal.
#![no_main]

use semantic_retry_core::{NamedPolicy, ParseError, Policy, Predicate, Properties};
use std::{
    fmt::{Debug, Display},
    hint::black_box,
    str::FromStr,
    time::Duration,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(policy) = round_trip::<Policy>(text) {
        black_box(policy.lints());
        step(&policy);
    }
    if let Some(predicate) = round_trip::<Predicate>(text) {
        black_box(predicate.lints());
        evaluate(&predicate);
    }
    if let Some(rule) = round_trip::<NamedPolicy>(text) {
        black_box(rule.lints());
        step(rule.strategy());
        evaluate(rule.applicability());
    }
});

fn round_trip<T: FromStr<Err = ParseError> + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse().as_ref(), Ok(&value));
    Some(value)
}

fn failures() -> [Properties; 4] {
    let request = Properties::new()
        .with("verb", "GET")
        .with("uri-host", "api.example.com")
        .with("uri-path", "/v1/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/é");
    [
        request.clone().with("status-code", 503).with("error-type", "http-status"),
        request.with("error-type", "transient").with("x", i64::MIN),
        Properties::new().with("status-code", "busy").with("verb", true).with("x", ""),
        Properties::new(),
    ]
}

fn step(policy: &Policy) {
    black_box(policy.delays().take(50).last());
    for (failure, random) in failures().iter().zip([0.0, 0.999_999, 0.5, 0.5]) {
        let mut sequence = policy.sequence();
        for elapsed in (0..10).map(Duration::from_secs).chain([Duration::MAX]) {
            black_box(sequence.next_delay(elapsed, failure, || random));
        }
    }
}

fn evaluate(predicate: &Predicate) {
    for failure in failures() {
        let _ = black_box(predicate.evaluate(&failure));
    }
}

//! `lints()`: what it finds, what it leaves alone, and brute force to show that it is never wrong.

use crate::{
    failures::{Failure, ms},
    generate::Generator,
};
use semantic_retry::{
    FindingKind::{self, *},
    NamedPolicy, Policy, Predicate, Prop, Properties, Value,
};
use std::time::Duration;

fn kinds(policy: &Policy) -> Vec<FindingKind> {
    policy.lints().iter().map(|finding| finding.kind()).collect()
}

#[test]
fn a_bare_ipv6_host_is_told_to_use_brackets() {
    let policy: Policy = "never().only_when(uri_host == '::1')".parse().unwrap();
    let [finding] = &policy.lints()[..] else { panic!("expected one finding") };
    assert!(finding.to_string().contains("in brackets"), "{finding}");
}

#[test]
fn each_mistake_draws_one_finding() {
    for (text, kind) in [
        ("periodic(1s)", NeverGivesUp),
        ("exponential(1s, 0.5)", NeverGivesUp),
        ("exponential(1s).only_when(transient)", NeverGivesUp),
        ("never().and_then(periodic(1s))", NeverGivesUp),
        ("never().union(periodic(1s))", NeverGivesUp),
        ("periodic(1s).intersect(periodic(2s))", NeverGivesUp),
        ("periodic(1s).and_then(immediate())", Unreachable),
        ("periodic(1s).and_then(immediate()).max_retries(3)", Unreachable),
        ("periodic(1s).max_retries(3).and_then(immediate()).max_retries(3)", Unreachable),
        ("never().union(periodic(1s).and_then(never())).max_retries(3)", Unreachable),
        (
            "immediate().within(1s).union(immediate().max_retries(2)).and_then(immediate().max_retries(2)).and_then(never()).max_retries(4)",
            Unreachable,
        ),
        (
            "immediate().max_retries(2).and_then(immediate().max_retries(2)).and_then(never()).max_retries(4)",
            Unreachable,
        ),
        (
            "immediate().max_retries(2).and_then(immediate().max_retries(2).and_then(never())).max_retries(4)",
            Unreachable,
        ),
        ("never().with_jitter(5)", HugeJitter),
        ("never().with_jitter_between(80, 120)", HugeJitter),
        ("linear(1s, 1s)", NeverGivesUp),
        ("exponential_between(1s, 2, 3)", NeverGivesUp),
        ("exponential_between(1s, 1, 3).max_retries(40)", RunawayWait),
        ("exponential_between(9s, 2, 3).within(1s)", NoTimeToRetry),
        ("decorrelated_by(1s, 5s, 2)", NeverGivesUp),
        ("periodic(1s).try_for(0s)", NoTimeToRetry),
        ("decorrelated(1s, 5s).except_when(transient)", NeverGivesUp),
        ("immediate().max_total_delay(1s)", NeverGivesUp),
        ("exponential(1s, 0.5).max_total_delay(1m)", NeverGivesUp),
        ("waits([1s]).and_then(immediate()).max_total_delay(5s)", NeverGivesUp),
        ("periodic(1s).max_total_delay(5s).max_delay(0s)", NeverGivesUp),
        ("waits([1s, 2s]).and_then(never()).max_retries(2)", Unreachable),
        ("waits([5s, 2s]).max_total_delay(1s)", NoTimeToRetry),
        ("periodic(2s).with_jitter_between(80%, 120%).within(1s)", NoTimeToRetry),
        ("linear(1s, 30d).max_retries(14)", RunawayWait),
        ("never().except_when(status_cod == 503)", Misspelt),
        ("periodic(10s).within(1s)", NoTimeToRetry),
        ("immediate().within(0s)", NoTimeToRetry),
        ("never().and_then(periodic(10s)).within(1s)", NoTimeToRetry),
        ("exponential(10s).with_jitter(1).within(9s)", NoTimeToRetry),
        ("fibonacci(2s, 3s).within(1s)", NoTimeToRetry),
        ("immediate().clamp(2s, 3s).within(1s)", NoTimeToRetry),
        ("periodic(1s).add_delay(1s).intersect(immediate()).within(1.5s)", NoTimeToRetry),
        ("exponential(1s).max_retries(40)", RunawayWait),
        ("exponential(1s).max_retries(26)", RunawayWait),
        ("exponential(1s).with_full_jitter().forever()", RunawayWait),
        ("fibonacci(1s, 1s).max_retries(38)", RunawayWait),
        ("never().and_then(exponential(1s)).max_retries(40)", RunawayWait),
        ("exponential(1s).union(periodic(1s).max_retries(3)).max_retries(40)", RunawayWait),
        ("periodic(1s).max_retries(3).union(exponential(1s)).max_retries(40)", RunawayWait),
        ("exponential(1s).union(exponential(2s)).max_retries(40)", RunawayWait),
        ("periodic(1s).intersect(exponential(1s)).max_retries(40)", RunawayWait),
        ("exponential(1s).intersect(periodic(1s).max_retries(40))", RunawayWait),
        ("never().only_when(status_code < 400 && status_code >= 500)", NeverHolds),
        ("never().only_when(true || verb == GET && transient && verb == PUT)", NeverHolds),
        ("never().only_when(status_code in [429, 500..=599] && status_code == 404)", NeverHolds),
        ("never().only_when(!exists(verb) && verb != GET)", NeverHolds),
        ("never().only_when(!(uri_port > 1 || uri_port < 5))", NeverHolds),
        ("never().only_when(prop('a') == true && prop('a') == false)", NeverHolds),
        ("never().only_when(status_code == busy)", WrongType),
        ("never().only_when(verb == true)", WrongType),
        ("never().only_when(uri_host in ['[::1]', 'a:1'])", WrongType),
        ("never().only_when(uri_host == 'a/b')", WrongType),
        ("never().only_when(uri_host == '*.a')", WrongType),
        ("never().only_when(grpc_code in [DEADLINE_EXCEEDED, 14])", WrongType),
        ("never().only_when(status_cod == 503)", Misspelt),
        ("never().only_when(error_type == transeint)", Misspelt),
        ("never().only_when(is_idempotent == true)", UnknownProperty),
    ] {
        assert_eq!(kinds(&text.parse().unwrap()), [kind], "{text}");
    }
}

#[test]
fn a_sensible_policy_draws_none() {
    for text in [
        "periodic(1s).max_retries(1).only_when(grpc_code == DEADLINE_EXCEEDED)",
        "periodic(1s).forever()",
        "periodic(1s).forever().with_full_jitter()",
        "never().within(0s)",
        "linear(1s, 1s).forever()",
        "exponential(1s).with_full_jitter().max_total_delay(1m)",
        "immediate().max_total_delay(1s).forever()",
        "immediate().max_total_delay(0s).max_retries(3)",
        "immediate().max_total_delay(5s).add_jitter(1s)",
        "immediate().max_retries(2).and_then(periodic(1s)).max_total_delay(5s)",
        "periodic(2s).with_jitter_between(25%, 100%).within(1s)",
        "periodic(1s).except_when(transient).and_then(immediate()).max_retries(3)",
        "periodic(1s).within(1s)",
        "periodic(10s).with_full_jitter().within(1s)",
        "periodic(10s).max_delay(1s).within(2s)",
        "periodic(10s).union(periodic(1s)).within(2s)",
        "periodic(2years).max_retries(1)",
        "exponential(0s).max_retries(99)",
        "exponential(1s, 1).max_retries(99)",
        "exponential(1s, 1).forever()",
        "exponential(1s).max_retries(25)",
        "fibonacci(1s, 1s).max_retries(37)",
        "fibonacci(0s, 1year).max_retries(3)",
        "exponential(1s).max_retries(40).max_delay(30s)",
        "exponential(1s).within(1h)",
        "exponential(1s).union(periodic(30s)).max_retries(40)",
        "periodic(30s).max_retries(40).union(exponential(1s).max_retries(40))",
        "exponential(1s).max_retries(40).union(periodic(30s).max_retries(40))",
        "exponential(1s).intersect(immediate().max_retries(5))",
        "exponential(1s).intersect(immediate().within(1h))",
        "immediate().max_retries(20).and_then(exponential(1s)).max_retries(40)",
        "periodic(1s).max_retries(2).and_then(immediate()).max_retries(3)",
        "periodic(1s).only_when(transient).and_then(immediate()).max_retries(3)",
        "periodic(1s).and_then(immediate()).max_retries(0)",
        "never().only_when(uri_host == databases)",
        "never().only_when(prop('tenant') == '042' && prop('tenant') == 42)",
        "never().only_when(status_code > 499 && status_code < 501 && uri_port == 1)",
        "never().only_when(verb > A && verb < B && error_type == quota && status_code.starts_with(5))",
    ] {
        assert_eq!(kinds(&text.parse().unwrap()), [], "{text}");
    }
}

#[test]
fn one_mistake_does_not_hide_another() {
    for (text, expected) in [
        ("periodic(10s).and_then(immediate()).within(1s)", [Unreachable, NoTimeToRetry]),
        ("never().only_when(status_cod == 1 || verb == A && verb == B)", [Misspelt, NeverHolds]),
    ] {
        assert_eq!(kinds(&text.parse().unwrap()), expected, "{text}");
    }
}

#[test]
fn the_help_fits_the_mistake() {
    for (text, help) in [
        ("periodic(1s).and_then(never())", "`….max_retries(3).and_then(…)`"),
        ("periodic(1s).max_retries(3).and_then(never()).max_retries(3)", "the first policy's"),
        ("never().only_when(uri_port == https)", "write a port, such as `8080`"),
        ("never().only_when(status_code == busy)", "write a status, such as `503`"),
        ("never().only_when(error_type == transeint)", "did you mean `transient`?"),
        ("never().only_when(verb == GET && verb == PUT)", "`||` instead of `&&`?"),
        ("never().only_when(!(uri_port > 1 || uri_port < 5))", "remove the test, or its `!`"),
    ] {
        let shown = text.parse::<Policy>().unwrap().lints()[0].to_string();
        assert!(shown.ends_with(help), "{shown}");
    }
}

#[test]
fn never_gives_up_marks_the_chain_that_a_limit_should_follow() {
    let policy: Policy = "never().union(periodic(1s).add_delay(1s)).add_delay(2s)".parse().unwrap();
    let shown = policy.lints()[0].to_string();
    let [line, carets] = [1, 2].map(|number| shown.lines().nth(number).unwrap());
    assert_eq!(&line[carets.find('^').unwrap()..carets.len()], "periodic(1s).add_delay(1s)");
}

#[test]
fn a_set_of_more_than_64_values_is_left_out_of_never_holds() {
    let n = || Prop::new("n");
    let never_holds =
        |predicate: Predicate| predicate.lints().iter().any(|it| it.kind() == NeverHolds);
    assert!(never_holds(n().one_of(0..64).and(!n().exists())));
    assert!(never_holds(n().one_of(0..65).and(n().eq(1)).and(n().eq(2))));
    // The first 64 members and their neighbours are all in the set, which proves nothing.
    assert!(!never_holds(!n().one_of((1..=64).chain([0, 65]))));
}

#[test]
fn a_rule_has_the_findings_of_both_its_parts() {
    let rule =
        NamedPolicy::named("a", Policy::immediate()).applies_when(Prop::new("uri-hots").exists());
    let findings = rule.lints();
    assert_eq!(
        findings.iter().map(|it| it.message()).collect::<Vec<_>>(),
        ["unknown property `uri-hots`", "this policy never gives up"]
    );
    assert!(findings[0].to_string().ends_with("help: did you mean `uri-host`?"));
}

#[test]
fn never_holds_is_never_wrong() {
    let numbers = [41, 42, 43, 428, 429, 430, 501, 502, 503, 504];
    let texts = ["", "0", "042", "5030", "G", "GET", "GETS", "acme", "b", "transient", "z"];
    let values: Vec<Value<'_>> = (numbers.iter().flat_map(|n| [n.into(), n.to_string().into()]))
        .chain(texts.map(Value::from))
        .chain([true.into(), false.into()])
        .collect();
    let mut found = 0;
    for seed in 0..4000 {
        let mut generator = Generator::everyday(seed);
        let mut part = || {
            let test = generator.test_of(Prop::new("p"));
            match generator.rng.u8(..4) {
                0 => !test,
                1 => test.or(generator.test_of(Prop::new("p"))),
                _ => test,
            }
        };
        let parts = [part(), part(), part()];
        let whole = parts.iter().cloned().reduce(Predicate::and).unwrap();
        // A finding inside one part says nothing of the whole.
        if parts.iter().any(|part| !part.lints().is_empty()) || whole.lints().is_empty() {
            continue;
        }
        found += 1;
        let failures = values.iter().map(|value| Properties::new().with("p", value.clone()));
        for failure in failures.chain([Properties::new()]) {
            assert_ne!(
                whole.evaluate(&failure),
                Ok(Some(true)),
                "{whole} holds for {:?}",
                failure.get("p")
            );
        }
    }
    assert!(found > 300, "only {found} findings were checked");
}

/// The waits of many runs, with all sorts of failures, attempt lengths and random numbers.
fn all_waits(policy: &Policy) -> Vec<Duration> {
    let mut waits = Vec::new();
    for seed in 0..30 {
        let mut generator = Generator::everyday(seed);
        let (mut sequence, mut elapsed) = (policy.sequence(), Duration::ZERO);
        for _ in 0..12 {
            elapsed += ms(seed % 3 * generator.rng.u64(..900));
            let failure = generator.failure();
            let failure: &dyn semantic_retry::Classify =
                if seed % 2 == 0 { &failure } else { &Failure::Status(503) };
            let Some(wait) =
                sequence.next_delay(elapsed, failure, || generator.rng.u8(..3) as f64 * 0.49)
            else {
                break;
            };
            waits.push(wait);
            elapsed += wait;
        }
    }
    waits
}

#[test]
fn allows_no_retry_is_never_wrong() {
    let mut found = 0;
    for seed in 0..3000 {
        let mut generator = Generator::everyday(seed);
        let inner = generator.policy(seed as u32 % 4);
        let limited = inner.clone().within(generator.duration() + ms(seed % 2 * 500));
        if !kinds(&inner).contains(&NoTimeToRetry) && kinds(&limited).contains(&NoTimeToRetry) {
            found += 1;
            assert_eq!(all_waits(&limited), [], "{limited}");
        }
    }
    assert!(found > 300, "only {found} findings were checked");
}

#[test]
fn cannot_be_reached_is_never_wrong() {
    let mut found = 0;
    for seed in 0..3000 {
        let mut generator = Generator::everyday(seed);
        let (left, retries) = (generator.policy(seed as u32 % 4), generator.rng.u32(1..7));
        let marker = Duration::from_nanos(123_456_789);
        let whole = left.clone().and_then(Policy::periodic(marker)).max_retries(retries);
        if !kinds(&left.max_retries(retries)).contains(&Unreachable)
            && kinds(&whole).contains(&Unreachable)
        {
            found += 1;
            assert!(!all_waits(&whole).contains(&marker), "{whole}");
        }
    }
    assert!(found > 300, "only {found} findings were checked");
}

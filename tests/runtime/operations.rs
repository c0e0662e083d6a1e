//! Managed operations: replay safety, which rules a failure is offered to, and live edits.

use crate::{
    failures::{Calls, Failure, ms, secs},
    isolated,
};
use semantic_retry::{
    Classify, Event, Fault, NamedPolicy, Operation, Policy, Predicate, Properties, Reason,
    Registry, retry, retry_policy, set,
};
use std::sync::Mutex;

fn get() -> Operation<'static> {
    Operation::new("GET", "https://example.com/items").idempotent()
}

/// The events of `operation` always failing with `failure`, under `rules`.
fn events(
    operation: Operation<'static>,
    rules: &[&str],
    failure: impl Classify + Clone,
) -> Vec<Event> {
    let events = Mutex::new(Vec::new());
    isolated(|| {
        rules.iter().for_each(|rule| set(rule.parse().unwrap()).unwrap());
        let operation = operation.on_event(|event| events.lock().unwrap().push(event.clone()));
        assert!(operation.run(|| Err::<(), _>(failure.clone())).is_err());
    });
    events.into_inner().unwrap()
}

#[test]
fn with_no_rule_the_default_applies() {
    let waits: Vec<_> = events(get(), &[], Failure::Flaky).iter().filter_map(Event::wait).collect();
    assert_eq!(waits.len(), 3);
    for (wait, base) in waits.into_iter().zip([100, 300, 900]) {
        assert!((ms(base)..ms(base * 115 / 100)).contains(&wait) && wait != ms(base));
    }
}

#[test]
fn what_is_not_idempotent_is_retried_only_after_no_effect() {
    let eager =
        ["named(eager, immediate().max_retries(2)).applies_when(exists(status_code) || transient)"];
    let attempts = |failure| events(Operation::new("POST", "https://example.com"), &eager, failure);
    for safe in [Failure::Refused, Failure::Throttled(secs(1))] {
        assert_eq!(attempts(safe).len(), 3);
    }
    for unsafe_to_repeat in [Failure::Flaky, Failure::Status(503), Failure::Status(429)] {
        assert_eq!(attempts(unsafe_to_repeat)[0].reason(), Some(&Reason::NotReplaySafe));
    }
}

#[test]
fn a_failure_is_offered_only_to_the_rules_that_should_see_it() {
    let failures = [Failure::Flaky, Failure::Status(503), Failure::Status(404), Failure::Denied];
    // `R` is the rule, `d` the default, and `-` no retry.
    for (condition, takers) in [
        ("true", "RR--"),
        ("false", "dd--"),
        ("uri_host == 'example.com' && prop('region') == eu", "RR--"),
        ("transient", "RR--"),
        ("!transient", "dd--"),
        ("transient || verb == GET", "RR--"),
        ("!transient || verb == GET", "Rd--"),
        ("transient || error_type == authentication", "RR-R"),
        ("error_type == transient || verb == GET", "Rd--"),
        ("exists(error_type)", "Rd--"),
        ("error_type != validation", "Rd--"),
        ("!(error_type == authentication) || verb == GET", "Rd--"),
        ("error_type == authentication", "dd-R"),
        ("error_type in [http-status, authentication]", "dRRR"),
        ("error_type.starts_with(auth)", "dd-R"),
        ("status_code == 404", "ddR-"),
        ("status_code == 404 || verb == GET", "RRR-"),
        ("prop('tenant') == acme || verb == GET", "Rd--"),
    ] {
        let rule = format!("named(R, immediate().max_retries(1)).applies_when({condition})");
        let taker = |failure: &Failure| {
            let first =
                events(get().with_property("region", "eu"), &[&rule], failure.clone()).remove(0);
            first.rule().map_or('-', |name| name.chars().next().unwrap())
        };
        assert_eq!(String::from_iter(failures.iter().map(taker)), takers, "{condition}");
    }
}

#[test]
fn only_when_asks_for_a_failure_too() {
    let asks = "immediate().only_when(prop('tenant') == acme).max_retries(2)";
    for policy in [asks.into(), format!("{asks}.union(never())"), format!("never().union({asks})")]
    {
        let (rule, failure) =
            (format!("named(r, {policy})"), Properties::new().with("tenant", "acme"));
        assert_eq!(events(get(), &[&rule], failure).len(), 3, "{policy}");
    }
}

#[test]
fn except_when_neither_asks_for_a_failure_nor_disowns_one() {
    let rule = "named(r, immediate().except_when(status_code == 429).max_retries(7))";
    let attempts = |status| events(get(), &[rule], Failure::Status(status)).len();
    assert_eq!([503, 429, 404].map(attempts), [8, 1, 1]);
}

#[test]
fn a_mismatch_gives_up_with_an_event() {
    let rule = "named(r, immediate().max_retries(2)).applies_when(verb == true)";
    assert_eq!(
        events(get(), &[rule], Failure::Flaky)[0].reason(),
        Some(&Reason::Mismatch("verb".into()))
    );
    assert_eq!(events(get(), &[rule], Failure::Denied)[0].reason(), Some(&Reason::Filtered));
}

#[test]
fn an_unnamed_override_has_the_last_word() {
    #[retry(policy = "immediate().max_retries(1)")]
    fn unnamed(run: impl FnOnce()) {
        run();
    }
    #[retry(policy = "immediate().max_retries(1)", name = "mine")]
    fn named(run: impl FnOnce()) {
        run();
    }
    let calls = Calls::default();
    let missing = || drop(get().run(|| calls.fail(Failure::Status(404))));
    isolated(|| {
        set(retry_policy!(
            named("wait-for-it", immediate().max_retries(5)).applies_when(status_code == 404)
        ))
        .unwrap();
        unnamed(missing);
        assert_eq!(calls.take(), 1);
        named(missing);
        assert_eq!(calls.take(), 6);
    });
}

#[test]
fn an_edit_reaches_a_running_operation_and_restarts_nothing() {
    let edited = |policy: &'static str| {
        let calls = Calls::default();
        isolated(|| {
            set(retry_policy!(named("r", periodic(1s).forever()))).unwrap();
            let attempt = || {
                if calls.next() == 3 {
                    set(NamedPolicy::named("r", policy.parse().unwrap())).unwrap();
                }
                Err::<(), _>(Failure::Flaky)
            };
            get().run(attempt).unwrap_err();
        })[2..]
            .iter()
            .map(|wait| wait.as_secs())
            .collect::<Vec<_>>()
    };
    assert_eq!(edited("exponential(10s).max_retries(4)"), [40, 80]);
    assert_eq!(edited("periodic(2s).within(7s)"), [2, 2]);
    assert_eq!(edited("periodic(2s).max_total_delay(7s)"), [2, 2]);
    assert_eq!(edited("linear(10s, 5s).max_retries(4)"), [20, 25]);
    assert_eq!(edited("waits([5s, 6s, 7s])"), [7]);
    assert_eq!(edited("waits([5s]).and_then(waits([6s, 7s, 8s]))"), [7, 8]);
    assert_eq!(edited("exponential_between(1s, 3, 3).max_retries(3)"), [9]);
    assert_eq!(edited("decorrelated(5s, 5s).max_retries(3)"), [5]);
    assert_eq!(edited("periodic(2s).max_retries(1)"), [0; 0]);
    assert_eq!(edited("periodic(2s).max_retries(2).and_then(periodic(3s).max_retries(1))"), [3]);
    assert_eq!(edited("periodic(2s).max_retries(3).and_then(periodic(3s).max_retries(1))"), [2, 3]);
    assert_eq!(edited("periodic(2s).max_retries(1).and_then(exponential(3s).max_retries(2))"), [6]);
    assert_eq!(
        edited(
            "never().and_then(periodic(2s).max_retries(2)).and_then(exponential(3s).max_retries(1))"
        ),
        [3]
    );
    assert_eq!(
        edited(
            "never().union(periodic(2s).max_retries(2)).and_then(exponential(3s).max_retries(1))"
        ),
        [3]
    );
    assert_eq!(
        edited("never().intersect(periodic(2s)).and_then(exponential(3s).max_retries(3))"),
        [12]
    );
}

#[test]
fn alternating_failures_share_one_count() {
    let attempts = |policy: &str| {
        let calls = Calls::default();
        let waits = isolated(|| {
            for (status, extra) in [(500, 0), (501, 1)] {
                set(format!("named(r{status}, {policy}.add_delay({extra}ns)).applies_when(status_code == {status})").parse().unwrap()).unwrap();
            }
            get().run(|| Err::<(), _>(Failure::Status(500 + calls.next() as u16 % 2))).unwrap_err();
        });
        waits.iter().map(|wait| wait.as_secs()).collect::<Vec<_>>()
    };
    assert_eq!(attempts("exponential(1s).max_retries(4)"), [1, 2, 4, 8]);
    assert_eq!(
        attempts("periodic(2s).within(3s).and_then(periodic(5s).max_retries(2))"),
        [2, 5, 5]
    );
}

#[test]
fn nothing_of_a_uri_but_its_host_reaches_an_event_or_debug() {
    for uri in [
        "https://secret:secret@example.com/secret?secret#secret",
        "postgres://user:sec/ret@example.com/db",
        "postgres://user:secret@secret@example.com",
        "postgres://secret:1234/abc@example.com/db",
        "secret",
    ] {
        let operation = Operation::new("GET", uri).idempotent();
        let shown = format!("{operation:?}");
        let events = events(operation, &[], Failure::Flaky);
        assert!(!format!("{shown} {events:?} {}", events[0]).contains("sec"), "{uri}");
    }
    let event =
        events(get().with_property("function", "list"), &["named(r, never())"], Failure::Flaky)
            .remove(0);
    assert_eq!(
        event.to_string(),
        "GET example.com list: attempt 1 failed; giving up: the retries are used up (rule \"r\")"
    );
}

#[test]
fn a_uri_is_split_as_golem_splits_it() {
    for (uri, holds) in [
        (
            "HTTPS://u:p@Example.COM:443?q",
            "uri_scheme == https && uri_host == 'example.com' && !exists(uri_port) && uri_path == '/'",
        ),
        ("http://[::1]:443/a/b#c", "uri_host == '[::1]' && uri_port == 443 && uri_path == '/a/b'"),
        ("http://[::1]", "uri_host == '[::1]' && !exists(uri_port)"),
        ("kv://Bucket", "uri_host == Bucket && uri_path == '' && noun_uri == 'kv://Bucket'"),
        ("postgres://db:5432/shop", "uri_port == 5432 && verb == GET"),
        ("file:///tmp/x", "!exists(uri_host) && uri_path == '/tmp/x'"),
        ("mailto:a@b?x", "uri_scheme == mailto && uri_path == 'a@b' && !exists(uri_host)"),
        ("né/e", "!exists(uri_scheme) && !exists(uri_path) && exists(noun_uri)"),
    ] {
        let registry = Registry::new();
        registry
            .set(NamedPolicy::named("r", Policy::never()).applies_when(holds.parse().unwrap()))
            .unwrap();
        assert!(registry.resolve("GET", uri, &Properties::new()).unwrap().is_some(), "{uri}");
    }
}

#[test]
fn a_registry_orders_replaces_and_removes_rules() {
    let rule = |name, priority| NamedPolicy::named(name, Policy::never()).with_priority(priority);
    let registry = Registry::new();
    registry.set_all([rule("b", 1), rule("a", 1), rule("c", 0), rule("c", 2)]).unwrap();
    assert_eq!(registry.policy_names(), ["c", "a", "b"]);
    assert_eq!(registry.set_all([rule("d", 0), rule("", 0)]), Err(Fault::EmptyName));
    assert_eq!((registry.remove("c"), registry.remove("c")), (Some(rule("c", 2)), None));
    assert_eq!(registry.policies(), [rule("a", 1), rule("b", 1)]);
    assert_eq!((registry.by_name("b"), registry.by_name("d")), (Some(rule("b", 1)), None));

    registry.set(rule("a", 9).applies_when("verb > false".parse::<Predicate>().unwrap())).unwrap();
    let mismatch = registry.resolve("GET", "", &()).unwrap_err();
    assert_eq!((mismatch.rule(), mismatch.property()), (Some("a"), "verb"));
}

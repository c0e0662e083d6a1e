//! One corpus gives equal values through the macro, `FromStr` and the builder.

use crate::failures::{ms, secs};
use semantic_retry::{NamedPolicy, Policy, Predicate, Prop, retry_policy};
use std::time::Duration;

macro_rules! corpus {
    ($ty:ty: $([$($text:tt)*] $built:expr;)*) => {$({
        static LITERAL: $ty = retry_policy!($($text)*);
        let built: $ty = $built;
        assert_eq!(LITERAL, built);
        assert_eq!(LITERAL.validate(), Ok(()));
        assert_eq!(stringify!($($text)*).parse::<$ty>().unwrap(), built);
        assert_eq!(LITERAL.to_string(), built.to_string());
        assert_eq!(built.to_string().parse::<$ty>().unwrap(), built);
        assert_eq!(LITERAL.lints(), []);
    })*};
}

macro_rules! predicates {
    ($([$($text:tt)*] $built:expr;)*) => {
        corpus!(Policy: $([never().only_when($($text)*)] Policy::never().only_when($built);)*);
    };
}

#[test]
fn policies() {
    let three = || Policy::immediate().max_retries(3);
    corpus! { Policy:
        [never()] Policy::never();
        [immediate().max_retries(3)] three();
        [periodic(30s).forever()] Policy::periodic(secs(30));
        [periodic(1.5s).within(1m30s)] Policy::periodic(ms(1500)).within(secs(90));
        [periodic(1_000us).within(1m 30s)] Policy::periodic(ms(1)).within(secs(90));
        [periodic(2 seconds).max_retries(1_000,)] Policy::periodic(secs(2)).max_retries(1000);
        [exponential(200ms).max_retries(5)] Policy::exponential(ms(200), 2.0).max_retries(5);
        [exponential(1s, 1.5).max_delay(1h).forever()] Policy::exponential(secs(1), 1.5).max_delay(secs(3600));
        [exponential(1s, 3.).clamp(0s, 1d).forever()] Policy::exponential(secs(1), 3.0).max_delay(secs(86_400));
        [exponential(1s, 5e-1).max_retries(2)] Policy::exponential(secs(1), 0.5).max_retries(2);
        [fibonacci(1ns, 2ms).max_retries(9)] Policy::fibonacci(Duration::from_nanos(1), ms(2)).max_retries(9);
        [immediate().max_retries(3).clamp(100ms, 5s)] three().clamp(ms(100), secs(5));
        [immediate().max_retries(3).add_delay(5ms)] three().add_delay(ms(5));
        [immediate().max_retries(3).with_jitter(15%)] three().with_jitter(0.15);
        [immediate().max_retries(3).with_jitter(0.125)] three().with_jitter(0.125);
        [immediate().max_retries(3).with_full_jitter()] three().with_full_jitter();
        [immediate().max_retries(3).and_then(periodic(1s).forever())] three().and_then(Policy::periodic(secs(1)));
        [linear(1s, 500ms).forever()] Policy::linear(secs(1), ms(500));
        [waits([1s, 1m 30s, 5ms,])] Policy::waits([secs(1), secs(90), ms(5)]);
        [waits([])] Policy::waits([Duration::ZERO; 0]);
        [exponential_between(1s, 2, 2.2).max_retries(3)] Policy::exponential_between(secs(1), 2.0, 2.2).max_retries(3);
        [decorrelated_by(1s, 9s, 2).max_retries(3)] Policy::decorrelated_by(secs(1), secs(9), 2.0).max_retries(3);
        [periodic(9s).try_for(5s)] Policy::periodic(secs(9)).try_for(secs(5));
        [decorrelated(1s, 9s).max_total_delay(1m)] Policy::decorrelated(secs(1), secs(9)).max_total_delay(secs(60));
        [immediate().max_total_delay(1s).forever()] Policy::immediate().max_total_delay(secs(1));
        [immediate().max_retries(3).with_jitter_between(80%, 1.125)] three().with_jitter_between(0.8, 1.125);
        [immediate().max_retries(3).add_jitter(5ms)] three().add_jitter(ms(5));
        [immediate().max_retries(3).except_when(transient)] three().except_when(Predicate::transient());
        [immediate().max_retries(3).union(never())] three().union(Policy::never());
        [periodic(1s).intersect(immediate().max_retries(3))] Policy::periodic(secs(1)).intersect(three());
    }
}

#[test]
fn predicates() {
    let (status, verb) = (|| Prop::STATUS_CODE, || Prop::VERB);
    predicates! {
        [true] Predicate::always();
        [false || transient] Predicate::never().or(Predicate::transient());
        [status_code == 503] status().eq(503_u16);
        [status-code != 503] status().neq(503_u64);
        [status - code > 499] status().gt(499);
        [uri_port >= 1 && uri_port <= 80] Prop::URI_PORT.gte(1).and(Prop::URI_PORT.lte(80));
        [prop("shard") < -5] Prop::new("shard").lt(-5);
        [prop("replica") == true] Prop::new("replica").eq(true);
        [prop("region") == us-east-1] Prop::new("region").eq("us-east-1");
        [prop("status-code").one_of([1, 2])] status().one_of([1, 2]);
        [verb.eq(GET) || verb.neq("a \"b\"\n")] verb().eq("GET").or(verb().neq("a \"b\"\n"));
        [error_type == http-status] Prop::ERROR_TYPE.eq("http-status");
        [sql_state in [40001, 40P01, 08006]] Prop::SQL_STATE.one_of(["40001", "40P01", "08006"]);
        [status_code in [429, 500..=599]] status().one_of([429]).or(status().gte(500).and(status().lte(599)));
        [status_code in [500..600]] status().gte(500).and(status().lt(600));
        [exists(db_type) || !db_type.exists()] Prop::DB_TYPE.exists().or(!Prop::DB_TYPE.exists());
        [uri_host.matches_glob("*.internal")] Prop::URI_HOST.matches_glob("*.internal");
        [uri_path.starts_with("/admin")] Prop::URI_PATH.starts_with("/admin");
        [noun_uri.contains(v2) && status_code.starts_with(5)] Prop::NOUN_URI.contains("v2").and(status().starts_with("5"));
        [transient || true && false] Predicate::transient().or(Predicate::always().and(Predicate::never()));
        [(transient || true) && !(verb == POST)] Predicate::transient().or(Predicate::always()).and(!verb().eq("POST"));
        [verb == A || (verb == B || verb == C)] verb().eq("A").or(verb().eq("B")).or(verb().eq("C"));
    }
}

#[test]
fn rules() {
    let api = || NamedPolicy::named("api", Policy::never());
    corpus! { NamedPolicy:
        [named("api", never())] api();
        [named(api, never()).with_priority(4294967295)] api().with_priority(u32::MAX);
        [named("api", never()).applies_when(uri_scheme == https).with_priority(10)]
            api().with_priority(10).applies_when(Prop::URI_SCHEME.eq("https"));
    }
}

#[test]
fn spellings_that_only_a_string_can_hold() {
    let parsed: Predicate =
        "\n  verb == 'it\\'s'\r\n\t|| verb == \"\\u{e9}\\t\\0\"  ".parse().unwrap();
    assert_eq!(parsed, Prop::VERB.eq("it's").or(Prop::VERB.eq("é\t\0")));
}

#[test]
fn display_is_the_text_that_a_person_would_write() {
    for text in [
        "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).only_when(transient).max_retries(5)",
        "periodic(1m 30s).max_delay(1h).forever()",
        "never().only_when(status_code in [429, 500..=599] && !(verb == \"POST\" || !exists(db_type)))",
        "never().only_when(!transient && !uri_path.contains(\"x\") && (true || uri_port in [1..=1]))",
        "never().only_when(prop(\"sql-state\") == 40001)",
    ] {
        assert_eq!(text.parse::<Policy>().unwrap().to_string(), text);
    }
    let rule = "named(\"a\", never()).with_priority(1).applies_when(false)";
    assert_eq!(format!("{:?}", rule.parse::<NamedPolicy>().unwrap()), rule);
}

#[test]
fn display_adds_forever_exactly_where_there_is_no_limit() {
    let (endless, limited) = (Policy::immediate, Policy::never);
    let says = |policy: Policy| policy.to_string().ends_with(".forever()");
    assert!(says(limited().and_then(endless())) && says(endless().union(limited())));
    assert!(
        says(endless().intersect(endless())) && says(endless().only_when(Predicate::transient()))
    );
    assert!(!says(endless().intersect(limited())) && !says(limited().intersect(endless())));
    assert!(!says(endless().within(secs(1))) && !says(limited().forever()));
}

#[test]
fn different_values_are_not_equal() {
    let texts = [
        "true",
        "false",
        "transient",
        "!true",
        "!false",
        "verb == A",
        "verb == B",
        "true && false",
        "true || false",
        "true && true",
    ];
    for (i, left) in texts.iter().enumerate() {
        for (j, right) in texts.iter().enumerate() {
            let [left, right] = [left, right]
                .map(|it| format!("never().only_when({it})").parse::<Policy>().unwrap());
            assert_eq!(left == right, i == j, "{left} and {right}");
        }
    }
}

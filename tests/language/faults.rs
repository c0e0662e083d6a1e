//! Faults and limits through the builders and `FromStr`. ui-tests/ has each message in full.

use crate::failures::secs;
use semantic_retry::{Fault, NamedPolicy, Policy, Predicate, Prop, constant};

fn error(text: &str) -> String {
    text.parse::<Policy>().unwrap_err().to_string()
}

#[test]
fn builders_carry_the_first_fault() {
    let filter = |predicate| Policy::never().only_when(predicate);
    for (policy, fault) in [
        (Policy::exponential(secs(1), 0.0), Fault::Factor),
        (Policy::exponential(secs(1), f64::NAN).with_jitter(-1.0), Fault::Factor),
        (Policy::exponential(secs(1), f64::INFINITY), Fault::Factor),
        (Policy::never().with_jitter(f64::INFINITY), Fault::Jitter),
        (Policy::never().union(Policy::never().clamp(secs(2), secs(1))), Fault::ClampOrder),
        (filter(!Prop::VERB.one_of([""; 0]).or(Predicate::always())), Fault::EmptySet),
        (filter(Prop::new("").exists()), Fault::EmptyName),
        (filter(constant::or(&[])), Fault::EmptySet),
        (filter(Prop::new("n").one_of(0..)), Fault::TooMuchText),
        (
            filter(Prop::VERB.eq("x".repeat(600_000)).or(Prop::VERB.contains("x".repeat(600_000)))),
            Fault::TooMuchText,
        ),
    ] {
        assert_eq!(policy.clone().max_retries(1).validate(), Err(fault));
        assert_eq!(NamedPolicy::named("a", policy.clone()).validate(), Err(fault));
        assert!(
            policy.to_string().parse::<Policy>().is_err(),
            "an invalid policy must not print as a valid one"
        );
    }
    assert_eq!(NamedPolicy::named("", Policy::never()).validate(), Err(Fault::EmptyName));
    let rule = NamedPolicy::named("a", Policy::never()).applies_when(Prop::new("").exists());
    assert_eq!(rule.validate(), Err(Fault::EmptyName));
}

#[test]
fn an_invalid_value_prints_as_written_unless_it_is_past_a_limit() {
    let backwards = Policy::never().clamp(secs(2), secs(1));
    assert_eq!(backwards.to_string(), "never().clamp(2s, 1s)");
    let too_deep = (0..64).fold(Predicate::always(), |it, _| !it);
    assert_eq!(too_deep.to_string(), "<a predicate past its size limit>");
}

#[test]
fn nesting_is_limited_to_64_levels() {
    let built = |levels| (1..levels).fold(Policy::never(), |policy, _| policy.max_retries(1));
    let text = |levels: usize| format!("never(){}", ".max_retries(1)".repeat(levels - 1));
    assert_eq!(text(64).parse(), Ok(built(64)));
    assert_eq!(built(65).validate(), Err(Fault::TooDeep));
    // Far past the limit, nothing overflows the stack, not even the drop.
    assert_eq!(built(200_000).validate(), Err(Fault::TooDeep));
    assert_eq!((0..200_000).fold(Predicate::always(), |it, _| !it).validate(), Err(Fault::TooDeep));
    let deep = [
        text(65),
        text(50_000),
        format!("never().only_when({}true)", "!".repeat(100_000)),
        format!("never().only_when({}true{})", "(".repeat(100_000), ")".repeat(100_000)),
        format!("{}never(){}", "never().union(".repeat(50_000), ")".repeat(50_000)),
    ];
    for text in deep {
        assert_eq!(error(&text).matches("limit of 64 levels").count(), 1);
    }
}

#[test]
fn the_deepest_predicate_prints_and_parses() {
    let wrap = |inner: Predicate, level| match level % 3 {
        0 => !inner,
        1 => inner.or(Predicate::never()),
        _ => inner.and(Predicate::always()),
    };
    let deepest = (0..63).fold(Prop::VERB.eq("GET"), wrap);
    assert_eq!(deepest.to_string().parse(), Ok(deepest.clone()));
    assert_eq!((!deepest).validate(), Err(Fault::TooDeep));
}

#[test]
fn a_flat_list_is_one_level_and_limited_to_4096_nodes() {
    let built = |parts| (0..parts).map(|n| Prop::STATUS_CODE.eq(n)).reduce(Predicate::or).unwrap();
    assert_eq!(built(4095).to_string().parse(), Ok(built(4095)));
    assert_eq!(built(4096).validate(), Err(Fault::TooManyNodes));
    for parts in [4096, 100_000] {
        let error = vec!["true"; parts].join(" || ").parse::<Predicate>().unwrap_err();
        assert_eq!(error.to_string().matches("limit of 4,096 nodes").count(), 1);
    }
    let doubled = (0..60).fold(Policy::never(), |policy, _| policy.clone().union(policy));
    assert_eq!(doubled.validate(), Err(Fault::TooManyNodes));
}

#[test]
fn text_is_limited_to_one_mebibyte() {
    let padded = |length: usize| format!("never(){}", " ".repeat(length - 7));
    assert_eq!(padded(1 << 20).parse(), Ok(Policy::never()));
    assert!(error(&padded((1 << 20) + 1)).contains("limit of 1 MiB"));
    let built = |length| Prop::new("x".repeat(length)).exists().validate();
    assert_eq!((built(1 << 20), built((1 << 20) + 1)), (Ok(()), Err(Fault::TooMuchText)));
}

#[test]
fn an_error_shows_the_line_with_a_caret() {
    assert_eq!(
        error("exponential(1s)\n    .max_retrys(3)\n    .within(9)"),
        "unknown word `max_retrys`\n  .max_retrys(3)\n   ^^^^^^^^^^\nhelp: did you mean `max_retries`?\n\n\
         `9` is a number, but a duration belongs here\n  .within(9)\n          ^\nhelp: add a unit: `9ms` or `9s`"
    );
}

#[test]
fn an_error_in_a_huge_text_stays_short() {
    let text = format!("never().only_when({})", vec!["é = 1"; 3000].join(" || "));
    assert!(error(&text).len() < 10_000);
}

#[test]
fn durations_that_could_be_misread_are_refused() {
    for duration in [
        "1 2s",
        "1s 5",
        "585y",
        "18446744073709551615s 1000000000ns",
        "1.5ns",
        "-1s",
        "1e3ms",
        "1.2.3s",
    ] {
        assert!(format!("periodic({duration})").parse::<Policy>().is_err(), "{duration}");
    }
}

#[test]
fn each_type_parses_its_own_kind_only() {
    assert!(error("named('a', never())").starts_with("expected a policy, found a rule"));
    let error = "never()".parse::<NamedPolicy>().unwrap_err().to_string();
    assert!(error.starts_with("expected a rule, found a policy"));
    assert!("{x}".parse::<NamedPolicy>().is_err() && "true true".parse::<Predicate>().is_err());
}

#[test]
fn a_glob_is_refused_only_if_it_could_be_slow() {
    let validity = |glob: &str| Prop::URI_PATH.matches_glob(glob).validate();
    let long = ["*a".repeat(2048), "*{a,b}".repeat(600), "{*a,*b}".repeat(500)];
    for glob in long.iter().map(String::as_str).chain(["[0-9]{a,{b,c}}/**", "{[ab],c}", "}*"]) {
        assert_eq!(validity(glob), Ok(()), "{glob}");
    }
    let never_end = ["{/**/[}],*b**", "??{/**/\\},*\\}", "{*,/}/{*/*}**/{*,/}/**//{a/*,*/}**//"];
    for glob in never_end.into_iter().chain(["*{*a}", "{{*}}", "{**}", "{[}]}*", &"a".repeat(4097)])
    {
        assert_eq!(validity(glob), Err(Fault::Glob), "{glob}");
    }
}

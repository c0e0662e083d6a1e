//! A mended rule does on Golem's executor what the rule as written does here.
#![cfg(all(feature = "parse", feature = "rules"))]

use semantic_retry::{NamedPolicy, Policy, Predicate, Prop, Properties, Registry};
use semantic_retry_core::{
    for_golem::{Need, Refusal, mend},
    model::{Check, Junction, Modifier, PolicyNode, PredicateNode},
    syntax::Word,
};
use std::time::Duration;
use test_support::generate::Generator;

/// More than any policy with an end makes here.
const MOST_RETRIES: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Error {
    Missing,
    Mismatch,
}

fn rule(condition: &Predicate, policy: Policy) -> NamedPolicy {
    NamedPolicy::named("r", policy).applies_when(condition.clone())
}

fn holds_here(condition: &Predicate, failure: &Properties) -> Result<bool, Error> {
    let registry = Registry::new();
    registry.set(rule(condition, Policy::never())).unwrap();
    registry.resolve("GET", "", failure).map(|it| it.is_some()).map_err(|_| Error::Mismatch)
}

/// From left to right, to the first part that decides or is an error.
fn holds_on_golem(predicate: &Predicate, failure: &Properties) -> Result<bool, Error> {
    match predicate.node() {
        PredicateNode::Test(test)
            if test.check != Check::Exists && failure.get(test.prop.name()).is_none() =>
        {
            Err(Error::Missing)
        }
        PredicateNode::Not(inner) => holds_on_golem(inner, failure).map(|answer| !answer),
        PredicateNode::Join(junction, parts) => {
            let undecided = Ok(*junction == Junction::And);
            let mut answers = parts.iter().map(|part| holds_on_golem(part, failure));
            answers.find(|answer| *answer != undecided).unwrap_or(undecided)
        }
        _ => holds_here(predicate, failure),
    }
}

/// A policy of ours that steps as Golem steps `policy` for this failure, with no time elapsed.
fn as_golem_steps(policy: &Policy, failure: &Properties) -> Policy {
    let (inner, modifier) = match policy.node() {
        PolicyNode::Modified(inner, modifier) => (as_golem_steps(inner, failure), modifier),
        PolicyNode::Combined(left, how, right) => {
            return as_golem_steps(left, failure).combine(*how, as_golem_steps(right, failure));
        }
        PolicyNode::Linear(..)
        | PolicyNode::Waits(_)
        | PolicyNode::Decorrelated(..)
        | PolicyNode::ExponentialBetween(..) => {
            panic!("Golem has no `{policy}`")
        }
        _ => return policy.clone(),
    };
    let time = Duration::from_nanos;
    match *modifier {
        Modifier::Within(0) => Policy::never(),
        Modifier::Within(_) => inner,
        Modifier::OnlyWhen(ref filter) => match holds_on_golem(filter, failure) {
            Ok(true) => inner,
            Ok(false) => Policy::never(),
            // An error ends the whole sequence, as an unknown filter does here.
            Err(_) => inner.only_when(Prop::new("absent").eq(1)),
        },
        Modifier::MaxRetries(retries) => inner.max_retries(retries),
        Modifier::Clamp(min, max) => inner.clamp(time(min), time(max)),
        Modifier::AddDelay(delay) => inner.add_delay(time(delay)),
        Modifier::Jitter(fraction) => inner.with_jitter(fraction),
        Modifier::FullJitter => inner.with_full_jitter(),
        ref ours => panic!("Golem has no `{ours}`"),
    }
}

/// With the longest jitter.
fn waits_here(policy: &Policy, failure: &Properties) -> Vec<Duration> {
    let (mut sequence, mut elapsed) = (policy.sequence(), Duration::ZERO);
    let next = || sequence.next_delay(elapsed, failure, || 1.0).inspect(|wait| elapsed += *wait);
    std::iter::from_fn(next).take(MOST_RETRIES).collect()
}

fn waits_on_golem(rule: &NamedPolicy, failure: &Properties) -> Vec<Duration> {
    match holds_on_golem(rule.applicability(), failure) {
        Ok(true) => waits_here(&as_golem_steps(rule.strategy(), failure), failure),
        Ok(false) | Err(Error::Mismatch) => Vec::new(),
        Err(Error::Missing) => panic!("{rule} stops every rule beneath it for {failure:?}"),
    }
}

/// Whether each test in `rule` meets a value of a type that it can compare.
fn is_well_typed(rule: &NamedPolicy, failure: &Properties) -> bool {
    let mut fits = true;
    let mut visit = |predicate: &Predicate| {
        predicate.visit_tests(false, &mut |node, _| {
            let test = match node {
                PredicateNode::Test(test) => test.prop.clone().check(test.check.clone()),
                _ => Predicate::transient(),
            };
            fits &= holds_here(&test, failure).is_ok();
        });
    };
    visit(rule.applicability());
    rule.strategy().visit_filters(&mut visit);
    fits
}

/// It has a verb, as `resolve` would add one, and no status below 400.
fn failure(generator: &mut Generator) -> Properties {
    let drawn = generator.failure().with("verb", "GET");
    let is_success = drawn.get("status-code").is_some_and(|it| it.to_integer() < Some(400));
    if is_success { drawn.with("status-code", 404) } else { drawn }
}

/// Also checks that mending twice is mending once.
fn mended(rule: &NamedPolicy) -> Result<NamedPolicy, Refusal> {
    let once = mend(rule)?.rule;
    let twice = mend(&once).unwrap();
    assert_eq!((&twice.rule, &twice.needs[..]), (&once, &[][..]), "{rule}");
    Ok(once)
}

#[test]
fn guards_keep_the_meaning_of_conditions_and_filters() {
    let (mut compared, mut differ_unmended) = (0, 0);
    for seed in 0..3000 {
        let mut generator = Generator::everyday(seed).in_golems_words();
        let [first, second] = [0, 1].map(|_| generator.policy(1).only_when(generator.predicate(2)));
        let policy = match seed % 4 {
            0 => first,
            1 => first.max_retries(2).and_then(second),
            2 => first.union(second),
            _ => first.intersect(second).union(generator.policy(2)),
        };
        let condition = if seed % 3 == 0 { generator.predicate(3) } else { Predicate::always() };
        let written = rule(&condition, policy.max_retries(5));
        if written.strategy().is_timed() {
            continue;
        }
        let sent = mended(&written).unwrap();
        for failure in (0..4).map(|_| failure(&mut generator)) {
            if !is_well_typed(&written, &failure) {
                continue;
            }
            let mut expected = waits_here(written.strategy(), &failure);
            if !holds_here(&condition, &failure).unwrap() {
                expected.clear();
            }
            assert_eq!(waits_on_golem(&sent, &failure), expected, "{written} {failure:?}");
            compared += 1;
            let unmended = as_golem_steps(written.strategy(), &failure);
            differ_unmended += usize::from(
                waits_here(&unmended, &failure) != waits_here(written.strategy(), &failure),
            );
        }
    }
    assert!(compared > 2000 && differ_unmended > 50, "{compared} {differ_unmended}");
}

#[test]
fn no_rule_resends_a_success() {
    let mut narrowed = 0;
    for seed in 0..1000 {
        let mut generator = Generator::everyday(seed).in_golems_words();
        let status = generator.test_of(Prop::STATUS_CODE).or(Prop::STATUS_CODE.eq(503));
        let status = if seed % 3 == 0 { !status } else { status };
        let (other, policy) = (generator.predicate(1), Policy::immediate().max_retries(1));
        let written = match seed % 2 {
            0 => rule(&status.or(other), policy),
            _ => rule(&other, policy.only_when(status).and_then(generator.policy(0))),
        };
        let sent = mended(&written).unwrap();
        narrowed += usize::from(mend(&written).unwrap().needs.contains(&Need::FailuresOnly));
        for status in [200, 204, 304] {
            let response = failure(&mut generator).with("error-type", "http-status");
            assert_eq!(waits_on_golem(&sent, &response.with("status-code", status)), [], "{sent}");
        }
    }
    assert!((100..900).contains(&narrowed), "{narrowed}");
}

#[test]
fn the_waits_on_golem_end_within_the_limit() {
    let (limit, mut exact) = (Duration::from_secs(20), 0);
    for seed in 0..1500 {
        let mut generator = Generator::everyday(seed).in_golems_words();
        let inner = generator.policy(3);
        let mut is_plain = !inner.is_timed();
        inner.visit_filters(&mut |_| is_plain = false);
        let written = rule(&Predicate::always(), inner.within(limit).max_retries(100));
        let sent = match mended(&written) {
            Err(Refusal::NoRetryFits) if !is_plain => continue,
            sent => sent.unwrap(),
        };
        let failure = failure(&mut generator);
        let waits = waits_on_golem(&sent, &failure);
        assert!(waits.iter().sum::<Duration>() <= limit, "{sent} {failure:?}");
        if is_plain {
            assert_eq!(waits, waits_here(written.strategy(), &failure), "{sent}");
            exact += usize::from(sent != written);
        }
    }
    assert!(exact > 100, "{exact}");
}

fn mended_policy(text: &str) -> Result<Policy, Refusal> {
    mended(&NamedPolicy::named("r", text.parse().unwrap())).map(|it| it.strategy().clone())
}

#[test]
fn each_count_goes_over_its_own_limit() {
    // `#` marks where the count goes.
    for (text, count) in [
        ("periodic(50ms).within(30s)#", 600),
        ("exponential(1s).within(1m)#", 5),
        ("periodic(1s).with_jitter(100%).within(10s)#", 5),
        ("periodic(1s).within(10s)#.add_delay(1s)", 5),
        ("periodic(1s).within(10s)#.max_retries(50)", 10),
        ("periodic(1s).within(3s)#.and_then(periodic(1m))", 3),
        ("periodic(2s).max_retries(3).and_then(periodic(1s).within(10s)#)", 4),
        ("immediate().within(10s)#.intersect(periodic(2s))", 5),
        ("periodic(1s).within(5s)#.intersect(periodic(1s).within(5s))", 5),
        ("periodic(1s).only_when(transient).and_then(periodic(5s)).within(1m)#", 12),
    ] {
        let expected = text.replace('#', &format!(".max_retries({count})")).parse().unwrap();
        assert_eq!(mended_policy(&text.replace('#', "")), Ok(expected));
    }
}

#[test]
fn a_rule_that_needs_nothing_stays_as_it_is() {
    for text in [
        "periodic(1s).max_retries(10).within(10s)",
        "immediate().within(1s).max_retries(3)",
        "immediate().within(0s)",
        "periodic(1s).only_when(transient)",
        "periodic(1s).only_when(exists(status_code) && status_code in [500..=599])",
    ] {
        assert_eq!(mended_policy(text), Ok(text.parse().unwrap()));
    }
}

#[test]
fn what_cannot_be_mended_is_refused() {
    let filters: String = (0..9).map(|it| format!(".only_when(uri_port > {it})")).collect();
    for (text, refusal) in [
        ("immediate().within(1s)", Refusal::TooManyRetries),
        ("exponential(1s, 0.5).within(3s)", Refusal::TooManyRetries),
        ("periodic(1s).with_jitter(100%).within(1500ms)", Refusal::NoRetryFits),
        (&format!("periodic(1s){filters}.within(1m)"), Refusal::TooManyCases),
        (
            &format!("periodic(1s){}.within(1m)", ".add_delay(0s)".repeat(62)),
            Refusal::TooLarge(semantic_retry::Fault::TooDeep),
        ),
    ] {
        assert_eq!(mended_policy(text), Err(refusal), "{text}");
    }
}

#[test]
fn the_sides_of_a_union_get_a_count_each() {
    let written = "periodic(10s).only_when(status_code == 429)
        .union(periodic(50ms).only_when(status_code == 503)).within(30s)";
    let mended = mend(&NamedPolicy::named("r", written.parse().unwrap())).unwrap();
    for (status, retries) in [(429, 3), (503, 600)] {
        let failure = Properties::new().with("status-code", status);
        assert_eq!(as_golem_steps(mended.rule.strategy(), &failure).delays().count(), retries);
    }
}

#[test]
fn a_reworded_policy_gives_the_same_waits() {
    let (mut reworded, mut refused) = (0, 0);
    for seed in 0..6000 {
        let mut generator = Generator::everyday(seed);
        let policy = generator.policy(seed as u32 % 4).max_retries(8);
        let written = rule(&Predicate::always(), policy);
        if written.strategy().is_timed() {
            continue;
        }
        let sent = match mended(&written) {
            Err(Refusal::NoSuchWord(_)) => {
                refused += 1;
                continue;
            }
            sent => sent.unwrap(),
        };
        reworded += usize::from(mend(&written).unwrap().needs.contains(&Need::Words));
        for failure in (0..4).map(|_| failure(&mut generator)) {
            if is_well_typed(&written, &failure) {
                let expected = waits_here(written.strategy(), &failure);
                assert_eq!(waits_on_golem(&sent, &failure), expected, "{written} {failure:?}");
            }
        }
    }
    assert!(reworded > 500 && refused > 500, "{reworded} {refused}");
}

#[test]
fn our_words_become_golems_where_that_is_exact() {
    for (ours, golems) in [
        ("waits([1s, 5s])", "periodic(1s).max_retries(1).and_then(periodic(5s).max_retries(1))"),
        ("linear(1s, 0s)", "periodic(1s)"),
        ("exponential(1s).max_total_delay(10s)", "exponential(1s).max_retries(3)"),
        ("periodic(2s).add_jitter(500ms)", "periodic(2s).with_jitter(25%)"),
        (
            "exponential(100ms).max_delay(5s).with_jitter_between(80%, 120%)",
            "exponential(80ms).max_delay(4s).with_jitter(50%)",
        ),
        (
            "periodic(1s).except_when(verb == POST)",
            "periodic(1s).only_when(!(exists(verb) && verb == POST))",
        ),
    ] {
        assert_eq!(mended_policy(ours), Ok(golems.parse().unwrap()));
    }
    for (ours, word) in [
        ("linear(1s, 1s).max_retries(101)", Word::Linear),
        ("decorrelated(1s, 5s)", Word::Decorrelated),
        ("decorrelated_by(1s, 5s, 2)", Word::DecorrelatedBy),
        ("exponential_between(1s, 2, 3)", Word::ExponentialBetween),
        ("periodic(1s).with_jitter(10%).max_total_delay(5s)", Word::MaxTotalDelay),
        ("periodic(1s).max_total_delay(5s).add_delay(1s)", Word::MaxTotalDelay),
        ("immediate().max_total_delay(5s)", Word::MaxTotalDelay),
        ("periodic(2s).try_for(5s)", Word::TryFor),
        ("exponential(1s).add_jitter(1s)", Word::AddJitter),
        ("periodic(1ms).with_jitter_between(50%, 100%)", Word::WithJitterBetween),
        ("periodic(1s).with_jitter_between(0%, 100%)", Word::WithJitterBetween),
        ("periodic(1s).except_when(status_code == 429)", Word::ExceptWhen),
    ] {
        assert_eq!(mended_policy(ours), Err(Refusal::NoSuchWord(word)), "{ours}");
    }
}

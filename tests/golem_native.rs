//! With the `golem` feature in a native build. tests/golem/run tests agents.
#![cfg(all(feature = "golem", feature = "macros"))]

use semantic_retry::{
    Fault, NamedPolicy, Policy, Properties, Registry, golem, retry, retry_policy,
};

golem::connect!();

#[test]
fn an_override_can_have_full_jitter_and_stays_in_its_call() {
    #[retry(policy = "periodic(1s).with_full_jitter().max_retries(1)", name = "spread")]
    fn names_here_and_on_another_thread() -> [Vec<String>; 2] {
        let elsewhere = std::thread::spawn(semantic_retry::policy_names).join().unwrap();
        [semantic_retry::policy_names(), elsewhere]
    }
    assert_eq!(names_here_and_on_another_thread(), [vec!["spread"], vec![]]);
}

#[test]
fn the_current_registry_stands_in_for_the_host() {
    let registry = Registry::new();
    let rule = retry_policy!(named("mail", never()).applies_when(prop("size") > 5));
    registry.enter(|| {
        golem::set(rule.clone()).unwrap();
        let resolve = |size| golem::resolve("send", "", &Properties::new().with("size", size));
        assert_eq!(resolve("6"), Ok(Some(Policy::never())));
        assert_eq!(resolve("5"), Ok(None));
        assert!(resolve("big").unwrap_err().to_string().contains("size"));
    });
    assert_eq!(registry.policies(), [rule]);
}

#[tokio::test]
async fn a_rule_that_a_host_would_refuse_is_refused_before_the_code_runs() {
    let invalid = NamedPolicy::named("bad", Policy::never().with_jitter(-1.0));
    let error = golem::with(&invalid, || unreachable!()).unwrap_err();
    assert_eq!(error.to_string(), format!("rule \"bad\": {}", Fault::Jitter));

    let spread = NamedPolicy::named("spread", Policy::never().with_full_jitter());
    let error = golem::with_async(&spread, async { unreachable!() }).await.unwrap_err();
    assert!(error.to_string().contains("no full jitter"));
}

#[test]
fn a_limit_that_no_count_fits_is_refused() {
    let endless = retry_policy!(named("spin", immediate().within(1s)));
    let error = golem::with(&endless, || unreachable!()).unwrap_err().to_string();
    assert!(error.starts_with("rule \"spin\": a Golem host needs a count for `within`"), "{error}");
    assert!(error.contains("help: add `.max_retries(n)`"), "{error}");
}

#[test]
fn a_word_that_golem_lacks_is_reworded_or_refused() {
    assert_eq!(golem::with(&retry_policy!(named("listed", waits([1s, 5s]))), || 7), Ok(7));
    let spread = retry_policy!(named("spread", decorrelated(1s, 9s).max_retries(3)));
    let error = golem::with(&spread, || unreachable!()).unwrap_err().to_string();
    assert!(error.starts_with("rule \"spread\": a Golem host has no `decorrelated`"), "{error}");
}

#[test]
fn a_static_is_checked_for_its_words_in_a_constant() {
    use semantic_retry::__private::fit::probe;
    static LISTED: Policy = retry_policy!(waits([1s, 5s]));
    static SUMMED: Policy = retry_policy!(never().union(periodic(1s).max_total_delay(5s)));
    assert_eq!(const { probe(&LISTED).check() }, None);
    assert!(const { probe(&SUMMED).check() }.unwrap().contains("`max_total_delay`"));
}

//! `{expr}` and `{const EXPR}` in `retry_policy!`.

use crate::failures::{ms, secs};
use semantic_retry::{Fault, NamedPolicy, Policy, Predicate, retry_policy};
use std::time::Duration;

const BASE: Duration = ms(200);
const RETRIES: u32 = 5;
const THROTTLED: u16 = 429;
const HOST: &str = "example.com";
static SHARED: Policy = retry_policy!(periodic(1s).only_when(verb == GET).max_retries(2));
static EITHER: Predicate =
    semantic_retry::constant::or(const { &[Predicate::transient(), Predicate::never()] });

#[test]
fn constant_parts_work_in_a_static() {
    static POLICY: Policy = retry_policy!(
        exponential({const BASE}, {const 1.0 + 0.5})
            .only_when({const EITHER} || status_code in [{const THROTTLED}, 503] || uri_host.contains({const HOST}))
            .max_retries({const RETRIES})
            .and_then({const SHARED})
    );
    let text = "exponential(200ms, 1.5)\
        .only_when(transient || false || status_code in [429, 503] || uri_host.contains('example.com'))\
        .max_retries(5).and_then(periodic(1s).only_when(verb == GET).max_retries(2))";
    assert_eq!(POLICY, text.parse().unwrap());
    assert_eq!(POLICY, POLICY.to_string().parse().unwrap());

    static RULE: NamedPolicy =
        retry_policy!(named({const HOST}, {const SHARED}).with_priority({const RETRIES}));
    assert_eq!(RULE, NamedPolicy::named(HOST, SHARED.clone()).with_priority(5));
}

#[test]
fn run_time_parts_take_values_references_and_statics() {
    let (base, retries, tenant, codes) = (secs(2), 7, String::from("acme"), vec![502_u16, 504]);
    let (fallback, extra) = (Policy::immediate().max_retries(1), &EITHER);
    let rule = retry_policy!(
        named({format!("for-{tenant}")}, periodic({base * 2}).with_jitter({0.5})
            .only_when(prop("tenant") == {&tenant} && !{extra} || status_code in {&codes})
            .max_retries({retries}).and_then({fallback}).union({SHARED}))
        .with_priority({retries + 1})
        .applies_when(uri_port in [1, {retries}, 10..={retries * 2}] && uri_path.starts_with({&tenant}))
    );
    let text = "named('for-acme', periodic(4s).with_jitter(50%)\
        .only_when(prop('tenant') == acme && !(transient || false) || status_code in [502, 504])\
        .max_retries(7).and_then(immediate().max_retries(1)).union(periodic(1s).only_when(verb == GET).max_retries(2)))\
        .with_priority(8).applies_when(uri_port in [1, 7, 10..=14] && uri_path.starts_with(acme))";
    assert_eq!(rule, text.parse().unwrap());
    assert_eq!(retry_policy!({ fallback }.forever()), fallback);
}

#[test]
fn what_cannot_be_checked_at_compile_time_is_left_to_validate() {
    let min = secs(9);
    let policy = retry_policy!(periodic(1s).clamp({ min }, 5s).max_retries(3));
    assert_eq!(policy.validate(), Err(Fault::ClampOrder));
    assert_eq!(policy.try_schedule().err(), Some(Fault::ClampOrder));
}

#[test]
fn fragments_of_other_macros_pass_through() {
    macro_rules! limited {
        ($retries:literal, $wait:expr) => {
            retry_policy!(periodic({ $wait }).max_retries($retries))
        };
    }
    assert_eq!(limited!(3, secs(1)), Policy::periodic(secs(1)).max_retries(3));
}

#[test]
fn a_list_of_waits_takes_holes_for_its_members_or_for_all_of_it() {
    const ARRAY: [Duration; 2] = [BASE, secs(1)];
    const SLICE: &[Duration] = &ARRAY;
    static MEMBER: Policy = retry_policy!(waits([{const BASE}, 1s]));
    static OF_ARRAY: Policy = retry_policy!(waits({const ARRAY}));
    static OF_SLICE: Policy = retry_policy!(waits({const SLICE}));
    static COPY: Policy = retry_policy!({const MEMBER});
    let (base, list) = (BASE, ARRAY.to_vec());
    let at_run_time = [retry_policy!(waits([{ base }, 1s])), retry_policy!(waits({ &list }))];
    for policy in [&MEMBER, &OF_ARRAY, &OF_SLICE, &COPY].into_iter().chain(&at_run_time) {
        assert!(policy.delays().eq(ARRAY), "{policy}");
    }
}

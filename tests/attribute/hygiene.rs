//! The user's names and ours do not meet.
#![no_implicit_prelude]
#![allow(dead_code, non_snake_case, clippy::used_underscore_binding, unused_qualifications)]

use crate::failures::{Calls, Failure};
use ::semantic_retry as renamed;

struct Result;
struct Option;
struct Box;
struct Duration;
const fn Ok() {}
const fn Some() {}
mod core {}
mod std {}
mod semantic_retry {}

#[derive(renamed::Classify)]
#[classify(crate = renamed)]
struct Derived(#[classify(status_code)] u16, #[classify(retry_after)] ::std::time::Duration);

#[renamed::retry(policy = "immediate().only_when(transient || verb in [GET]).max_retries(5)", rerun, crate = renamed)]
async fn rerun(__call: &Calls, __outcome: u32, __done: u32) -> ::std::result::Result<u32, Failure> {
    let __result = __call.succeed_at(3)?;
    ::std::result::Result::Ok(__result + __outcome + __done)
}

macro_rules! generated {
    ($name:ident($calls:ident), $policy:literal, $body:block) => {
        #[renamed::retry(policy = $policy, rerun)]
        fn $name($calls: &Calls) -> ::std::result::Result<u32, Failure> $body
    };
}
generated!(from_a_macro(calls), "immediate().max_retries(5)", { calls.succeed_at(2) });

#[renamed::retry(policy = "never()", name = "clash", applies_when = "uri_path.contains(x)")]
fn overriding() -> bool {
    renamed::by_name("clash").is_some()
}

#[::core::prelude::v1::test]
fn expansions_ignore_the_names_around_them() {
    let calls = Calls::new();
    ::std::assert_eq!(from_a_macro(&calls).ok(), ::std::option::Option::Some(2));
    ::std::assert_eq!(
        ::futures_lite::future::block_on(rerun(&calls, 10, 100)).ok(),
        ::std::option::Option::Some(113)
    );
    ::std::assert!(overriding());
    let (wait, always) = (::std::time::Duration::ZERO, renamed::Predicate::always());
    ::std::assert!(
        renamed::retry_policy!(periodic({ wait }).only_when(!{ always }).forever())
            .validate()
            .is_ok()
    );
}

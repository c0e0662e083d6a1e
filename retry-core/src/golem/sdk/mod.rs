//! The code that names `golem_rust`, as macros that expand in the agent's crate.

pub mod absent;
mod mirror;

pub use super::{host::*, wire::*};
pub use crate::{
    Value,
    model::{Combine, Comparison, Junction, Pattern},
};
#[cfg(target_family = "wasm")]
pub use inventory::submit;

/// Connects this library to the Golem host, through the calling crate's `golem_rust`.
///
/// `#[retry]` and `retry_policy!` do this in any crate that depends on golem-rust, so only an agent
/// that has neither needs it. A second one does no harm, and a native build ignores it.
///
/// ```
/// semantic_retry::golem::connect!();
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __golem_connect {
    () => {
        $crate::__on_golem! {
            const _: () = {
                // A module, so that none of the caller's names are in scope.
                mod semantic_retry_host {
                    $crate::__golem_mirror!();
                    $crate::__golem_host!();
                }
            };
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __golem_host {
    () => {
        use $crate::golem::sdk::{Host, absent::*};

        // In each function the SDK's modules hide their stand-ins, where the SDK has them.
        fn now() -> u64 {
            use ::golem_rust::*;
            wasip3::clocks::monotonic_clock::now().or_in_sdk_2(wasip2::clocks::monotonic_clock::now)
        }

        fn random() -> u64 {
            use ::golem_rust::*;
            wasip3::random::random::get_random_u64()
                .or_in_sdk_2(wasip2::random::random::get_random_u64)
        }

        fn sleep(nanos: u64) {
            use ::golem_rust::*;
            wasip2::clocks::monotonic_clock::subscribe_duration(nanos).block();
        }

        fn wait(nanos: u64) -> impl ::core::future::Future<Output = ()> {
            use ::golem_rust::*;
            // Not `wait_for`, which would start counting only when it is first polled.
            let end = wasip3::clocks::monotonic_clock::now().saturating_add(nanos);
            wasip3::clocks::monotonic_clock::wait_until(end).or_in_sdk_2(|| {
                let pollable = wasip2::clocks::monotonic_clock::subscribe_duration(nanos);
                wstd::runtime::AsyncPollable::new(pollable).wait_for()
            })
        }

        $crate::golem::sdk::submit!($crate::golem::sdk::CLOCK);
        $crate::golem::sdk::submit!($crate::golem::sdk::RULES);
        $crate::golem::sdk::submit!(Host {
            rules: || api::get_retry_policies().mirror(),
            by_name: |name| api::get_retry_policy_by_name(name).map(Mirror::mirror),
            resolve: |verb, uri, properties| {
                let properties: Vec<(String, api::PredicateValue)> =
                    properties.into_iter().map(|(name, value)| (name, value.mirror())).collect();
                let answer = api::resolve_retry_policy(verb, uri, &properties).into_result();
                Ok(answer?.map(|policy| policy.nodes.mirror()))
            },
            set: |rule| api::set_retry_policy(&rule.mirror()),
            remove: api::remove_retry_policy,
            now,
            random,
            sleep,
            wait: |nanos| Box::pin(wait(nanos)),
        });
    };
}

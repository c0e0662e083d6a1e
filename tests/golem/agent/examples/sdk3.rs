//! A stand-in for golem-rust 3.0.2, which takes more than 18 GB to compile. It has what that
//! version has under the names that `connect!` uses: `wasip3` in place of `wasip2` and `wstd`, and
//! a `resolve_retry_policy` that can fail.

extern crate golem_rust as sdk2;
extern crate self as golem_rust;

pub use wasip3;

pub mod bindings {
    pub mod golem {
        pub mod api {
            pub mod retry {
                pub use sdk2::bindings::golem::api::retry::*;

                pub fn resolve_retry_policy(
                    verb: &str,
                    uri: &str,
                    properties: &[(String, PredicateValue)],
                ) -> Result<Option<RetryPolicy>, String> {
                    Ok(sdk2::retry::resolve_retry_policy(verb, uri, properties))
                }
            }
        }
    }
}

semantic_retry::golem::connect!();

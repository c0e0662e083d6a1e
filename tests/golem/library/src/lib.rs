//! A library that an agent uses.
#![forbid(unsafe_code)]

use semantic_retry::retry;

#[retry(policy = "immediate().max_retries(8)", name = "library")]
pub fn under_own_rule<R>(code: impl FnOnce() -> R) -> R {
    code()
}

//! The rules of a Golem host, from inside an agent.
//!
#![cfg_attr(feature = "macros", doc = include_str!("../docs/golem.md"))]

#[doc(inline)]
pub use semantic_retry_core::__golem_connect as connect;
pub use semantic_retry_core::golem::{
    Error, by_name, policies, policy_names, remove, resolve, set, with, with_async,
};

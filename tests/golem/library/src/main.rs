//! A program that is no agent, in a build that has the `golem` feature.

use semantic_retry::{by_name, golem, retry_policy};

fn main() {
    assert!(library::under_own_rule(|| by_name("library")).is_some());
    assert!(by_name("library").is_none());

    let result = golem::set(retry_policy!(named("steady", never())));
    if cfg!(target_family = "wasm") {
        assert!(result.unwrap_err().to_string().contains("not connected to a Golem host"));
    } else {
        assert_eq!(result, Ok(()));
        assert!(by_name("steady").is_some());
    }
}

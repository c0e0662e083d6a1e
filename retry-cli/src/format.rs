//! A store's text, and what tells it from a manifest's.

use crate::{
    document::{self, Syntax},
    failure::CommandResult,
    output,
};
use semantic_retry_core::manifest::{HALTS_KEY, RuleFile};
use serde_json::json;

const HEADER: &str = "# Written by retry-policy, which does not keep comments.";

/// The text always has the key `retryHalts`, which marks it as a store.
pub fn text_of(store: &RuleFile) -> CommandResult<String> {
    let mut data = document::file(&store.environments, Syntax::Text);
    if data.get(HALTS_KEY).is_none() {
        data[HALTS_KEY] = json!({});
    }
    Ok(match store.path.extension().is_some_and(|it| it == "json") {
        true => output::json(&data),
        false => format!("{HEADER}\n{}", output::yaml(&data)?),
    })
}

/// A file with nothing but rules is valid as either, and so needs some sign of being a store.
pub fn may_be_a_manifest(file: &RuleFile, text: &str) -> bool {
    let mut rules = file.environments.values().flat_map(|it| it.rules.values());
    let cannot_load_as_one =
        file.has_halts_key || file.environments.is_empty() || rules.any(Option::is_none);
    !cannot_load_as_one && !is_from_the_first_release(file, text)
}

/// 0.1.0 left `retryHalts` out when there were none. Its YAML has the header. Its JSON has no mark,
/// and is known by being, line for line, what that release wrote for these rules.
fn is_from_the_first_release(file: &RuleFile, text: &str) -> bool {
    let lines = || text.trim_start_matches('\u{feff}').trim_end().lines();
    lines().any(|line| line == HEADER)
        || lines().eq(output::json(&document::file(&file.environments, Syntax::Text)).lines())
}

//! `list` and `get`.

use super::halt;
use crate::{
    document,
    failure::CommandResult,
    files::LoadedRules,
    output::{self, BOLD, Printout, name, paint},
};
use semantic_retry_core::NamedPolicy;
use serde_json::{Value as Json, json};

pub fn list(rules: &LoadedRules) -> Printout {
    let in_order = rules.registry().policies();
    let row = |rule: &NamedPolicy| {
        let (priority, tier) = (rule.priority().to_string(), rules.tier(rule.name()).into());
        [
            name(rule.name()),
            priority,
            tier,
            rule.applicability().to_string(),
            rule.strategy().to_string(),
        ]
    };
    let is_deleted = |(name, rule): (_, &Option<_>)| rule.is_none().then_some(name);
    let deleted: Vec<&String> = rules.store.rules.iter().filter_map(is_deleted).collect();

    let mut lines = halt::banner(rules);
    if in_order.is_empty() {
        lines.push(format!("There are no rules in {}.", name(&rules.environment)));
    } else {
        let rows: Vec<_> = in_order.iter().map(row).collect();
        lines.extend(output::table(["NAME", "PRIORITY", "TIER", "PREDICATE", "POLICY"], &rows));
    }
    lines.extend(deleted.iter().map(|it| format!("Deleted by the store: {}", name(it))));
    let data = json!({
        "environment": rules.environment,
        "halts": rules.halts().map(document::halt).collect::<Json>(),
        "rules": in_order.iter().map(|rule| data(rules, rule)).collect::<Json>(),
        "deleted": deleted,
    });
    Printout::new(lines, data)
}

pub fn get(rules: &LoadedRules, wanted: &str) -> CommandResult<Printout> {
    let rule = rules.get(wanted)?;
    let overrides =
        rules.store.rules.contains_key(wanted) && rules.manifest.rules.contains_key(wanted);
    let lines = vec![
        paint(BOLD, name(wanted)),
        format!(
            "  tier       {}{}",
            rules.tier(wanted),
            if overrides { ", over the manifest" } else { "" }
        ),
        format!("  priority   {}", rule.priority()),
        format!("  predicate  {}", rule.applicability()),
        format!("  policy     {}", rule.strategy()),
    ];
    Ok(Printout::new(lines, data(rules, rule)))
}

pub fn data(rules: &LoadedRules, rule: &NamedPolicy) -> Json {
    let mut data = json!(rule);
    data["tier"] = rules.tier(rule.name()).into();
    data
}

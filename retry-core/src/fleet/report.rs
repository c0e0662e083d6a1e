//! What a replica tells of itself, as JSON. `status.rs` reads it.

use crate::{Registry, RetrySite, SiteKind};
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;

/// A name or a policy is cut to this many characters, so that a row stays small.
const MAX_TEXT: usize = 300;

pub fn of(registry: &Registry) -> String {
    let sites = registry.sites();
    let functions: BTreeSet<_> =
        sites.iter().flat_map(|site| site.function.as_deref()).map(short).collect();
    let named = sites.iter().filter_map(|site| site.rule.clone());
    let rules: BTreeSet<_> =
        registry.policy_names().into_iter().chain(named).map(|it| short(&it)).collect();
    let sites: Json = sites.iter().map(site).collect();
    json!({ "functions": functions, "rules": rules, "sites": sites }).to_string()
}

fn site(site: &RetrySite) -> Json {
    let kind = match site.kind {
        SiteKind::Rerun => "rerun",
        SiteKind::Override => "override",
        SiteKind::Schedule => "schedule",
        SiteKind::Managed => "managed",
    };
    json!({
        "name": short(&site.name),
        "kind": kind,
        "policy": site.policy.as_deref().map(short),
        "rule": site.rule.as_deref().map(short),
        "retries": site.retries,
        "give_ups": site.give_ups,
    })
}

/// PostgreSQL's text cannot hold a NUL.
pub fn short(text: &str) -> String {
    text.chars().filter(|it| *it != '\0').take(MAX_TEXT).collect()
}

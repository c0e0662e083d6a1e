//! Scoped rules on a host that knows only `set` and `remove`.
//!
//! Calls can overlap and end in any order, so a scope cannot just put back what it found. Instead
//! the open scopes are listed here, and after each change the host is brought in line with the list.

use super::{Host, wire::WireRule};
use crate::lock::lock;
use std::{collections::BTreeMap, sync::Mutex};

static SCOPES: Mutex<Scopes> = Mutex::new(Scopes { started: 0, names: BTreeMap::new() });

struct Scopes {
    started: u64,
    names: BTreeMap<String, Covered>,
}

/// A name that at least one open scope uses.
struct Covered {
    /// What the host gets when the last of them ends.
    beneath: Option<WireRule>,
    /// By the order in which they started. The last one is in force.
    scopes: BTreeMap<u64, WireRule>,
    /// The scope's rule that the host has now.
    sent: Option<WireRule>,
}

impl Scopes {
    /// Sends each rule in force that the host does not have yet.
    fn send(&mut self, host: &Host) {
        let mut in_force: Vec<_> = (self.names.values_mut())
            .filter_map(|it| Some((it.scopes.last_key_value()?, &mut it.sent)))
            .collect();
        in_force.sort_by_key(|((started, rule), _)| (rule.priority, **started));
        let priorities = untied(in_force.iter().map(|((_, rule), _)| rule.priority).collect());
        for (((_, rule), sent), priority) in in_force.into_iter().zip(priorities) {
            let rule = WireRule { priority, ..rule.clone() };
            if sent.as_ref() != Some(&rule) {
                (host.set)(sent.insert(rule).clone());
            }
        }
    }
}

/// Makes ascending priorities strictly so, since the host knows nothing of which scope is the
/// innermost. Of two that tie the later goes up, or at the top the earlier goes down.
fn untied(mut priorities: Vec<u32>) -> Vec<u32> {
    for at in 1..priorities.len() {
        priorities[at] = priorities[at].max(priorities[at - 1].saturating_add(1));
    }
    for at in (1..priorities.len()).rev() {
        priorities[at - 1] = priorities[at - 1].min(priorities[at] - 1);
    }
    priorities
}

/// Sets or removes a rule, beneath any scope of its name.
pub(super) fn put(host: &Host, name: &str, rule: Option<WireRule>) {
    match lock(&SCOPES).names.get_mut(name) {
        Some(covered) => covered.beneath = rule,
        None => put_on_host(host, name, rule),
    }
}

fn put_on_host(host: &Host, name: &str, rule: Option<WireRule>) {
    match rule {
        Some(rule) => (host.set)(rule),
        None => (host.remove)(name),
    }
}

/// Keeps a rule on the host until it is dropped.
#[derive(Debug)]
pub(super) struct Hold {
    host: &'static Host,
    name: String,
    started: u64,
}

impl Hold {
    pub(super) fn new(host: &'static Host, rule: WireRule) -> Self {
        let mut all = lock(&SCOPES);
        all.started += 1;
        let (name, started) = (rule.name.clone(), all.started);
        let covered = all.names.entry(name.clone()).or_insert_with(|| Covered {
            beneath: (host.by_name)(&name),
            scopes: BTreeMap::new(),
            sent: None,
        });
        covered.scopes.insert(started, rule);
        all.send(host);
        Self { host, name, started }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut all = lock(&SCOPES);
        let Some(covered) = all.names.get_mut(&self.name) else { return };
        covered.scopes.remove(&self.started);
        if covered.scopes.is_empty() {
            put_on_host(self.host, &self.name, covered.beneath.take());
            all.names.remove(&self.name);
        }
        all.send(self.host);
    }
}

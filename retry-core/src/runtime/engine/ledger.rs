//! What nested layers tell the layers around them, so that their retries add up and do not multiply.

use crate::{
    Policy,
    runtime::{lock, time::Moment},
};
use std::{collections::VecDeque, sync::Mutex};

/// Bounds a long call that meets ever more failing hosts. Forgetting a layer only gives it its
/// retries back.
const MAX_SPENT: usize = 1024;

/// The notes that inner layers leave on one enclosing call.
#[derive(Debug, Default)]
pub(crate) struct Ledger(Mutex<Notes>);

#[derive(Debug, Default)]
struct Notes {
    /// The end of the longest hint that an inner layer was given, on the async clock.
    not_before: Option<Moment>,
    /// The layers that have used up their retries. Kept on the outermost call only.
    spent: VecDeque<Spent>,
}

/// What an inner layer is known by.
#[derive(Clone, Copy, Debug)]
pub(super) enum LayerName<'a> {
    /// A schedule, or with a path, a `rerun` function.
    Policy(&'a Policy, Option<&'static str>),
    /// An operation's host, and its rule. No rule stands for any.
    Host(&'a str, Option<&'a str>),
}

#[derive(Debug)]
struct Spent {
    /// Tells nested layers with one policy apart.
    depth: usize,
    name: SpentName,
}

#[derive(Debug)]
enum SpentName {
    Policy(Policy, Option<&'static str>),
    Host(String, String),
}

impl Spent {
    fn is(&self, name: LayerName<'_>, depth: usize) -> bool {
        self.depth == depth
            && match (&self.name, name) {
                (SpentName::Policy(own, own_path), LayerName::Policy(policy, path)) => {
                    *own_path == path && own == policy
                }
                (SpentName::Host(own, own_rule), LayerName::Host(host, rule)) => {
                    own == host && rule.is_none_or(|rule| rule == own_rule)
                }
                _ => false,
            }
    }
}

impl Ledger {
    pub(super) fn is_spent(&self, name: LayerName<'_>, depth: usize) -> bool {
        lock(&self.0).spent.iter().any(|spent| spent.is(name, depth))
    }

    pub(super) fn spend(&self, name: LayerName<'_>, depth: usize) {
        self.restore(name, depth);
        let name = match name {
            LayerName::Policy(policy, path) => SpentName::Policy(policy.clone(), path),
            LayerName::Host(host, rule) => {
                SpentName::Host(host.into(), rule.unwrap_or_default().into())
            }
        };
        let spent = &mut lock(&self.0).spent;
        if spent.len() == MAX_SPENT {
            spent.pop_front();
        }
        spent.push_back(Spent { depth, name });
    }

    pub(super) fn restore(&self, name: LayerName<'_>, depth: usize) {
        lock(&self.0).spent.retain(|spent| !spent.is(name, depth));
    }

    pub(super) fn restore_all(&self) {
        lock(&self.0).spent.clear();
    }

    pub(super) fn not_before(&self) -> Option<Moment> {
        lock(&self.0).not_before
    }

    pub(super) fn hold_until(&self, moment: Moment) {
        let not_before = &mut lock(&self.0).not_before;
        *not_before = (*not_before).max(Some(moment));
    }
}

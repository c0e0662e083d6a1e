//! What the agent's SDK does for us.

use super::wire::{PolicyNode, Rule};
use crate::{Value, model::Nanos};
use std::pin::Pin;

/// A wait on the SDK's executor.
pub type Wait = Pin<Box<dyn Future<Output = ()>>>;

type Resolved = Result<Option<Vec<PolicyNode>>, String>;
type Pairs = Vec<(String, Value<'static>)>;

/// The host's functions. Each call of one is an entry in the agent's log, which a replay must make
/// again in the same order. So no answer is kept in a static, as an origin or a seed would be: an
/// agent that starts from a snapshot would have to ask again.
#[derive(Debug)]
pub struct Host {
    /// `get-retry-policies`
    pub rules: fn() -> Vec<Rule>,
    /// `get-retry-policy-by-name`
    pub by_name: fn(&str) -> Option<Rule>,
    /// `resolve-retry-policy`
    pub resolve: fn(&str, &str, Pairs) -> Resolved,
    /// `set-retry-policy`
    pub set: fn(Rule),
    /// `remove-retry-policy`
    pub remove: fn(&str),
    /// Reads the monotonic clock.
    pub now: fn() -> Nanos,
    /// 64 random bits.
    pub random: fn() -> u64,
    /// Blocks the agent.
    pub sleep: fn(Nanos),
    /// Starts a wait that lets the agent's other futures run.
    pub wait: fn(Nanos) -> Wait,
}

#[cfg(target_family = "wasm")]
inventory::collect!(Host);

impl Host {
    /// The host, in a program that has an expansion of `connect!`. That registers it before any of
    /// the agent's code runs, so the answer never changes.
    #[inline]
    pub(crate) fn current() -> Option<&'static Self> {
        #[cfg(target_family = "wasm")]
        return inventory::iter::<Self>.into_iter().next();
        #[cfg(not(target_family = "wasm"))]
        None
    }
}

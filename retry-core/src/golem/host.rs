//! What the agent's SDK does for us.

use super::wire::{WirePolicy, WireRule};
use crate::{Value, model::Nanos};
use std::pin::Pin;

/// A wait on the SDK's executor.
pub type Wait = Pin<Box<dyn Future<Output = ()>>>;

type Resolved = Result<Option<Vec<WirePolicy>>, String>;
type Pairs = Vec<(String, Value<'static>)>;

/// The host's functions. Each call of one is an entry in the agent's log, which a replay must make
/// again in the same order. So no answer is kept in a static, as an origin or a seed would be: an
/// agent that starts from a snapshot would have to ask again.
#[derive(Debug)]
pub struct Host {
    /// `get-retry-policies`
    pub rules: fn() -> Vec<WireRule>,
    /// `get-retry-policy-by-name`
    pub by_name: fn(&str) -> Option<WireRule>,
    /// `resolve-retry-policy`
    pub resolve: fn(&str, &str, Pairs) -> Resolved,
    /// `set-retry-policy`
    pub set: fn(WireRule),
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

#[cfg(target_family = "wasm")]
pub use hooks::{CLOCK, RULES};

/// What `connect!` registers beside the host, for the layers that cannot name this one.
#[cfg(target_family = "wasm")]
mod hooks {
    use super::Host;
    use crate::{
        golem::{Hold, read, write},
        model::nanos,
        scope::hosted::HostRules,
        time::{Clock, HostClock, Timer},
    };
    use std::time::Duration;

    /// The host's time and randomness, which a replay finds in the agent's log.
    pub const CLOCK: HostClock = HostClock(&Connected);

    /// The host's rules, for overrides and for `rule = "name"`.
    pub const RULES: HostRules = HostRules {
        hold: |function, rule| match write::rule(rule) {
            Ok(rule) => Box::new(Hold::new(host(), rule)),
            // That is a compile error for a literal. A `static` is checked only for its words,
            // and any other expression only here.
            Err(error) => panic!("`#[retry]` on `{function}`: {error}"),
        },
        // A rule that cannot be read leaves the fallback in force, as a missing one does.
        by_name: |name| read::rule(&(host().by_name)(name)?).ok(),
    };

    fn host() -> &'static Host {
        Host::current().expect("`connect!` registers the host with its hooks")
    }

    struct Connected;

    impl Clock for Connected {
        fn now(&self) -> Duration {
            Duration::from_nanos((host().now)())
        }

        fn sleep(&self, time: Duration) {
            (host().sleep)(nanos(time));
        }

        fn timer(&self, time: Duration) -> Timer {
            // The SDK's future need not be `Send`, and an agent has one thread.
            let mut wait = send_wrapper::SendWrapper::new((host().wait)(nanos(time)));
            Box::pin(std::future::poll_fn(move |cx| wait.as_mut().poll(cx)))
        }

        fn random(&self) -> u64 {
            (host().random)()
        }
    }
}

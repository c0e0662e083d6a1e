//! The rules of a Golem host, from inside an agent.
//!
#![cfg_attr(feature = "macros", doc = page!(golem))]
//!
//! ## Overrides in detail
//!
//! An override works on blocking and async methods, on the constructor, and on any function that they
//! call, in libraries too. The host has the rule from the call, or a future's first poll, until the
//! return, the error or the drop. Overlapping overrides can end in any order. An `Operation` inside
//! the call follows the override too, but does not see the host's other rules.
//!
//! The host knows only priorities, so overrides that tie are sent one apart: the inner one higher, or
//! at `u32::MAX` the outer one lower. A tie with any other rule is the host's to break.
//!
//! Each override costs three host calls, which Golem writes to the agent's log: a read, a set and a
//! restore. One that ties with others can cost two more for each of them.
//!
//! A [`set`] or [`remove`] of a name that an override is using takes effect when the override ends.
//! The SDK's own functions know nothing of that, and the end of the override undoes what they did to
//! its name.
//!
//! ## Counts and guards
//!
//! Reading a rule back shows what was added to it, and setting that again adds no more.
//!
//! The count for a `within` is of the waits that fit the limit with the longest jitter. It is found
//! by stepping the policy, each time that the rule is sent. Where it depends on the failure, the
//! smallest is used. But each side of a `union` directly under `within` gets its own, so a call that
//! fails in both ways can pass the limit. The `within` stays, for a Golem that measures time.
//!
//! No count fits if a million retries do not reach the limit, or if even the first wait can end after
//! it.
//!
//! A filter before `and_then`, or in a `union`, stays an error on the host when its property is
//! missing. That ends the call's retries without taking the other branch, as this library does.
//!
//! ## Retrying your own code by a host's rule
//!
//! A rule from the host is checked for cycles, bad indices, faults and the limits of any other value,
//! and an error names the rule.
//!
//! ```
//! use semantic_retry::{golem, retry_policy};
//!
//! golem::set(retry_policy!(named("mail", periodic(1ms).max_retries(2))))?;
//!
//! let rule = golem::by_name("mail")?.expect("it was just set");
//! let mut attempts = 0;
//! let sent = rule.strategy().schedule().retry(|| {
//!     attempts += 1;
//!     if attempts < 3 { Err("busy") } else { Ok(()) }
//! });
//! assert_eq!((sent, attempts), (Ok(()), 3));
//! # Ok::<(), golem::Error>(())
//! ```
//!
//! `#[retry(policy = "…", rerun, rule = "mail")]` reads the rule after each failure. It falls back on
//! `policy` if the host has no such rule, or has one that [`by_name`] would refuse. These waits use no
//! thread and no Tokio, and other futures run during an async one.
//!
//! ## Other crates in the build
//!
//! Default features can stay on, since a WebAssembly build leaves Tokio out. The library has no
//! dependency on golem-rust. The first `#[retry]` or `retry_policy!` in a crate that has one connects
//! the whole component through that crate's version. An agent with neither macro needs [`connect!`].
//!
//! | With the feature on | Overrides | Functions in `golem` |
//! |---|---|---|
//! | a library linked into an agent | reach the host | reach the host |
//! | WebAssembly that is no agent | stay in the program, and refuse what a host would | return an error |
//! | a native build, such as unit tests | as without the feature | use the current registry |
//!
//! WebAssembly that is no agent has WASI's clock. `wasm32-unknown-unknown` then has no clock, so a
//! wait there panics.
//!
//! ## What is tested
//!
//! `tests/golem/run` builds agents with golem-rust 2.1.0, the one above among them, and invokes them
//! under wasmtime. Its host implements `golem:api/retry@1.5.0`, a virtual clock and seeded
//! randomness. The tests assert each wait, and the rules that the host holds before, during and after
//! each kind of call. The host picks and steps those rules as Golem's executor does, going by its
//! source. It replays nothing. The build's target is `wasm32-unknown-unknown`, where yours is
//! `wasm32-wasip2`.
//!
//! The script needs [micromamba](https://mamba.readthedocs.io), with which it installs a toolchain
//! into `~/.cache/semantic-retry-golem`, or `$GOLEM_TEST_CACHE`.

#[doc(inline)]
pub use semantic_retry_core::__golem_connect as connect;
pub use semantic_retry_core::golem::{
    Error, by_name, policies, policy_names, remove, resolve, set, with, with_async,
};

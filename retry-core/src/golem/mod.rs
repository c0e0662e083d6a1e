//! The rules of a Golem host.
//!
//! This crate does not depend on the SDK, so that an agent can have either version of it. `sdk`
//! expands in the agent's crate to a [`Host`], and everything else here works on `wire`'s types.

mod error;
#[doc(hidden)]
pub mod fit;
mod host;
mod read;
mod scopes;
#[doc(hidden)]
pub mod sdk;
mod wire;
mod write;

pub use error::Error;
use host::Host;
use scopes::Hold;

use crate::{NamedPolicy, Policy, Properties, rules, scope};
use error::Cause;

/// The host; or `None` in a native build, where the current registry stands in for it.
fn host() -> Result<Option<&'static Host>, Error> {
    match Host::current() {
        None if cfg!(target_family = "wasm") => Err(Cause::NoHost.into()),
        host => Ok(host),
    }
}

/// Adds a rule to the agent's host, or replaces the one of its name.
///
/// The host gets the rule with the counts and `exists` guards that it needs to follow it, and
/// [`by_name`] shows them.
///
/// The rule outlasts any scope that it is set in. While a scope of the same name lasts, the host
/// keeps the scope's rule, and gets this one afterwards.
///
/// # Errors
///
/// If the rule is invalid, has a word that Golem's cannot replace or a `within` that no count fits,
/// or if there is no host. Nothing changes then.
///
/// ```
/// use semantic_retry::{golem, retry_policy};
///
/// golem::set(retry_policy!(named("steady", periodic(1s).max_retries(3))))?;
/// assert_eq!(golem::policy_names()?, ["steady"]);
/// golem::remove("steady")?;
/// assert_eq!(golem::by_name("steady")?, None);
/// # Ok::<(), golem::Error>(())
/// ```
pub fn set(rule: NamedPolicy) -> Result<(), Error> {
    let written = write::rule(&rule)?;
    match host()? {
        Some(host) => scopes::put(host, rule.name(), Some(written)),
        None => rules::set(rule).map_err(Cause::Invalid)?,
    }
    Ok(())
}

/// Removes the host's rule of this name, if it has one. A scoped rule stays until its scope ends.
///
/// # Errors
///
/// If there is no host.
pub fn remove(name: &str) -> Result<(), Error> {
    match host()? {
        Some(host) => scopes::put(host, name, None),
        None => drop(rules::remove(name)),
    }
    Ok(())
}

/// The host's rule of this name.
///
/// # Errors
///
/// If the rule is malformed, invalid or too large, or there is no host.
pub fn by_name(name: &str) -> Result<Option<NamedPolicy>, Error> {
    let Some(host) = host()? else { return Ok(rules::by_name(name)) };
    (host.by_name)(name).as_ref().map(read::rule).transpose()
}

/// The host's rules, in the host's order.
///
/// # Errors
///
/// If one of them is malformed, invalid or too large, or there is no host.
pub fn policies() -> Result<Vec<NamedPolicy>, Error> {
    let Some(host) = host()? else { return Ok(rules::policies()) };
    (host.rules)().iter().map(read::rule).collect()
}

/// The names of the host's rules, whether or not the rules can be read.
///
/// # Errors
///
/// If there is no host.
pub fn policy_names() -> Result<Vec<String>, Error> {
    let Some(host) = host()? else { return Ok(rules::policy_names()) };
    Ok((host.rules)().into_iter().map(|rule| rule.name).collect())
}

/// Asks the host which policy it would follow for an operation with these properties. The host
/// does not tell the rule's name.
///
/// # Errors
///
/// If the host cannot evaluate a rule's condition, if its answer is malformed, invalid or too
/// large, or if there is no host. With golem-rust 2, the first of these is a trap.
///
/// ```
/// use semantic_retry::{Properties, golem, retry_policy};
///
/// golem::set(retry_policy!(named("mail", never()).applies_when(uri_scheme == smtp)))?;
/// let policy = golem::resolve("send", "smtp://mail.example", &Properties::new())?;
/// assert_eq!(policy, Some(retry_policy!(never())));
/// # Ok::<(), golem::Error>(())
/// ```
pub fn resolve(verb: &str, uri: &str, properties: &Properties) -> Result<Option<Policy>, Error> {
    let Some(host) = host()? else {
        let rule = rules::resolve(verb, uri, properties);
        let rule = rule.map_err(|mismatch| Cause::Unresolved(mismatch.to_string()))?;
        return Ok(rule.map(|rule| rule.strategy().clone()));
    };
    let properties = properties.iter().map(|(name, value)| (name.to_owned(), value.clone()));
    match (host.resolve)(verb, uri, properties.collect()) {
        Ok(nodes) => Ok(nodes.as_deref().map(read::policy).transpose()?),
        // The host may quote the URI, which can hold a password.
        Err(said) if !uri.is_empty() => Err(Cause::Unresolved(said.replace(uri, "…")).into()),
        Err(said) => Err(Cause::Unresolved(said).into()),
    }
}

/// Runs `code` with `rule` in force, on the host and for the managed operations inside: `#[retry]`
/// for a rule that is made at run time.
///
/// # Errors
///
/// As for [`set`]. `code` does not run then.
///
/// ```
/// use semantic_retry::{golem, retry_policy};
///
/// let retries = 7;
/// let rule = retry_policy!(named("patient", periodic(1s).max_retries({ retries })));
/// assert_eq!(golem::with(&rule, golem::policies)??, [rule]);
/// # Ok::<(), golem::Error>(())
/// ```
pub fn with<R>(rule: &NamedPolicy, code: impl FnOnce() -> R) -> Result<R, Error> {
    let _hold = hold(rule)?;
    Ok(scope::with(rule, code))
}

/// [`with`] for a future. The host has the rule from the first poll until the end or the drop.
///
/// # Errors
///
/// As for [`with`].
pub async fn with_async<F: Future>(rule: &NamedPolicy, future: F) -> Result<F::Output, Error> {
    let _hold = hold(rule)?;
    Ok(scope::with_async(rule, future).await)
}

fn hold(rule: &NamedPolicy) -> Result<Option<Hold>, Error> {
    let written = write::rule(rule)?;
    Ok(host()?.map(|host| Hold::new(host, written)))
}

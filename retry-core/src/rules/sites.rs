//! The places where a program retries, and how often each has lately.
//!
//! The macros declare theirs before `main`. A schedule or a managed operation is known from its first
//! failure, so that a success pays nothing.

use super::{Registry, current::with_registry};
use crate::{Policy, lock::lock, time::Mode};
use std::collections::BTreeMap;

/// A crawler meets hosts without end.
const MAX_FAILING_SITES: usize = 1024;
const OTHERS: &str = "(others)";
const RECENT_MINUTES: usize = 5;

/// One place where a program retries. See [`Registry::sites`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RetrySite {
    /// `name (module:line)` for a function, `file:line:column` for `rerun!` or a schedule, and the
    /// verb and the host for a managed operation.
    pub name: String,
    /// What is there.
    pub kind: SiteKind,
    /// Its `function` property, which a halt or a rule can test.
    pub function: Option<String>,
    /// The policy that its latest failure met, or else the one that is written there.
    pub policy: Option<String>,
    /// The rule that gave that policy, or else the one that it names.
    pub rule: Option<String>,
    /// Its retries in the last five minutes.
    pub retries: u64,
    /// Its give-ups in that time.
    pub give_ups: u64,
}

/// What a [`RetrySite`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SiteKind {
    /// `#[retry(…, rerun)]` or `rerun!`.
    Rerun,
    /// `#[retry]` without `rerun`. Its retries are counted at the calls inside it.
    Override,
    /// A schedule or a backoff.
    Schedule,
    /// An `Operation`, or an adapter's request.
    Managed,
}

/// What a macro knows of its site.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct DeclaredSite {
    pub name: &'static str,
    pub kind: SiteKind,
    pub function: Option<&'static str>,
    pub policy: Option<&'static str>,
    pub rule: Option<&'static str>,
}

inventory::collect!(DeclaredSite);

/// One decision, as the table needs it.
pub(crate) struct Sighting<'a> {
    pub name: String,
    pub kind: SiteKind,
    pub function: Option<&'a str>,
    pub policy: Option<&'a Policy>,
    pub rule: Option<&'a str>,
    pub gave_up: bool,
}

/// The sites that have failed under one registry, by name.
#[derive(Default)]
pub(super) struct Failures(BTreeMap<String, Failing>);

struct Failing {
    kind: SiteKind,
    function: Option<String>,
    policy: Option<Policy>,
    rule: Option<String>,
    /// Minute `n` is at `n % RECENT_MINUTES`.
    minutes: [Minute; RECENT_MINUTES],
}

#[derive(Clone, Copy, Default)]
struct Minute {
    number: u64,
    retries: u64,
    give_ups: u64,
}

fn this_minute() -> u64 {
    Mode::Blocking.now().since(Default::default()) / 60_000_000_000
}

/// Counts a retry or a give-up, in the current registry.
pub(crate) fn count(sighting: Sighting<'_>) {
    let now = this_minute();
    with_registry(|registry| lock(&registry.0.failures).count(sighting, now));
}

impl Failures {
    fn count(&mut self, mut seen: Sighting<'_>, now: u64) {
        if self.0.len() >= MAX_FAILING_SITES && !self.0.contains_key(&seen.name) {
            // While `OTHERS` has been counted in this minute, an earlier sweep has found no room.
            if self.0.get(OTHERS).is_none_or(|it| it.minutes.iter().all(|it| it.number != now)) {
                self.0.retain(|_, site| site.recent(now).next().is_some());
            }
            if self.0.len() >= MAX_FAILING_SITES {
                seen = Sighting {
                    name: OTHERS.into(),
                    function: None,
                    policy: None,
                    rule: None,
                    ..seen
                };
            }
        }
        let site = self.0.entry(seen.name).or_insert_with(|| Failing {
            kind: seen.kind,
            function: seen.function.map(Into::into),
            policy: None,
            rule: None,
            minutes: Default::default(),
        });
        if let Some(policy) = seen.policy {
            (site.policy, site.rule) = (Some(policy.clone()), seen.rule.map(Into::into));
        }
        let minute = &mut site.minutes[now as usize % RECENT_MINUTES];
        if minute.number != now {
            *minute = Minute { number: now, ..Minute::default() };
        }
        *if seen.gave_up { &mut minute.give_ups } else { &mut minute.retries } += 1;
    }
}

impl Failing {
    fn recent(&self, now: u64) -> impl Iterator<Item = &Minute> {
        let is_recent = move |age: u64| age < RECENT_MINUTES as u64;
        self.minutes.iter().filter(move |it| now.checked_sub(it.number).is_some_and(is_recent))
    }
}

impl Registry {
    /// Every `#[retry]` and `rerun!` in the program, and each schedule and managed operation that has
    /// failed under this registry, in order of name.
    ///
    /// Up to 1,024 sites have counts of their own, and any more share those of `(others)`.
    ///
    /// ```
    /// #[semantic_retry::retry(policy = "immediate().max_retries(2)", rerun)]
    /// fn charge() -> Result<(), ()> {
    ///     Err(())
    /// }
    ///
    /// let registry = semantic_retry::Registry::new();
    /// let _ = registry.enter(charge);
    /// let site = registry.sites().into_iter().find(|it| it.function.as_deref() == Some("charge")).unwrap();
    /// assert_eq!((site.retries, site.give_ups), (2, 1));
    /// ```
    pub fn sites(&self) -> Vec<RetrySite> {
        let mut sites = BTreeMap::new();
        for &DeclaredSite { name, kind, function, policy, rule } in inventory::iter {
            let [function, policy, rule] = [function, policy, rule].map(|it| it.map(String::from));
            let site = RetrySite {
                name: name.into(),
                kind,
                function,
                policy,
                rule,
                retries: 0,
                give_ups: 0,
            };
            sites.insert(site.name.clone(), site);
        }
        let now = this_minute();
        for (name, failing) in &lock(&self.0.failures).0 {
            let site = sites.entry(name.clone()).or_insert_with(|| RetrySite {
                name: name.clone(),
                kind: failing.kind,
                function: failing.function.clone(),
                policy: None,
                rule: None,
                retries: 0,
                give_ups: 0,
            });
            site.policy = failing.policy.as_ref().map(Policy::to_string).or(site.policy.take());
            site.rule = failing.rule.clone().or(site.rule.take());
            site.retries = failing.recent(now).map(|it| it.retries).sum();
            site.give_ups = failing.recent(now).map(|it| it.give_ups).sum();
        }
        sites.into_values().collect()
    }
}

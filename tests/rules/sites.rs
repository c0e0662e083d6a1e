//! `Registry::sites`.
#![cfg(feature = "sites")]

use semantic_retry::{
    Operation, Policy, Registry, RetrySite, SiteKind, rerun, retry, retry_policy,
    testing::VirtualClock,
};
use std::{io, time::Duration};

static SHARED: Policy = retry_policy!(immediate().max_retries(1));

#[retry(policy = "periodic(1s).max_retries(2)", rerun, rule = "payments")]
fn bill() -> Result<(), ()> {
    Err(())
}

#[expect(dead_code, reason = "a site is listed before it has run")]
#[retry(policy = SHARED)]
fn settle_up<T>(_: T) {}

fn site(registry: &Registry, name: &str) -> RetrySite {
    let mut sites = registry.sites().into_iter().filter(|it| it.name.starts_with(name));
    (sites.next().unwrap(), assert_eq!(sites.next(), None)).0
}

fn counts(site: &RetrySite) -> (SiteKind, Option<&str>, u64, u64) {
    (site.kind, site.policy.as_deref(), site.retries, site.give_ups)
}

fn fail(uri: &str) {
    let _ = Operation::new("GET", uri)
        .run(|| Err::<(), _>(io::Error::from(io::ErrorKind::ConnectionRefused)));
}

#[test]
fn the_macros_sites_are_listed_at_once_and_the_others_when_they_fail() {
    let registry = Registry::new();
    assert_eq!(counts(&site(&registry, "settle_up (")), (SiteKind::Override, Some("SHARED"), 0, 0));
    let written = site(&registry, "bill (");
    assert_eq!(counts(&written), (SiteKind::Rerun, Some("periodic(1s).max_retries(2)"), 0, 0));
    assert_eq!(
        (written.function.as_deref(), written.rule.as_deref()),
        (Some("bill"), Some("payments"))
    );

    registry.set(retry_policy!(named("payments", immediate().max_retries(4)))).unwrap();
    registry.enter(|| {
        let _ = bill();
        let expression = (line!(), rerun!(policy = SHARED, Err::<(), _>(()))).0;
        let schedule = (line!(), SHARED.retry(|| Err::<(), _>(()))).0;
        fail("https://user:hunter2@shop/secret?key=hunter2");

        let at = |line| site(&registry, &format!("{}:{line}:", file!()));
        let shared = Some("immediate().max_retries(1)");
        assert_eq!(counts(&at(expression)), (SiteKind::Rerun, shared, 1, 1));
        assert_eq!(counts(&at(schedule)), (SiteKind::Schedule, shared, 1, 1));
    });
    let tuned = Some("immediate().max_retries(4)");
    assert_eq!(counts(&site(&registry, "bill (")), (SiteKind::Rerun, tuned, 4, 1));
    assert_eq!(counts(&site(&registry, "GET shop")), (SiteKind::Managed, tuned, 4, 1));
    assert!(!format!("{:?}", registry.sites()).contains("hunter2"));
    assert_eq!(site(&Registry::new(), "bill (").retries, 0);
}

#[test]
fn counts_are_recent_and_ever_more_hosts_take_no_more_room() {
    let (registry, clock) = (Registry::new(), VirtualClock::new());
    registry.set(retry_policy!(named("all", never()))).unwrap();
    let declared = registry.sites().len();
    let check = || {
        (0..3000).for_each(|host| fail(&format!("https://h{host}/")));
        assert_eq!(registry.sites().len(), declared + 1025);
        assert_eq!(site(&registry, "(others)").give_ups, 3000 - 1024);
        clock.advance(Duration::from_secs(301));
        assert!(registry.sites().iter().all(|it| it.give_ups == 0));
        fail("https://late/");
        assert_eq!(
            (registry.sites().len(), site(&registry, "GET late").give_ups),
            (declared + 1, 1)
        );
    };
    registry.enter(|| clock.run(check));
}

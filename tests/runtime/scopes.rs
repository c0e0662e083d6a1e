//! A scope belongs to its call alone.

use crate::{failures::secs, isolated};
use semantic_retry::{
    NamedPolicy, Policy, Registry, Scope, by_name, policies, policy_names, remove, resolve, set,
    with, with_async,
};
use std::{
    panic,
    pin::pin,
    task::{Context, Poll, Waker},
    thread,
};
use tokio::task::yield_now;

fn rule(name: &str, priority: u32) -> NamedPolicy {
    NamedPolicy::named(name, Policy::never()).with_priority(priority)
}

#[test]
fn ties_go_to_the_innermost_scope_and_a_scope_replaces_its_namesake() {
    isolated(|| {
        for registered in [rule("a", 5), rule("high", 9), rule("shadowed", 99)] {
            set(registered).unwrap();
        }
        let inside = || {
            assert_eq!(policy_names(), ["high", "z", "y", "a", "shadowed"]);
            assert_eq!(remove("high"), Some(rule("high", 9)));
            assert_eq!(resolve("GET", "", &()), Ok(Some(rule("z", 5))));
            assert_eq!(by_name("shadowed"), Some(rule("shadowed", 0)));
        };
        with(&rule("shadowed", 50), || {
            with(&rule("y", 5), || with(&rule("shadowed", 0), || with(&rule("z", 5), inside)))
        });
        assert_eq!(policies(), [rule("shadowed", 99), rule("a", 5)]);
    });
}

#[test]
fn registries_are_apart_and_the_innermost_is_current() {
    let (outer, inner) = (Registry::new(), Registry::new());
    outer.enter(|| with(&rule("scoped", 0), || inner.enter(|| set(rule("mine", 0))))).unwrap();
    assert_eq!((outer.policy_names(), inner.policy_names()), (vec![], vec!["mine".to_owned()]));
    assert_eq!(by_name("mine"), None);
    with(&rule("scoped", 0), || assert_eq!(inner.by_name("scoped"), None));
}

#[test]
fn without_one_the_global_registry_is_current() {
    let inert = rule("global", 0).applies_when(semantic_retry::Predicate::never());
    set(inert.clone()).unwrap();
    assert_eq!(thread::spawn(|| Registry::global().remove("global")).join().unwrap(), Some(inert));
}

#[test]
fn a_scope_ends_on_panic() {
    assert!(panic::catch_unwind(|| with(&rule("doomed", 0), || panic!("inside"))).is_err());
    assert_eq!(by_name("doomed"), None);
}

#[test]
#[should_panic(expected = "the rule \"bad\" is invalid")]
fn with_refuses_an_invalid_rule() {
    with(&NamedPolicy::named("bad", Policy::never().clamp(secs(2), secs(1))), || ());
}

#[tokio::test]
async fn a_scope_is_invisible_to_a_future_polled_beside_it() {
    let look = async || {
        yield_now().await;
        policy_names()
    };
    let both = async {
        tokio::join!(
            with_async(&rule("left", 0), look()),
            with_async(&rule("right", 0), look()),
            look()
        )
    };
    let (left, right, neither) = Registry::new().enter_async(both).await;
    assert_eq!((left, right, neither), (vec!["left".into()], vec!["right".into()], vec![]));
}

#[test]
fn a_scope_follows_its_future_across_threads_and_leaves_nothing_between_polls() {
    let mut future = pin!(with_async(&rule("mine", 0), async {
        futures_lite::future::yield_now().await;
        by_name("mine").is_some()
    }));
    let mut poll = || future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!((poll(), by_name("mine")), (Poll::Pending, None));
    assert_eq!(thread::scope(|threads| threads.spawn(poll).join().unwrap()), Poll::Ready(true));
}

#[test]
fn a_blocking_scope_covers_a_block_on_inside_it() {
    assert!(
        with(&rule("mine", 0), || futures_lite::future::block_on(async { by_name("mine") }))
            .is_some()
    );
}

#[test]
fn a_captured_scope_replaces_the_surroundings_that_it_runs_in() {
    let registry = Registry::new();
    registry.set(rule("registered", 0)).unwrap();
    let scope = registry.enter(|| with(&rule("captured", 1), Scope::current));
    let again = scope.run(|| with(&rule("added", 2), Scope::current));
    let elsewhere = move || with(&rule("hidden", 3), || again.run(policy_names));
    assert_eq!(thread::spawn(elsewhere).join().unwrap(), ["added", "captured", "registered"]);
}

//! `#[retry]` without `rerun`.

use crate::failures::{Calls, Failure};
use async_trait::async_trait;
use semantic_retry::{
    NamedPolicy, Operation, Policy, Registry, Scope, by_name, policies, retry, retry_policy, with,
};
use std::{
    panic::Location,
    pin::Pin,
    sync::{Arc, LazyLock, Mutex},
    thread,
};
use tokio::task::yield_now;

/// The attempts that a failing operation makes here.
fn attempts(uri: &str) -> u32 {
    let calls = Calls::default();
    let operation = Operation::new("GET", uri).idempotent();
    semantic_retry::testing::VirtualClock::new()
        .run(|| operation.run(|| calls.fail(Failure::Flaky)))
        .unwrap_err();
    calls.take()
}

#[retry(policy = "immediate().max_retries(6)")]
fn outer(bodies: &Calls) -> Result<(), [u32; 3]> {
    bodies.next();
    Err([attempts("kv://a"), inner(), attempts("kv://a")])
}

#[retry(policy = "immediate().max_retries(1)")]
fn inner() -> u32 {
    attempts("kv://a")
}

#[test]
fn the_body_runs_once_and_the_innermost_override_outranks_all() {
    let (bodies, registry) = (Calls::default(), Registry::new());
    registry.set(retry_policy!(named("top", never()).with_priority(4294967295))).unwrap();
    assert_eq!((registry.enter(|| outer(&bodies)), bodies.take()), (Err([7, 2, 7]), 1));
    assert_eq!(attempts("kv://a"), 4);
}

#[retry(
    policy = "immediate().max_retries(6)",
    name = "picky",
    priority = 5,
    applies_when = "uri_host == a"
)]
fn ordinary() -> (Option<NamedPolicy>, [u32; 3]) {
    (by_name("picky"), ["kv://a", "kv://b", "kv://a/urgent"].map(attempts))
}

#[test]
fn keys_make_it_an_ordinary_rule() {
    let registry = Registry::new();
    registry
        .set(retry_policy!(
            named("urgent", never()).with_priority(6).applies_when(uri_path == "/urgent")
        ))
        .unwrap();
    let expected = retry_policy!(
        named("picky", immediate().max_retries(6)).with_priority(5).applies_when(uri_host == a)
    );
    assert_eq!(registry.enter(ordinary), (Some(expected), [7, 4, 1]));
}

static POLICY: Policy = retry_policy!(immediate().max_retries(8));
static LAZY: LazyLock<Policy> = LazyLock::new(|| "immediate().max_retries(9)".parse().unwrap());
static RULE: NamedPolicy =
    retry_policy!(named("rule", never()).with_priority(3).applies_when(transient));

#[test]
fn policy_may_name_a_static() {
    #[retry(policy = POLICY)]
    fn plain() -> u32 {
        attempts("kv://a")
    }
    #[retry(policy = LAZY, applies_when = "uri_host == a")]
    fn lazy() -> [u32; 2] {
        ["kv://a", "kv://b"].map(attempts)
    }
    #[retry(policy = RULE)]
    #[retry(policy = RULE, name = "again", priority = 2)]
    fn rules() -> Vec<NamedPolicy> {
        policies()
    }
    assert_eq!((plain(), lazy()), (9, [10, 4]));
    let again = retry_policy!(named("again", never()).with_priority(2).applies_when(transient));
    assert_eq!(Registry::new().enter(rules), [RULE.clone(), again]);
}

async fn sees_scope() -> bool {
    yield_now().await;
    by_name("scope").is_some()
}

struct Client(Vec<u8>);

type Pending = Pin<Box<dyn Future<Output = bool> + Send>>;

impl Client {
    #[retry(policy = "never()", name = "scope")]
    async fn borrows(&mut self) -> Result<&mut [u8], String> {
        sees_scope().await.then_some(()).ok_or("no scope")?;
        Ok(&mut self.0)
    }

    #[retry(policy = "never()", name = "scope")]
    fn borrows_blocking(&mut self) -> impl Iterator<Item = &mut u8> {
        self.0.iter_mut()
    }

    #[retry(policy = "never()", name = "scope")]
    async fn consumes(self) -> Box<dyn AsRef<[u8]> + Send> {
        Box::new(self.0)
    }

    #[retry(policy = "never()", name = "scope")]
    fn returns_impl_future() -> impl Future<Output = bool> {
        assert!(by_name("scope").is_some());
        sees_scope()
    }

    #[retry(policy = "never()", name = "scope")]
    fn returns_boxed_future(early: bool) -> Pin<Box<dyn Future<Output = bool> + Send>> {
        if early {
            return Box::pin(sees_scope());
        }
        Box::pin(async { sees_scope().await })
    }

    #[retry(policy = "never()", name = "scope")]
    fn returns_alias() -> Pending {
        Box::pin(async { sees_scope().await })
    }

    #[retry(policy = "never()")]
    fn diverges() -> ! {
        panic!("as declared")
    }
}

#[tokio::test]
async fn it_fits_any_function_and_scopes_each_poll() {
    let task = tokio::spawn(async {
        let mut client = Client(vec![1]);
        client.borrows().await.unwrap()[0] += 1;
        client.borrows_blocking().for_each(|byte| *byte += 1);
        assert_eq!((*client.consumes().await).as_ref(), [3]);
        tokio::join!(
            Client::returns_impl_future(),
            Client::returns_boxed_future(true),
            Client::returns_boxed_future(false),
            Client::returns_alias(),
            sees_scope(),
        )
    });
    assert_eq!(task.await.unwrap(), (true, true, true, true, false));
    assert!(std::panic::catch_unwind(Client::diverges).is_err());
}

#[test]
fn an_invalid_lazy_policy_panics_on_the_first_call() {
    static INVALID: LazyLock<Policy> =
        LazyLock::new(|| Policy::immediate().with_jitter(-1.0).max_retries(1));
    #[retry(policy = INVALID)]
    fn healthy() {}
    let panic = std::panic::catch_unwind(healthy).unwrap_err();
    let message = panic.downcast_ref::<String>().unwrap();
    assert!(message.contains("`healthy") && message.contains("jitter"), "{message}");
}

#[tokio::test]
async fn track_caller_sees_the_caller() {
    #[track_caller]
    #[retry(policy = "immediate().max_retries(1)")]
    fn blocking(early: bool) -> Result<(u32, u32), String> {
        let line = Location::caller().line();
        let own_return = |text: &str| {
            if text.is_empty() {
                return Err("empty");
            }
            Ok(attempts(text))
        };
        if early {
            return Ok((line, own_return("kv://a")?));
        }
        Ok((Location::caller().line(), own_return("")?))
    }
    #[retry(policy = "never()", name = "scope")]
    #[track_caller]
    fn lazy(early: bool) -> (u32, Pending) {
        if early {
            return (Location::caller().line(), Box::pin(sees_scope()));
        }
        (0, Box::pin(async { false }))
    }
    assert_eq!((blocking(true), blocking(false)), (Ok((line!(), 2)), Err("empty".into())));
    let ((line, future), here) = (lazy(true), line!());
    assert_eq!((line, future.await, attempts("kv://a")), (here, true, 4));
}

fn retries(count: u32) -> Policy {
    Policy::immediate().max_retries(count)
}

#[test]
fn policy_may_be_any_expression_that_leads_to_one() {
    #[retry(policy = policy)]
    fn consumed(policy: Policy) -> u32 {
        drop(policy);
        attempts("kv://a")
    }
    #[retry(policy = &policy)]
    fn shared(policy: Arc<Policy>) -> u32 {
        attempts("kv://a")
    }
    #[retry(policy = policy.lock().unwrap())]
    fn locked(policy: &Mutex<Policy>) -> u32 {
        *policy.try_lock().unwrap() = Policy::never();
        attempts("kv://a")
    }
    #[retry(policy = if is_patient { &POLICY } else { &*LAZY })]
    fn chosen(is_patient: bool) -> u32 {
        attempts("kv://a")
    }
    #[retry(policy = retries(evaluations.next()))]
    fn counted(evaluations: &Calls) -> [u32; 2] {
        ["kv://a", "kv://b"].map(attempts)
    }
    assert_eq!((consumed(retries(1)), shared(retries(2).into())), (2, 3));
    assert_eq!((locked(&retries(5).into()), chosen(true), chosen(false)), (6, 9, 10));
    let evaluations = Calls::default();
    let (first, second) = (counted(&evaluations), counted(&evaluations));
    assert_eq!((first, second, evaluations.take()), ([2, 2], [3, 3], 2));
}

#[test]
fn a_computed_override_has_the_last_word_and_nests_with_any_other() {
    #[retry(policy = retries(count))]
    fn around<R>(count: u32, code: impl FnOnce() -> R) -> (R, u32) {
        (code(), attempts("kv://a"))
    }
    #[retry(policy = "immediate().max_retries(8)")]
    fn literal() -> ((u32, u32), u32) {
        (around(6, inner), attempts("kv://a"))
    }
    let top = retry_policy!(named("top", never()).with_priority(4294967295));
    assert_eq!(around(5, literal), (((2, 7), 9), 6));
    assert_eq!(around(5, || around(1, || ())), (((), 2), 6));
    assert_eq!(with(&top, || around(5, || ())), ((), 6));
    assert!(std::panic::catch_unwind(|| around(5, || panic!("in the body"))).is_err());
    assert_eq!(attempts("kv://a"), 4);
}

#[test]
fn keys_apply_to_a_computed_policy_as_to_a_static() {
    #[retry(policy = rule)]
    #[retry(policy = rule, name = "again", priority = 2)]
    fn rules(rule: &NamedPolicy) -> Vec<NamedPolicy> {
        policies()
    }
    #[retry(policy = retries(9), applies_when = "uri_host == a")]
    fn picky() -> [u32; 2] {
        ["kv://a", "kv://b"].map(attempts)
    }
    let again = retry_policy!(named("again", never()).with_priority(2).applies_when(transient));
    assert_eq!(Registry::new().enter(|| rules(&RULE)), [RULE.clone(), again]);
    assert_eq!(picky(), [10, 4]);
}

#[test]
fn an_invalid_computed_policy_panics_before_the_body() {
    #[retry(policy = Policy::immediate().with_jitter(jitter).max_retries(1))]
    fn healthy(jitter: f64) {
        unreachable!("the body ran");
    }
    let panic = std::panic::catch_unwind(|| healthy(-1.0)).unwrap_err();
    let message = panic.downcast_ref::<String>().unwrap();
    assert!(message.contains("`healthy") && message.contains("jitter"), "{message}");
}

struct Tunable {
    policy: Policy,
}

fn tunable(count: u32) -> Tunable {
    Tunable { policy: retries(count) }
}

impl Tunable {
    async fn disarm(&mut self) -> u32 {
        self.policy = Policy::never();
        yield_now().await;
        attempts("kv://a")
    }

    #[retry(policy = self.policy)]
    async fn borrows(&mut self) -> u32 {
        self.disarm().await
    }

    #[tracing::instrument(skip_all)]
    #[retry(policy = self.policy)]
    async fn consumes(mut self) -> u32 {
        self.disarm().await
    }

    #[retry(policy = self.policy)]
    #[track_caller]
    fn tracked(self) -> (u32, u32) {
        drop(self);
        (Location::caller().line(), attempts("kv://a"))
    }

    #[retry(policy = self.policy)]
    fn scope(&self) -> Scope {
        Scope::current()
    }
}

#[async_trait]
trait Disarm {
    async fn plainly(&mut self) -> u32;
    async fn in_a_span(&mut self) -> u32;
    async fn with_reruns(&mut self, seen: &mut Vec<u32>) -> Result<(), Failure>;
}

#[async_trait]
impl Disarm for Tunable {
    #[retry(policy = self.policy)]
    async fn plainly(&mut self) -> u32 {
        self.disarm().await
    }

    #[retry(policy = self.policy)]
    #[tracing::instrument(skip_all)]
    async fn in_a_span(&mut self) -> u32 {
        self.disarm().await
    }

    #[retry(policy = self.policy, name = "scope")]
    #[retry(policy = "immediate().max_retries(1)", rerun)]
    async fn with_reruns(&mut self, seen: &mut Vec<u32>) -> Result<(), Failure> {
        seen.push(sees_scope().await.into());
        Err(Failure::Flaky)
    }
}

#[tokio::test]
async fn each_call_keeps_the_policy_that_it_began_with() {
    let task = tokio::spawn(async {
        let [mut first, mut second, mut third] = [1, 2, 4].map(tunable);
        tokio::join!(first.borrows(), second.plainly(), third.in_a_span(), tunable(5).consumes())
    });
    assert_eq!(task.await.unwrap(), (2, 3, 5, 6));
    assert_eq!(tunable(6).tracked(), (line!(), 7));
    let mut seen = Vec::new();
    assert_eq!((tunable(1).with_reruns(&mut seen).await, seen), (Err(Failure::Flaky), vec![1, 1]));
}

#[test]
fn a_computed_override_goes_to_other_threads() {
    use futures_lite::future::{block_on, poll_once};
    let mut started = Box::pin(tunable(1).consumes());
    assert_eq!((block_on(poll_once(&mut started)), attempts("kv://a")), (None, 4));
    let attached = tunable(6).scope().attach(async { attempts("kv://a") });
    let elsewhere = thread::spawn(|| (block_on(started), block_on(attached)));
    assert_eq!(elsewhere.join().unwrap(), (2, 7));
}

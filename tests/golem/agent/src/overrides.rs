//! Each way that a scope can start and end.

use crate::pause;
use futures_lite::future::{or, zip};
use golem_rust::{agent_definition, agent_implementation};
use log::info;
use semantic_retry::{NamedPolicy, Operation, Policy, golem, retry, retry_policy};
use std::{future::Future, io, sync::LazyLock};

static STEADY: Policy = retry_policy!(periodic(2s).max_retries(6));
static LAZY: LazyLock<Policy> = LazyLock::new(|| Policy::immediate().max_retries(7));
static LAZY_SPREAD: LazyLock<Policy> = LazyLock::new(|| STEADY.clone().with_full_jitter());

#[agent_definition]
pub trait Overrides {
    fn new() -> Self;
    fn blocking(&self) -> u32;
    async fn awaiting(&self) -> u32;
    fn failing(&self) -> Result<u32, String>;
    async fn failing_later(&self) -> Result<u32, String>;
    fn named(&self);
    fn timed(&self);
    fn from_statics(&self);
    fn from_lazy_full_jitter(&self);
    fn nested(&self);
    fn tied(&self);
    fn recursive(&self, depth: u32);
    fn returned_future(&self);
    async fn dropped(&self);
    async fn overlapping(&self);
    async fn overlapping_one_name(&self);
    fn set_inside(&self);
    fn remove_inside(&self);
    fn through_a_library(&self);
    async fn at_run_time(&self, retries: u32);
    fn managed(&self) -> u32;
}

struct Agent;

#[agent_implementation]
impl Overrides for Agent {
    #[retry(policy = "never()")]
    fn new() -> Self {
        crate::log_panics();
        info!("constructing");
        Self
    }

    #[retry(policy = "periodic(1s).max_retries(1)")]
    fn blocking(&self) -> u32 {
        info!("during");
        1
    }

    #[retry(policy = "periodic(1s).max_retries(2)")]
    async fn awaiting(&self) -> u32 {
        info!("before the wait");
        pause(5).await;
        info!("after the wait");
        2
    }

    #[retry(policy = "periodic(1s).max_retries(3)")]
    fn failing(&self) -> Result<u32, String> {
        info!("during");
        Ok("x".parse().map_err(|_| "refused")?)
    }

    #[retry(policy = "periodic(1s).max_retries(3)")]
    async fn failing_later(&self) -> Result<u32, String> {
        pause(5).await;
        info!("during");
        Ok("x".parse().map_err(|_| "refused")?)
    }

    #[retry(policy = "never()", name = "base", priority = 99, applies_when = "verb == POST")]
    fn named(&self) {
        info!("during");
    }

    #[retry(policy = "periodic(50ms).within(30s)")]
    fn timed(&self) {
        info!("during");
    }

    #[retry(policy = STEADY)]
    fn from_statics(&self) {
        #[retry(policy = LAZY)]
        fn lazy() {
            info!("during");
        }
        lazy();
    }

    #[retry(policy = LAZY_SPREAD)]
    fn from_lazy_full_jitter(&self) {
        info!("during");
    }

    #[retry(policy = "periodic(1s).max_retries(4)")]
    fn nested(&self) {
        info!("outer");
        self.blocking();
        info!("outer again");
    }

    #[retry(policy = "never()", name = "a", priority = 0)]
    fn tied(&self) {
        #[retry(policy = "immediate().max_retries(1)", name = "b", priority = 0)]
        fn inner() {
            info!("during");
        }
        inner();
    }

    #[retry(policy = "never()")]
    fn recursive(&self, depth: u32) {
        if depth > 0 {
            self.recursive(depth - 1);
        }
        info!("leaving");
    }

    fn returned_future(&self) {
        #[retry(policy = "never()")]
        fn later() -> impl Future<Output = ()> {
            async { info!("during") }
        }
        let mut future = std::pin::pin!(later());
        info!("not polled");
        let cx = &mut std::task::Context::from_waker(std::task::Waker::noop());
        assert!(future.as_mut().poll(cx).is_ready());
        info!("done, not dropped");
    }

    async fn dropped(&self) {
        or(first(1000), async {
            pause(10).await;
            info!("during");
        })
        .await;
        info!("dropped");
    }

    async fn overlapping(&self) {
        zip(first(10), second(20)).await;
    }

    async fn overlapping_one_name(&self) {
        #[retry(policy = "immediate().max_retries(1)", name = "base", priority = 1)]
        async fn short() {
            pause(10).await;
            info!("short ends");
        }
        #[retry(policy = "immediate().max_retries(2)", name = "base", priority = 2)]
        async fn long() {
            pause(20).await;
            info!("long ends");
        }
        zip(short(), long()).await;
        info!("between");
        zip(long(), short()).await;
    }

    #[retry(policy = "never()", name = "base", priority = 99)]
    fn set_inside(&self) {
        golem::set(retry_policy!(named("base", immediate().max_retries(9)))).unwrap();
        golem::set(retry_policy!(named("other", never()))).unwrap();
        info!("during");
    }

    #[retry(policy = "never()", name = "base", priority = 99)]
    fn remove_inside(&self) {
        golem::remove("base").unwrap();
        info!("during");
    }

    fn through_a_library(&self) {
        library::under_own_rule(|| info!("during"));
    }

    async fn at_run_time(&self, retries: u32) {
        let rule: NamedPolicy = retry_policy!(named("made", immediate().max_retries({ retries })));
        golem::with(&rule, || info!("blocking")).unwrap();
        info!("between");
        let body = async {
            pause(5).await;
            assert_eq!(semantic_retry::by_name("made").as_ref(), Some(&rule));
            info!("async");
        };
        golem::with_async(&rule, body).await.unwrap();
    }

    #[retry(policy = "periodic(7ms).max_retries(5)")]
    fn managed(&self) -> u32 {
        let mut attempts = 0;
        let result = Operation::new("GET", "https://stock.example/").idempotent().run(|| {
            attempts += 1;
            Err::<(), _>(io::Error::from(io::ErrorKind::ConnectionReset))
        });
        assert!(result.is_err());
        attempts
    }
}

#[retry(policy = "immediate().max_retries(1)")]
async fn first(millis: u64) {
    pause(millis).await;
    info!("first ends");
}

#[retry(policy = "immediate().max_retries(2)")]
async fn second(millis: u64) {
    pause(millis).await;
    info!("second ends");
}

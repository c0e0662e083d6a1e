//! Traits, and other attributes on the same function.

use crate::failures::{Calls, Failure, secs};
use async_trait::async_trait;
use semantic_retry::{by_name, retry};
use std::{cell::Cell, sync::OnceLock};
use tokio::time::Instant;
use tracing::instrument;

#[derive(Debug, Default)]
struct Service {
    calls: Calls,
    not_sync: Cell<u32>,
}

impl Service {
    #[instrument]
    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn span_outside(&mut self, name: String) -> Result<String, Failure> {
        self.not_sync = Cell::new(1);
        Ok(format!("{name}{}", self.calls.succeed_at(3)?))
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    #[instrument]
    async fn span_inside(&mut self, name: String) -> Result<String, Failure> {
        self.not_sync = Cell::new(1);
        Ok(format!("{name}{}", self.calls.succeed_at(3)?))
    }

    #[instrument(err(Debug), ret)]
    #[retry(policy = "immediate().max_retries(5)", rerun)]
    fn blocking(&mut self) -> Result<u32, Failure> {
        self.not_sync = Cell::new(1);
        self.calls.succeed_at(3)
    }

    #[instrument(err(Debug))]
    #[retry(policy = "never()", name = "traced")]
    async fn overriding(&self) -> Result<bool, Failure> {
        Ok(by_name("traced").is_some())
    }
}

#[tokio::test]
async fn instrument_in_either_order() {
    assert_eq!(Service::default().span_outside("a".into()).await, Ok("a3".into()));
    assert_eq!(Service::default().span_inside("b".into()).await, Ok("b3".into()));
    assert_eq!(Service::default().blocking(), Ok(3));
    assert_eq!(Service::default().overriding().await, Ok(true));
}

#[async_trait]
trait Store: Send {
    async fn load(&mut self, key: String, pair: (String, u32)) -> Result<String, Failure>;
    async fn traced_outside(&mut self, key: &str) -> Result<u32, Failure>;
    async fn traced_inside(&mut self, key: &str) -> Result<u32, Failure>;

    #[retry(policy = "never()", name = "boxed")]
    async fn scoped(&mut self) -> bool {
        tokio::task::yield_now().await;
        by_name("boxed").is_some()
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn by_default(&mut self, calls: &Calls) -> Result<u32, Failure> {
        calls.succeed_at(2)
    }
}

#[async_trait]
impl Store for Service {
    #[retry(policy = "immediate().max_retries(5)", rerun, clone(key))]
    async fn load(&mut self, mut key: String, (a, b): (String, u32)) -> Result<String, Failure> {
        tokio::task::yield_now().await;
        key.push_str(&a);
        Ok(key + &(b + self.not_sync.get() + self.calls.succeed_at(3)?).to_string())
    }

    #[instrument]
    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn traced_outside(&mut self, key: &str) -> Result<u32, Failure> {
        self.calls.succeed_at(5)
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    #[instrument]
    async fn traced_inside(&mut self, key: &str) -> Result<u32, Failure> {
        self.calls.succeed_at(7)
    }
}

#[tokio::test]
async fn under_async_trait() {
    let mut store: Box<dyn Store> = Box::<Service>::default();
    assert_eq!(store.load("k".into(), ("a".into(), 2)).await, Ok("ka5".into()));
    assert_eq!((store.traced_outside("k").await, store.traced_inside("k").await), (Ok(5), Ok(7)));
    assert_eq!(store.by_default(&Calls::default()).await, Ok(2));
    assert!(store.scoped().await);
}

trait Native {
    fn calls(&self) -> &Calls;

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    fn blocking(&self) -> Result<u32, Failure> {
        self.calls().succeed_at(2)
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn asynchronous(&self) -> Result<u32, Failure> {
        self.calls().succeed_at(4)
    }
}

impl Native for Calls {
    fn calls(&self) -> &Calls {
        self
    }
}

#[tokio::test]
async fn default_methods_of_a_native_trait() {
    let calls = Calls::default();
    assert_eq!((calls.blocking(), calls.asynchronous().await), (Ok(2), Ok(4)));
}

#[retry(policy = "never()", name = "both")]
#[retry(policy = "immediate().max_retries(5)", rerun)]
async fn override_then_rerun(calls: &mut Calls) -> Result<(u32, bool), Failure> {
    Ok((std::convert::identity::<&mut _>(calls).succeed_at(3)?, by_name("both").is_some()))
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
#[retry(policy = "never()", name = "both")]
async fn rerun_then_override(calls: &mut Calls) -> Result<(u32, bool), Failure> {
    Ok((std::convert::identity::<&mut _>(calls).succeed_at(3)?, by_name("both").is_some()))
}

#[tokio::test]
async fn both_forms_on_one_function() {
    assert_eq!(override_then_rerun(&mut Calls::default()).await, Ok((3, true)));
    assert_eq!(rerun_then_override(&mut Calls::default()).await, Ok((3, true)));
}

#[tokio::test(start_paused = true)]
#[retry(policy = "periodic(2s).max_retries(1)", rerun)]
async fn below_tokio_test_the_waits_are_on_its_clock() -> Result<(), Failure> {
    static START: OnceLock<Instant> = OnceLock::new();
    static CALLS: Calls = Calls::new();
    let start = *START.get_or_init(Instant::now);
    CALLS.succeed_at(2)?;
    // Only one paused clock, shared by both attempts, shows exactly the wait.
    assert_eq!(start.elapsed(), secs(2));
    Ok(())
}

#[test]
fn below_tokio_main_the_function_is_still_async() {
    #[tokio::main(flavor = "current_thread", start_paused = true)]
    #[instrument(skip_all)]
    #[retry(policy = "periodic(1s).max_retries(5)", rerun, timeout = "1s")]
    async fn timed(calls: &Calls) -> Result<u32, Failure> {
        if calls.next() < 3 {
            std::future::pending::<()>().await;
        }
        Ok(calls.take())
    }
    #[tokio::main(flavor = "current_thread")]
    #[retry(policy = "never()", name = "main")]
    async fn overriding() -> bool {
        by_name("main").is_some()
    }
    assert_eq!((timed(&Calls::default()), overriding()), (Ok(3), true));
}

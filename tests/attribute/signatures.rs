//! `rerun` on each shape of signature and body.

use crate::failures::{Calls, Failure};
use futures_lite::FutureExt;
use semantic_retry::{Classify, Permanent, retry};
use std::{cell::Cell, fmt::Display, io, pin::Pin, rc::Rc, sync::Arc};

/// `Send`, and not `Sync`.
#[derive(Default)]
struct Counter {
    attempts: Cell<u32>,
}

impl Counter {
    fn third_time(&self) -> Result<u32, Failure> {
        self.attempts.set(self.attempts.get() + 1);
        Some(self.attempts.get()).filter(|n| *n >= 3).ok_or(Failure::Flaky)
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    fn shared(&self) -> Result<&Cell<u32>, Failure> {
        self.third_time()?;
        Ok(&self.attempts)
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    fn exclusive(&mut self) -> Result<u32, Failure> {
        *self.attempts.get_mut() += 1;
        self.third_time()
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn only_reads(&mut self) -> Result<u32, Failure> {
        tokio::task::yield_now().await;
        self.third_time()
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn owned(self) -> Result<u32, Failure> {
        tokio::task::yield_now().await;
        self.third_time()
    }

    #[retry(policy = "immediate().max_retries(5)", rerun)]
    async fn boxed(self: Box<Self>, other: Self, third: &mut Self) -> Result<u32, Failure> {
        tokio::task::yield_now().await;
        self.third_time().and(other.third_time()).and(third.third_time())
    }
}

#[test]
fn blocking_methods() {
    assert_eq!(Counter::default().shared().map(Cell::get), Ok(3));
    assert_eq!(Counter::default().exclusive(), Ok(4));
}

#[tokio::test]
async fn async_methods_stay_send_with_a_receiver_that_is_not_sync() {
    let task = tokio::spawn(async {
        let boxed =
            Box::<Counter>::default().boxed(Counter::default(), &mut Counter::default()).await;
        [Counter::default().only_reads().await, Counter::default().owned().await, boxed]
    });
    assert_eq!(task.await.unwrap(), [Ok(3), Ok(3), Ok(3)]);
}

struct Point {
    x: u32,
    y: u32,
}

#[retry(policy = "immediate().max_retries(5)", rerun, keep(attempts))]
async fn parameters<'a, T: Display + Send, const N: usize>(
    calls: Arc<Calls>,
    text: &'a str,
    value: T,
    (a, [b, _]): (u32, [u32; 2]),
    Point { x, y: renamed }: Point,
    mut attempts: u32,
    #[cfg(any())] absent: Missing,
) -> Result<(&'a str, String), Failure> {
    #![allow(clippy::many_single_char_names)]
    attempts += 1;
    #[cfg(any())]
    drop(absent);
    calls.succeed_at(3)?;
    Ok((&text[1..], format!("{value} {N} {a} {b} {x} {renamed} {attempts}")))
}

#[tokio::test]
async fn references_generics_patterns_and_cfg() {
    let call = parameters::<_, 7>(Arc::default(), "abc", 'v', (1, [2, 0]), Point { x: 3, y: 4 }, 0);
    assert_eq!(tokio::spawn(call).await.unwrap(), Ok(("bc", "v 7 1 2 3 4 3".into())));
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
fn exits(calls: &Calls) -> anyhow::Result<u32> {
    const LAST: u32 = 4;
    match calls.next() {
        1 => anyhow::bail!("bail"),
        2 => return Err(anyhow::anyhow!("return")),
        3 => "?".parse::<u32>()?,
        _ => return Ok(LAST),
    };
    unreachable!()
}

#[test]
fn each_way_out_ends_only_the_attempt() {
    assert_eq!(exits(&Calls::default()).unwrap(), 4);
}

type Fallible<T> = Result<T, Failure>;

#[retry(policy = "immediate().max_retries(5)", rerun)]
async fn opaque(
    calls: &Calls,
) -> Fallible<(impl Iterator<Item = u32> + use<>, impl Fn(u8) -> Vec<u8> + use<>)> {
    Ok((0..calls.succeed_at(3)?, |byte| vec![byte]))
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
async fn coerced(calls: &Calls) -> io::Result<Box<dyn Display>> {
    Ok(Box::new(calls.succeed_at(3).map_err(|_| io::ErrorKind::Other)?))
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
fn coerced_blocking(calls: &Calls) -> Fallible<Box<dyn Display>> {
    Ok(Box::new(calls.succeed_at(3)?))
}

#[tokio::test]
async fn opaque_coerced_and_aliased_return_types() {
    let (numbers, wrap) = opaque(&Calls::default()).await.unwrap();
    assert_eq!((numbers.count(), wrap(1)), (3, vec![1]));
    assert_eq!(coerced(&Calls::default()).await.unwrap().to_string(), "3");
    assert_eq!(coerced_blocking(&Calls::default()).unwrap().to_string(), "3");
}

fn consume(mut order: Vec<u32>, calls: &Calls) -> Fallible<Vec<u32>> {
    order.push(calls.succeed_at(3)?);
    Ok(order)
}

#[retry(policy = "immediate().max_retries(5)", rerun, clone(order))]
async fn cloned(mut order: Vec<u32>, calls: &Calls) -> Fallible<Vec<u32>> {
    order.push(0);
    consume(order, calls)
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
fn copied_or_hidden(
    address: std::net::Ipv4Addr,
    order: Vec<u32>,
    calls: &Calls,
) -> Fallible<(Vec<u32>, u32)> {
    let order = order.iter().map(|n| n + 1).collect();
    Ok((consume(order, calls)?, u32::from(address)))
}

#[tokio::test]
async fn each_attempt_gets_the_original_of_a_cloned_argument() {
    assert_eq!(cloned(vec![9], &Calls::default()).await, Ok(vec![9, 0, 3]));
    assert_eq!(
        copied_or_hidden([0, 0, 0, 1].into(), vec![9], &Calls::default()),
        Ok((vec![10, 3], 1))
    );
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
fn returns_impl_future(
    calls: Arc<Calls>,
    name: &str,
) -> impl Future<Output = Fallible<String>> + use<> {
    let name = name.to_uppercase();
    async move { Ok(format!("{name}{}", calls.succeed_at(3)?)) }
}

#[retry(policy = "immediate().max_retries(5)", rerun)]
fn returns_boxed_future(calls: &Calls) -> Pin<Box<dyn Future<Output = Fallible<u32>> + Send + '_>> {
    Box::pin(async move { calls.succeed_at(3) })
}

type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

#[retry(policy = "immediate().max_retries(5)", rerun)]
fn returns_alias(calls: Arc<Calls>) -> BoxFuture<'static, Fallible<u32>> {
    async move { calls.succeed_at(3) }.boxed()
}

#[tokio::test]
async fn returned_futures() {
    assert_eq!(returns_impl_future(Arc::default(), "a").await, Ok("A3".into()));
    assert_eq!(returns_boxed_future(&Calls::default()).await, Ok(3));
    assert_eq!(returns_alias(Arc::default()).await, Ok(3));
}

#[retry(policy = "immediate().max_retries(2)", rerun)]
fn classified<E: Classify + Clone>(calls: &Calls, error: &E) -> Result<(), E> {
    calls.fail(error.clone())
}

#[retry(policy = "immediate().max_retries(2)", rerun)]
fn unclassified<'a>(
    calls: &Calls,
    error: &'a Rc<u8>,
) -> Result<(), std::sync::PoisonError<&'a Rc<u8>>> {
    calls.fail(std::sync::PoisonError::new(error))
}

#[retry(policy = "immediate().max_retries(2)", rerun)]
fn with_a_source(calls: &Calls) -> Result<(), Wrapper> {
    calls.fail(Wrapper(Permanent::new("no")))
}

#[retry(policy = "immediate().only_when(transient).max_retries(2)", rerun, any_error)]
fn report(calls: &Calls) -> anyhow::Result<()> {
    calls.fail(anyhow::Error::from(Permanent::new("no")).context("loading"))
}

#[derive(Debug)]
struct Wrapper(Permanent);

impl Display for Wrapper {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("wrapper")
    }
}

impl std::error::Error for Wrapper {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

#[test]
fn an_error_is_classified_as_well_as_its_type_allows() {
    let calls = Calls::default();
    let attempts = |failed: bool| (failed, calls.take());
    assert_eq!(attempts(classified(&calls, &Failure::Flaky).is_err()), (true, 3));
    assert_eq!(attempts(classified(&calls, &Failure::Fatal).is_err()), (true, 1));
    assert_eq!(attempts(unclassified(&calls, &Rc::new(0)).is_err()), (true, 3));
    assert_eq!(attempts(with_a_source(&calls).is_err()), (true, 1));
    assert_eq!(attempts(report(&calls).is_err()), (true, 1));
}

//! An override covers the lazy values that its function returns.

use crate::failures::Failure;
use async_trait::async_trait;
use futures_core::{Stream, TryFuture, TryStream, future::BoxFuture, stream::BoxStream};
use futures_lite::{FutureExt, StreamExt, stream};
use semantic_retry::{Policy, by_name, retry};
use std::{future, iter, ops::Range, panic::UnwindSafe, pin::Pin};
use tokio::{sync::oneshot, task::JoinHandle};

fn in_scope() -> bool {
    by_name("scope").is_some()
}

async fn call() -> bool {
    tokio::task::yield_now().await;
    in_scope()
}

fn calls() -> impl Stream<Item = bool> + Send {
    stream::iter(0..2).then(|_| call())
}

async fn all(stream: impl Stream<Item = bool>) -> Vec<bool> {
    // The consumer runs between the polls, and so outside the override.
    stream.inspect(|_| assert!(!in_scope())).collect().await
}

type Pending<T = bool> = Pin<Box<dyn Future<Output = T> + Send>>;
type Fallible<T> = Result<T, Failure>;

trait Service {
    type Future: Future<Output = bool>;
    fn call(&self) -> Self::Future;
}

impl Service for () {
    type Future = Pin<Box<dyn Future<Output = bool>>>;

    #[retry(policy = "never()", name = "scope")]
    fn call(&self) -> Self::Future {
        Box::pin(call())
    }
}

#[tokio::test]
async fn a_boxed_future_under_any_alias() {
    #[retry(policy = "never()", name = "scope")]
    fn pinned() -> Pending {
        Box::pin(call())
    }
    #[retry(policy = "never()", name = "scope")]
    fn boxed() -> Pending {
        call().boxed()
    }
    #[retry(policy = "never()", name = "scope")]
    fn two_ways_out(early: bool) -> Pending {
        if early {
            return Box::pin(call());
        }
        Box::pin(async { call().await })
    }
    assert!(pinned().await && boxed().await && ().call().await);
    assert!(two_ways_out(true).await && two_ways_out(false).await);
}

#[tokio::test]
async fn opaque_futures() {
    fn opaque() -> impl TryFuture<Ok = bool, Error = Failure> {
        async { Ok(call().await) }
    }
    #[retry(policy = "never()", name = "scope")]
    fn fallible() -> impl TryFuture<Ok = bool, Error = Failure> {
        opaque()
    }
    #[retry(policy = "never()", name = "scope")]
    fn awaitable() -> impl IntoFuture<Output = bool> {
        call()
    }
    #[retry(policy = "never()", name = "scope")]
    fn inferred(_: &str) -> impl Future<Output = Fallible<Option<bool>>> + Send + use<> {
        async { Ok(call().await.into()) }
    }
    #[retry(policy = "never()", name = "scope")]
    fn pinned() -> Pin<Box<impl Future<Output = bool>>> {
        Box::pin(call())
    }
    let mut fallible = std::pin::pin!(fallible());
    assert_eq!(future::poll_fn(|cx| fallible.as_mut().try_poll(cx)).await, Ok(true));
    assert!(awaitable().await && pinned().await);
    assert_eq!(tokio::spawn(inferred("")).await.unwrap(), Ok(Some(true)));
}

#[tokio::test]
async fn streams() {
    #[retry(policy = "never()", name = "scope")]
    fn opaque() -> impl Stream<Item = bool> + Send {
        calls()
    }
    #[retry(policy = "never()", name = "scope")]
    fn boxed(_: &str) -> BoxStream<'_, bool> {
        calls().boxed()
    }
    #[retry(policy = "never()", name = "scope")]
    fn fallible() -> impl TryStream<Ok = bool, Error = Failure> {
        calls().map(Ok)
    }
    assert_eq!([all(opaque()).await, all(boxed("")).await], [[true; 2]; 2]);
    let mut fallible = std::pin::pin!(fallible());
    assert_eq!(future::poll_fn(|cx| fallible.as_mut().try_poll_next(cx)).await, Some(Ok(true)));
}

#[tokio::test]
async fn iterators_and_their_items() {
    #[retry(policy = "never()", name = "scope")]
    fn opaque() -> impl DoubleEndedIterator<Item = bool> + ExactSizeIterator + Clone {
        (0..2).map(|_| in_scope())
    }
    #[retry(policy = "never()", name = "scope")]
    fn boxed() -> Box<dyn Iterator<Item = bool>> {
        Box::new(iter::once_with(in_scope))
    }
    #[retry(policy = "never()", name = "scope")]
    fn futures() -> impl IntoIterator<Item = impl Future<Output = bool>> {
        [call()]
    }
    let both_ends = (opaque().len(), opaque().clone().next(), opaque().next_back());
    assert_eq!(both_ends, (2, Some(true), Some(true)));
    assert_eq!(boxed().next(), Some(true));
    assert!(futures().into_iter().next().unwrap().await);
}

#[async_trait]
trait Feed {
    #[retry(policy = "never()", name = "scope")]
    async fn subscribe(&self) -> Fallible<BoxStream<'static, bool>> {
        Ok(calls().boxed())
    }
}

impl Feed for () {}

#[tokio::test]
async fn inside_results_options_vectors_tuples_and_futures() {
    #[retry(policy = "never()", name = "scope")]
    fn result() -> Result<impl Stream<Item = bool>, Failure> {
        Ok(calls())
    }
    #[retry(policy = "never()", name = "scope")]
    async fn connect() -> Fallible<(u8, impl Stream<Item = bool>, Pending)> {
        Ok((1, calls(), call().boxed()))
    }
    #[retry(policy = "never()", name = "scope")]
    fn nested() -> Fallible<Option<Vec<Pending>>> {
        Ok(Some(vec![call().boxed()]))
    }
    #[retry(policy = "never()", name = "scope")]
    fn later() -> Pending<Fallible<BoxStream<'static, bool>>> {
        future::ready(Ok(calls().boxed())).boxed()
    }
    #[retry(policy = "never()", name = "scope")]
    fn in_a_block<'a>() -> BoxFuture<'a, Fallible<BoxStream<'a, bool>>> {
        Box::pin(async { Ok(calls().boxed()) })
    }
    assert_eq!(all(result().unwrap()).await, [true; 2]);
    let (_, stream, future) = tokio::spawn(connect()).await.unwrap().unwrap();
    assert_eq!((all(stream).await, future.await), (vec![true; 2], true));
    assert!(nested().unwrap().unwrap().remove(0).await);
    for stream in [later().await, in_a_block().await, ().subscribe().await] {
        assert_eq!(all(stream.unwrap()).await, [true; 2]);
    }
}

#[tokio::test]
async fn a_value_that_only_hands_over_a_result_is_returned_as_it_is() {
    #[retry(policy = "never()", name = "scope")]
    fn start() -> Option<(JoinHandle<bool>, oneshot::Receiver<bool>, Range<u8>)> {
        let (sender, receiver) = oneshot::channel();
        sender.send(in_scope()).ok()?;
        Some((tokio::spawn(semantic_retry::Scope::current().attach(call())), receiver, 0..2))
    }
    #[retry(policy = "never()", name = "scope")]
    fn ready() -> future::Ready<bool> {
        future::ready(in_scope())
    }
    let (task, receiver, range) = start().unwrap();
    assert!(task.await.unwrap() && receiver.await.unwrap() && ready().await);
    assert_eq!(range, 0..2);
}

#[tokio::test]
async fn allow_uncovered_exempts_only_what_cannot_be_covered() {
    type Named = iter::OnceWith<fn() -> bool>;
    #[retry(policy = "never()", name = "scope", allow_uncovered)]
    fn mixed() -> (Named, impl Fn() -> bool, Pending) {
        (iter::once_with(in_scope), in_scope, call().boxed())
    }
    let (mut named, closure, future) = mixed();
    assert_eq!((named.next(), closure(), future.await), (Some(false), false, true));
}

#[test]
fn covering_allocates_only_to_replace_a_box_that_was_made_elsewhere() {
    #[retry(policy = "never()")]
    fn opaque() -> Fallible<impl Stream<Item = u8>> {
        Ok(stream::once("1".parse().map_err(|_| Failure::Fatal)?))
    }
    #[retry(policy = "never()")]
    fn own_block() -> Pending {
        Box::pin(async { true })
    }
    #[retry(policy = "never()")]
    fn passed_on() -> Pending {
        Box::pin(future::ready(true))
    }
    let allocations = |code: fn()| allocation_counter::measure(code).count_total;
    assert_eq!(allocations(|| assert!(opaque().is_ok())), 0);
    assert_eq!((allocations(|| drop(own_block())), allocations(|| drop(passed_on()))), (1, 2));
}

#[tokio::test]
async fn a_computed_policy_covers_the_same_values_and_outlives_its_source() {
    #[retry(policy = policy, name = "scope")]
    fn own_block(policy: &Policy) -> Pending {
        assert!(in_scope());
        Box::pin(async { call().await })
    }
    #[retry(policy = policy, name = "scope")]
    fn only_a_block(policy: &Policy) -> Pending {
        Box::pin(async { call().await })
    }
    #[retry(policy = policy, name = "scope")]
    fn iterator(policy: &Policy) -> impl Iterator<Item = bool> + Clone + UnwindSafe + use<> {
        iter::once_with(in_scope)
    }
    #[retry(policy = policy, name = "scope")]
    fn futures(policy: Policy) -> impl IntoIterator<Item = impl Future<Output = bool>> {
        [call()]
    }
    #[retry(policy = policy, name = "scope")]
    async fn connect(policy: Policy) -> Fallible<(impl Stream<Item = bool>, Vec<Pending>)> {
        Ok((calls(), vec![call().boxed()]))
    }
    #[retry(policy = policy, name = "scope")]
    #[track_caller]
    fn later(policy: Policy) -> Pending<Fallible<BoxStream<'static, bool>>> {
        future::ready(Ok(calls().boxed())).boxed()
    }
    let policy = Policy::never();
    let (first, second, items) = (own_block(&policy), only_a_block(&policy), iterator(&policy));
    let (stream, mut pending) = tokio::spawn(connect(policy)).await.unwrap().unwrap();
    assert!(first.await && second.await && pending.remove(0).await);
    assert!(items.clone().chain(items).eq([true; 2]));
    assert!(futures(Policy::never()).into_iter().next().unwrap().await);
    assert_eq!(all(stream).await, [true; 2]);
    assert_eq!(all(later(Policy::never()).await.unwrap()).await, [true; 2]);
}

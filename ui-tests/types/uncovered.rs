use semantic_retry::retry;
use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

struct Request;

impl Future for Request {
    type Output = ();

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }
}

struct Pages;

impl Iterator for Pages {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        None
    }
}

#[retry(policy = "never()")]
fn named_future() -> Request {
    Request
}

#[retry(policy = "never()")]
async fn named_iterator() -> std::io::Result<Pages> {
    Ok(Pages)
}

type Callback = Arc<dyn Fn(&str) -> usize>;

#[retry(policy = "never()")]
fn aliased_closure() -> Callback {
    Arc::new(str::len)
}

type Parts = (u8, u8, Request);

#[retry(policy = "never()")]
fn aliased_tuple() -> Parts {
    (1, 2, Request)
}

struct Response<T>(T);

#[retry(policy = "never()")]
fn in_a_struct() -> Response<impl Iterator<Item = u8>> {
    Response(Pages)
}

#[retry(policy = "never()")]
fn generic<F: Future + Iterator>(both: F) -> F {
    both
}

fn main() {}

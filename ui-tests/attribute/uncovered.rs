use semantic_retry::retry;
use std::{future::ready, iter};

#[retry(policy = "never()")]
fn closure() -> impl Fn() -> u8 {
    || 1
}

trait Paged {}
impl<T> Paged for iter::Empty<T> {}

#[retry(policy = "never()")]
fn other_bound() -> impl Iterator<Item = u8> + Paged {
    iter::empty()
}

#[retry(policy = "never()")]
fn as_the_error() -> Result<(), impl Future<Output = ()>> {
    Err(ready(()))
}

fn main() {}

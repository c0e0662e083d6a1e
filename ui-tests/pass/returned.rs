//! Return types that an override has nothing to do to, or must not trip over.
#![deny(warnings)]
#![allow(dead_code)]

use semantic_retry::retry;
use std::{collections::HashMap, fmt::Display, io, pin::Pin};

struct Client(Vec<u8>);

impl Client {
    #[retry(policy = "never()")]
    fn new() -> io::Result<Self> {
        Ok(Self(Vec::new()))
    }

    #[retry(policy = "never()")]
    async fn borrowed(&mut self) -> Result<(&mut [u8], Option<&'static str>), Box<dyn Display>> {
        Ok((&mut self.0, None))
    }

    #[retry(policy = "never()")]
    fn items(&self) -> impl Iterator<Item = (usize, Option<&u8>)> + '_ {
        self.0.iter().map(Some).enumerate()
    }

    #[retry(policy = "never()")]
    fn unsaid(&self) -> impl Future {
        async {}
    }

    #[retry(policy = "never()")]
    fn boxed(&self, key: &str) -> Pin<Box<dyn Future<Output = io::Result<&[u8]>> + Send + '_>> {
        let length = key.len();
        Box::pin(async move { Ok(self.0.get(..length).ok_or(io::ErrorKind::Other)?) })
    }

    #[retry(policy = "never()")]
    #[track_caller]
    fn tracked(&self, key: &str) -> io::Result<impl Iterator<Item = &u8> + use<'_>> {
        let length = key.parse().map_err(io::Error::other)?;
        Ok(self.0.iter().take(length))
    }
}

#[retry(policy = "never()")]
fn generic<T, E>(make: impl FnOnce() -> Result<T, E>) -> Result<Vec<T>, E> {
    Ok(vec![make()?])
}

#[retry(policy = "never()")]
fn opaque() -> (impl Display, HashMap<u8, String>) {
    (1, HashMap::new())
}

#[retry(policy = "never()")]
fn unfinished() -> io::Result<String> {
    todo!()
}

#[retry(policy = "never()")]
#[track_caller]
fn nothing(early: bool) {
    if early {
        return;
    }
    panic!("late")
}

#[retry(policy = "never()")]
#[track_caller]
fn diverges() -> ! {
    panic!("as declared")
}

#[retry(policy = "never()")]
#[track_caller]
fn coerced() -> Box<dyn Display> {
    return Box::new(1);
}

type BoxFuture<T, E> = Pin<Box<dyn Future<Output = Result<T, E>>>>;

#[retry(policy = "never()")]
fn two_parameters() -> BoxFuture<u8, io::Error> {
    Box::pin(async { "1".parse().map_err(io::Error::other) })
}

#[retry(policy = "never()")]
fn leaves_out_a_lifetime<'a: 'a>(text: &'a str) -> impl Future<Output = io::Result<usize>> + use<> {
    std::future::ready(Ok(text.len()))
}

#[retry(policy = "never()")]
#[tracing::instrument]
fn traced() -> Pin<Box<dyn Future<Output = io::Result<u8>> + Send>> {
    Box::pin(async move { Ok(1) })
}

fn is_send(_: impl Send) {}

fn main() {
    nothing(true);
    is_send(async { Client(Vec::new()).boxed("").await.is_ok() });
}

//! Transports that send nothing, and the peers.

use futures_util::FutureExt;
use http::Extensions;
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Middleware, Next};
use reqwest_retry::{RetryTransientMiddleware, policies::ExponentialBackoff};
use std::{future::Ready, sync::LazyLock};

/// Answers each request with the status that a closure gives, in place of the network.
struct Stub<F>(F);

#[async_trait::async_trait]
impl<F: Fn(&reqwest::Request) -> u16 + Send + Sync + 'static> Middleware for Stub<F> {
    async fn handle(
        &self,
        request: reqwest::Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        Ok(http::Response::builder().status(self.0(&request)).body("").unwrap().into())
    }
}

/// The least that a middleware with time limits can do: read the clock, and pass the request on.
pub struct Floor;

#[async_trait::async_trait]
impl Middleware for Floor {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        std::hint::black_box(std::time::Instant::now());
        next.run(request, extensions).await
    }
}

pub fn builder() -> ClientBuilder {
    static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(reqwest::Client::new);
    ClientBuilder::new(CLIENT.clone())
}

pub fn answering(
    builder: ClientBuilder,
    status: impl Fn(&reqwest::Request) -> u16 + Send + Sync + 'static,
) -> ClientWithMiddleware {
    builder.with(Stub(status)).build()
}

pub fn reqwest_retry() -> impl Middleware {
    RetryTransientMiddleware::new_with_policy(
        ExponentialBackoff::builder().build_with_max_retries(3),
    )
}

/// The least that a policy for tower's retry can do: clone the request, and repeat a 503 at once.
#[derive(Clone)]
pub struct ThreeRetries(pub u32);

impl<B: Clone, E> tower::retry::Policy<http::Request<B>, http::Response<()>, E> for ThreeRetries {
    type Future = Ready<()>;

    fn retry(
        &mut self,
        _: &mut http::Request<B>,
        outcome: &mut Result<http::Response<()>, E>,
    ) -> Option<Ready<()>> {
        self.0 += 1;
        let has_failed = outcome.as_ref().map_or(true, |response| response.status() == 503);
        (has_failed && self.0 <= 3).then(|| std::future::ready(()))
    }

    fn clone_request(&mut self, request: &http::Request<B>) -> Option<http::Request<B>> {
        Some(request.clone())
    }
}

/// The output of a future that never waits.
pub fn now<F: Future>(future: F) -> F::Output {
    future.now_or_never().expect("a stub answers at once")
}

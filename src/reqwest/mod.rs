//! Retries for [reqwest], as a [reqwest-middleware](reqwest_middleware) middleware.
//!
//! ```
//! use semantic_retry::reqwest::RetryMiddleware;
//!
//! // reqwest's own retries can run a POST twice when an HTTP/2 server shuts down.
//! let client = reqwest::Client::builder().retry(reqwest::retry::never()).build()?;
//! let client = reqwest_middleware::ClientBuilder::new(client).with(RetryMiddleware::new()).build();
//! # Ok::<(), reqwest::Error>(())
//! ```
//!
//! This is for reqwest 0.13 and reqwest-middleware 0.5. It turns on no TLS backend: your own
//! dependency on reqwest does. Left on, reqwest's own retries send any request up to twice more
//! after a `GOAWAY`, inside the client, where a middleware cannot see them.
//!
//! The errors of both crates implement [`Classify`](crate::Classify), and are found inside
//! `anyhow::Error` and `Box<dyn Error>`. [`Attempts`](crate::Attempts) tells how many attempts it
//! took to get a response's head.
//!
//! # An API's own errors
//!
//! [`classify`](RetryMiddleware::classify) reads a response, and
//! [`before_retry`](RetryMiddleware::before_retry) can change the request.
//!
//! ```
//! use semantic_retry::{Classify, reqwest::RetryMiddleware, retry_policy};
//!
//! #[derive(Classify)]
//! enum Refusal {
//!     #[classify(permanent)]
//!     NoQuota,
//!     #[classify(transient, no_effect)] // so even a POST goes again
//!     StaleToken,
//! }
//!
//! let retries = RetryMiddleware::new()
//!     .with_policy(retry_policy!(exponential(200ms).with_full_jitter().max_retries(5)))
//!     .read_error_bodies(4096)
//!     .classify(|response| match response.status.as_u16() {
//!         401 => Some(Refusal::StaleToken),
//!         429 if response.body.starts_with(b"no quota") => Some(Refusal::NoQuota),
//!         _ => None,
//!     })
//!     .before_retry(|mut next| async {
//!         if next.last_status == Some(reqwest::StatusCode::UNAUTHORIZED) {
//!             next.headers.insert("authorization", new_token().await?.parse()?);
//!         }
//!         Ok(next)
//!     });
//! # async fn new_token() -> std::io::Result<String> { Ok("Bearer 1".into()) }
//! ```
//!
//! A policy's filter still applies, so it must let `transient` pass for the 401 to be retried. In
//! the repository, `examples/adapters/llm.rs` is a whole client with both hooks, and `cargo run -p
//! semantic-retry-examples --example http` runs a client whose `POST`s are rate limited, against a
//! server on loopback.
//!
//! # In a browser
//!
//! On `wasm32-unknown-unknown` the middleware needs no other feature, and waits with `setTimeout`.
//! Leave out `.retry(reqwest::retry::never())`, which reqwest does not have there.
//!
//! `fetch` follows redirects unseen, and gives one error for a refused connection, a reset and a
//! response that CORS withholds. That error and a timeout are `transient`, but no failure proves
//! that a request had no effect.
//!
//! - To have a `POST` retried, give it an `Idempotency-Key` that the server honours, or the
//!   [`Idempotent`](crate::Idempotent) extension.
//! - A multipart form is sent once, since reqwest cannot copy one there. Build it inside a `rerun`
//!   function to retry it.
//! - reqwest cannot rebuild a response there, so there is no `read_error_bodies`, `send_resumable`
//!   or `Attempts`.
//! - A page has no files, so it sets its rules with `set`, and has no store and no halts.
//!
//! `tests/browser/run` in the repository tests this in headless Chromium.

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod browser;
mod call;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod download;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod native;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
use browser as platform;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
use native as platform;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use download::SendResumable;

use crate::{
    StatusError,
    adapter::Retrier,
    shared::{
        common_options,
        http::{DEFAULT_MAX_REPLAY, UserHooks},
        http_options, lock,
    },
};
use call::ReqwestCall;
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use std::{
    mem,
    sync::{Arc, Mutex},
};

/// Makes each request a [managed operation](crate::Operation), retried by whichever rule applies.
///
/// A request whose method is not idempotent is retried only if it has an `Idempotency-Key` header or
/// the [`Idempotent`](crate::Idempotent) extension, or if the failure shows that it had no effect.
/// `Retry-After` is honoured. On giving up, the caller gets the last response or error unchanged.
///
/// Middleware that is added after this one runs once for each attempt. Clones share their budgets.
///
/// While a call waits for a retry that its budget may skip, it keeps its last response. Up to 64
/// KiB of that body is read meanwhile, which frees the connection, and the caller still gets the
/// body whole.
#[derive(Clone, Debug)]
#[must_use]
pub struct RetryMiddleware {
    retrier: Arc<Retrier>,
    hooks: UserHooks,
    max_replay_bytes: usize,
    max_error_body: usize,
}

impl RetryMiddleware {
    /// A middleware with a budget for each destination.
    pub fn new() -> Self {
        Self {
            retrier: Arc::default(),
            hooks: UserHooks::default(),
            max_replay_bytes: DEFAULT_MAX_REPLAY,
            max_error_body: 0,
        }
    }

    /// Keeps a streaming body for sending again, up to the chunk that passes this size. A longer
    /// stream is sent once.
    ///
    /// The default is 1 MiB. A body or a form's part that is in memory is shared and not copied,
    /// whatever its size. Past the limit, the caller gets the attempt's response, and the event's
    /// reason is `BodyNotReplayable`.
    pub fn max_replay_bytes(mut self, most: usize) -> Self {
        self.max_replay_bytes = most;
        self
    }

    /// Shows the [`classify`](Self::classify) hook up to `most` bytes of the body where the status
    /// is 400 or more, and waits up to 2 s for them. The caller still gets the whole body.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    pub fn read_error_bodies(mut self, most: usize) -> Self {
        self.max_error_body = most;
        self
    }

    common_options!();
    http_options!();
}

impl Default for RetryMiddleware {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg_attr(target_arch = "wasm32", async_trait::async_trait(?Send))]
#[cfg_attr(not(target_arch = "wasm32"), async_trait::async_trait)]
impl Middleware for RetryMiddleware {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let call = &ReqwestCall::new(request, extensions, self);
        let is_hedged = self.retrier.may_hedge(call);
        let (extensions, next) = (&Mutex::new(extensions), &next);
        let send = |attempt| async move {
            // Attempts that run side by side cannot share the extensions. Each has a copy, and the
            // caller gets the copy of the attempt that wins.
            if is_hedged {
                let mut copy = lock(extensions).clone();
                return (call.attempt(attempt, next.clone(), &mut copy).await, Some(copy));
            }
            let mut lent =
                LentExtensions { extensions: mem::take(*lock(extensions)), owner: extensions };
            (call.attempt(attempt, next.clone(), &mut lent.extensions).await, None)
        };
        let (answer, copy) = self.retrier.run_async(call, send).await;
        if let Some(copy) = copy {
            **lock(extensions) = copy;
        }
        answer.into_result(&call.exchange)
    }
}

/// The caller's extensions, moved into one attempt. They go back when it ends or is cancelled.
struct LentExtensions<'a, 'e> {
    extensions: Extensions,
    owner: &'a Mutex<&'e mut Extensions>,
}

impl Drop for LentExtensions<'_, '_> {
    fn drop(&mut self) {
        **lock(self.owner) = mem::take(&mut self.extensions);
    }
}

/// `error_for_status` that keeps `Retry-After`, for schedules and `rerun` functions.
///
/// ```
/// use semantic_retry::{reqwest::CheckStatus, retry};
/// use std::error::Error;
///
/// #[retry(policy = "exponential(200ms).only_when(transient).max_retries(4)", rerun)]
/// async fn download(client: &reqwest::Client, url: &str) -> Result<String, Box<dyn Error + Send + Sync>> {
///     Ok(client.get(url).send().await?.check_status()?.text().await?)
/// }
/// ```
pub trait CheckStatus: Sized {
    /// The response, if its status is below 400.
    ///
    /// # Errors
    ///
    /// The status and its hint. It is permanent if the middleware's `classify` hook said so. To
    /// read the body of such a response, use [`StatusError::of`].
    fn check_status(self) -> Result<Self, StatusError>;
}

impl CheckStatus for Response {
    fn check_status(self) -> Result<Self, StatusError> {
        match StatusError::of(self.status(), self.headers()) {
            Some(error) if platform::is_marked_permanent(&self) => Err(error.permanent()),
            Some(error) => Err(error),
            None => Ok(self),
        }
    }
}

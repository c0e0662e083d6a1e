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

mod answer;

use crate::{
    Classify, Operation, StatusError,
    adapter::{
        self, BoxFuture, Retrier, common_options, hedging_options,
        http::{
            DEFAULT_MAX_REPLAY, Failure, Packed, Recording, Redirects, host_and_port,
            is_idempotent, is_read, operation,
        },
    },
};
use answer::Answer;
use bytes::Bytes;
use http::{Extensions, Method, Version};
use http_body::Body as _;
use reqwest::{Body, Request, Response};
use reqwest_middleware::{Middleware, Next};
use semantic_retry_core::runtime::lock;
use std::{
    mem,
    ops::Range,
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
    time::Duration,
};

type Outcome = reqwest_middleware::Result<Response>;

/// Copying a body this short costs less than sharing it.
const SHORT_BODY: usize = 128;

/// Makes each request a [managed operation](Operation), retried by whichever rule applies.
///
/// A request whose method is not idempotent is retried only if it has an `Idempotency-Key` header or
/// the [`Idempotent`](crate::Idempotent) extension, or if the failure shows that it had no effect.
/// `Retry-After` is honoured. On giving up, the caller gets the last response or error unchanged.
///
/// Middleware that is added after this one runs once for each attempt. Clones share their budgets.
#[derive(Clone, Debug)]
#[must_use]
pub struct RetryMiddleware {
    retrier: Arc<Retrier>,
    max_replay_bytes: usize,
}

impl RetryMiddleware {
    /// A middleware with a budget for each destination.
    pub fn new() -> Self {
        Self { retrier: Arc::default(), max_replay_bytes: DEFAULT_MAX_REPLAY }
    }

    /// Keeps at most this much of a streaming body for sending again; a longer stream is sent once.
    /// The default is 1 MiB. A body that is in memory is shared and not copied, whatever its size.
    pub fn max_replay_bytes(mut self, most: usize) -> Self {
        self.max_replay_bytes = most;
        self
    }

    common_options!();
    hedging_options!();
}

impl Default for RetryMiddleware {
    fn default() -> Self {
        Self::new()
    }
}

// What `#[async_trait]` would write.
impl Middleware for RetryMiddleware {
    fn handle<'this, 'extensions, 'next, 'future>(
        &'this self,
        request: Request,
        extensions: &'extensions mut Extensions,
        next: Next<'next>,
    ) -> BoxFuture<'future, Outcome>
    where
        'this: 'future,
        'extensions: 'future,
        'next: 'future,
    {
        let mut original = Some(request);
        Box::pin(async move {
            let request = original.as_mut().expect("no attempt has taken it yet");
            let copy = RequestCopy::of(request, extensions, self.max_replay_bytes);
            let is_hedged = self.retrier.may_hedge(&copy);
            let callers = Mutex::new(extensions);
            let (copy, callers) = (&copy, &callers);
            let send = |_| {
                let request = original.take().unwrap_or_else(|| copy.request());
                let next = next.clone();
                copy.redirects.watch(async move {
                    // Attempts that run side by side cannot share the extensions. Each has a copy,
                    // and the caller gets that of the one whose outcome it gets.
                    if is_hedged {
                        let mut own = lock(callers).clone();
                        return Answer::new(next.run(request, &mut own).await, Some(own));
                    }
                    let mut lent = Lent { extensions: mem::take(*lock(callers)), owner: callers };
                    Answer::new(next.run(request, &mut lent.extensions).await, None)
                })
            };
            let mut answer = self.retrier.run_async(copy, send).await;
            if let Some(winners) = answer.extensions.take() {
                **lock(callers) = winners;
            }
            answer.into_result()
        })
    }
}

/// The caller's extensions, which go back when the attempt ends or is cancelled.
struct Lent<'a, 'e> {
    extensions: Extensions,
    owner: &'a Mutex<&'e mut Extensions>,
}

impl Drop for Lent<'_, '_> {
    fn drop(&mut self) {
        **lock(self.owner) = mem::take(&mut self.extensions);
    }
}

/// What it takes to make a request again. It is cheaper than `Request::try_clone`, and takes streams.
struct RequestCopy {
    method: Method,
    version: Version,
    timeout: Option<Duration>,
    packed: Packed,
    /// Its place in the URL.
    authority: Range<usize>,
    body: BodyCopy,
    is_idempotent: bool,
    is_read: bool,
    redirects: Redirects,
}

enum BodyCopy {
    None,
    Packed,
    Shared(Bytes),
    Stream(Recording),
}

impl BodyCopy {
    #[inline]
    fn of(slot: &mut Option<Body>, max_replay_bytes: usize) -> Self {
        let Some(body) = slot else { return Self::None };
        match body.as_bytes().map(<[u8]>::len) {
            Some(..=SHORT_BODY) => Self::Packed,
            Some(_) => Self::Shared(share(body)),
            None => {
                let recording = Recording::new(mem::take(body), max_replay_bytes);
                *body = Body::wrap(recording.play());
                Self::Stream(recording)
            }
        }
    }
}

/// The buffer of a body that is in memory. Polling is the one way to get it without a copy.
fn share(body: &mut Body) -> Bytes {
    let bytes = match Pin::new(&mut *body).poll_frame(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Some(Ok(frame))) => frame.into_data().unwrap_or_default(),
        _ => Bytes::new(),
    };
    *body = bytes.clone().into();
    bytes
}

impl RequestCopy {
    #[inline(always)]
    fn of(request: &mut Request, extensions: &Extensions, max_replay_bytes: usize) -> Self {
        let body = BodyCopy::of(request.body_mut(), max_replay_bytes);
        let short_body = request.body().filter(|_| matches!(body, BodyCopy::Packed));
        let short_body = short_body.and_then(Body::as_bytes).unwrap_or_default();
        let is_idempotent = is_idempotent(request.method(), request.headers(), extensions);
        let start = request.url().scheme().len() + "://".len();
        Self {
            method: request.method().clone(),
            version: request.version(),
            timeout: request.timeout().copied(),
            packed: Packed::new(request.url().as_str(), short_body, request.headers()),
            authority: start..start + request.url().authority().len(),
            body,
            is_idempotent,
            is_read: is_read(request.method(), request.headers()),
            redirects: Redirects::new(is_idempotent),
        }
    }

    #[cold]
    fn request(&self) -> Request {
        let url = self.packed.url().parse().expect("a `Url` parses its own text");
        let mut request = Request::new(self.method.clone(), url);
        *request.version_mut() = self.version;
        *request.timeout_mut() = self.timeout;
        *request.headers_mut() = self.packed.headers();
        *request.body_mut() = match &self.body {
            BodyCopy::None => None,
            BodyCopy::Packed => Some(self.packed.body().to_vec().into()),
            BodyCopy::Shared(bytes) => Some(bytes.clone().into()),
            BodyCopy::Stream(recording) => Some(Body::wrap(recording.play())),
        };
        request
    }
}

impl adapter::Request for RequestCopy {
    type Outcome = Answer;

    #[inline]
    fn destination(&self) -> &str {
        host_and_port(self.packed.url().get(self.authority.clone()).unwrap_or_default())
    }

    #[inline]
    fn failure(&self, answer: &Answer) -> Option<impl Classify> {
        let failure = match &answer.result {
            Ok(response) => {
                Failure::Status(StatusError::of(response.status(), response.headers())?)
            }
            Err(error) => Failure::Error(error),
        };
        Some(failure.witnessed(self.redirects.are_ruled_out()))
    }

    fn operation(&self) -> Operation<'_> {
        let stream = if let BodyCopy::Stream(stream) = &self.body { Some(stream) } else { None };
        operation(self.method.as_str(), self.packed.url(), self.is_idempotent, stream)
    }

    fn is_read(&self) -> bool {
        self.is_read && !matches!(self.body, BodyCopy::Stream(_))
    }

    fn poll_release(&self, answer: &mut Answer, cx: &mut Context<'_>) {
        answer.read_ahead(cx);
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
    /// The status and its hint. To read the body of such a response, use [`StatusError::of`].
    fn check_status(self) -> Result<Self, StatusError>;
}

impl CheckStatus for Response {
    fn check_status(self) -> Result<Self, StatusError> {
        StatusError::of(self.status(), self.headers()).map_or(Ok(self), Err)
    }
}

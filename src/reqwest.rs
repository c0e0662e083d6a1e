//! Retries for [reqwest](::reqwest), as a [reqwest-middleware](reqwest_middleware) middleware.
//!
//! ```
//! use semantic_retry::reqwest::RetryMiddleware;
//!
//! let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
//!     .with(RetryMiddleware::new())
//!     .build();
//! ```

use crate::{
    Classify, Operation, StatusError,
    adapter::{
        BoxFuture, Sender, Settings, Target, common_options, hedging_options,
        http::{
            DEFAULT_MAX_REPLAY, Failure, PackedHeaders, Recording, Redirects, host_and_port,
            is_idempotent, is_read, operation,
        },
    },
};
use bytes::Bytes;
use http::{Extensions, Method, Version};
use http_body::Body as _;
use reqwest::{Body, Request, Response, Url};
use reqwest_middleware::{Middleware, Next};
use semantic_retry_core::runtime::time::Moment;
use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

type Outcome = reqwest_middleware::Result<Response>;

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
    settings: Settings,
    max_replay_bytes: usize,
}

impl RetryMiddleware {
    /// A middleware with a budget for each destination.
    pub fn new() -> Self {
        Self { settings: Settings::new(), max_replay_bytes: DEFAULT_MAX_REPLAY }
    }

    /// Keeps at most this much of a streaming body for sending again; a longer stream is sent once.
    /// The default is 1 MiB. A body that is in memory is shared and not copied, whatever its size.
    pub fn max_replay_bytes(mut self, most: usize) -> Self {
        self.max_replay_bytes = most;
        self
    }

    common_options!();
    hedging_options!();

    fn settings(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Attempts that run side by side cannot share the extensions. Each has a copy, and the caller
    /// gets that of the one whose outcome it gets.
    async fn hedge(
        &self,
        copy: RequestCopy,
        original: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Outcome {
        let mut original = Some(original);
        let attempt = |_| {
            let request = original.take().unwrap_or_else(|| copy.request());
            let (next, mut extensions) = (next.clone(), extensions.clone());
            async move { (next.run(request, &mut extensions).await, extensions) }
        };
        let outcome;
        (outcome, *extensions) = self.settings.run_hedged(&copy, attempt, |both| &both.0).await;
        outcome
    }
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
        mut request: Request,
        extensions: &'extensions mut Extensions,
        next: Next<'next>,
    ) -> BoxFuture<'future, Outcome>
    where
        'this: 'future,
        'extensions: 'future,
        'next: 'future,
    {
        let copy = RequestCopy::of(&mut request, extensions, self.max_replay_bytes);
        if self.settings.is_hedging() && is_read(request.method(), request.headers(), copy.stream())
        {
            return Box::pin(self.hedge(copy, request, extensions, next));
        }
        let mut original = Some(request);
        Box::pin(async move {
            let mut sender = Attempts { copy: &copy, original: &mut original, extensions, next };
            self.settings.run(&copy, &mut sender).await
        })
    }
}

/// What it takes to make a request again. It is cheaper than `Request::try_clone`, and takes streams.
struct RequestCopy {
    method: Method,
    url: Url,
    version: Version,
    timeout: Option<Duration>,
    headers: PackedHeaders,
    body: Option<BodyCopy>,
    is_idempotent: bool,
    redirects: Redirects,
}

enum BodyCopy {
    Bytes(Bytes),
    Stream(Recording),
}

impl BodyCopy {
    #[inline]
    fn of(mut body: Body, max_replay_bytes: usize) -> Self {
        if body.as_bytes().is_none() {
            return Self::Stream(Recording::new(body, max_replay_bytes));
        }
        // The one way to get at the buffer without copying it. It comes as a single frame.
        match Pin::new(&mut body).poll_frame(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Some(Ok(frame))) => Self::Bytes(frame.into_data().unwrap_or_default()),
            _ => Self::Bytes(Bytes::new()),
        }
    }

    #[inline]
    fn body(&self) -> Body {
        match self {
            Self::Bytes(bytes) => bytes.clone().into(),
            Self::Stream(recording) => Body::wrap(recording.play()),
        }
    }
}

impl RequestCopy {
    #[inline]
    fn of(request: &mut Request, extensions: &Extensions, max_replay_bytes: usize) -> Self {
        let body = request.body_mut().take().map(|body| BodyCopy::of(body, max_replay_bytes));
        *request.body_mut() = body.as_ref().map(BodyCopy::body);
        let is_idempotent = is_idempotent(request.method(), request.headers(), extensions);
        Self {
            method: request.method().clone(),
            url: request.url().clone(),
            version: request.version(),
            timeout: request.timeout().copied(),
            headers: PackedHeaders::new(request.headers()),
            body,
            is_idempotent,
            redirects: Redirects::new(is_idempotent),
        }
    }

    #[cold]
    fn request(&self) -> Request {
        let mut request = Request::new(self.method.clone(), self.url.clone());
        *request.version_mut() = self.version;
        *request.timeout_mut() = self.timeout;
        *request.headers_mut() = self.headers.unpack();
        *request.body_mut() = self.body.as_ref().map(BodyCopy::body);
        request
    }

    fn stream(&self) -> Option<&Recording> {
        match &self.body {
            Some(BodyCopy::Stream(recording)) => Some(recording),
            _ => None,
        }
    }
}

impl Target for RequestCopy {
    type Outcome = Outcome;

    #[inline]
    fn destination(&self) -> &str {
        host_and_port(self.url.authority())
    }

    #[inline]
    fn failure(&self, outcome: &Outcome) -> Option<impl Classify> {
        let failure = match outcome {
            Ok(response) => {
                Failure::Status(StatusError::of(response.status(), response.headers())?)
            }
            Err(error) => Failure::Error(error),
        };
        Some(failure.witnessed(self.redirects.are_ruled_out()))
    }

    fn operation(&self) -> Operation<'_> {
        operation(self.method.as_str(), self.url.as_str(), self.is_idempotent, self.stream())
    }
}

struct Attempts<'a> {
    copy: &'a RequestCopy,
    original: &'a mut Option<Request>,
    extensions: &'a mut Extensions,
    next: Next<'a>,
}

impl Sender<Outcome> for Attempts<'_> {
    #[inline]
    fn send(&mut self, _: Moment) -> impl Future<Output = Outcome> + Send {
        let request = self.original.take().unwrap_or_else(|| self.copy.request());
        self.copy.redirects.watch(self.next.clone().run(request, self.extensions))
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

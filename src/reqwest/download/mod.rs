//! Downloads that go on from where they broke off.
//!
//! Each resumption is a new call through the client's middleware, whose first attempt is the failure
//! that broke the body off. So the same rules decide on it, and progress gives the retries back.

mod mark;
mod remainder;

pub(super) use mark::DownloadMark;

use super::{CheckStatus, native::map_body};
use crate::{
    Attempts, Scope,
    shared::{BoxFuture, http::BoxError, lock},
};
use bytes::Bytes;
use http::{Extensions, HeaderValue, Method, header::ACCEPT_ENCODING};
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use remainder::Remainder;
use reqwest::{Request, Response};
use reqwest_middleware::{ClientWithMiddleware, Error, RequestBuilder};
use std::{
    fmt, io,
    pin::Pin,
    sync::Mutex,
    task::{Context, Poll, ready},
};

/// `send` for a download, through a client that has a [`RetryMiddleware`](super::RetryMiddleware).
///
/// ```
/// use semantic_retry::reqwest::SendResumable;
///
/// async fn size(http: &reqwest_middleware::ClientWithMiddleware, url: &str) -> anyhow::Result<usize> {
///     let (mut response, mut size) = (http.get(url).send_resumable().await?.error_for_status()?, 0);
///     while let Some(chunk) = response.chunk().await? {
///         size += chunk.len();
///     }
///     Ok(size)
/// }
/// ```
pub trait SendResumable {
    /// Sends the request, and waits for the first byte of the body. If the body of a `GET` breaks off
    /// later, reading it goes on with `Range` and `If-Range`, under the policy that is in force now.
    ///
    /// That takes a `Content-Length`, and a strong `ETag` or a `Last-Modified` that is a minute old.
    /// Without them, or if the resource changes, reading fails with a transient error. Bytes of two
    /// versions are never joined.
    ///
    /// - A `Last-Modified` counts as that old if it is a minute before the response's `Date`. A
    ///   change of the final URL counts as a change of the resource.
    /// - After that transient error, a `rerun` function around the download starts afresh.
    /// - Each break is a failure under the policy, and any progress gives it its retries back.
    /// - A body that reqwest has decompressed cannot be resumed, so this asks for `Accept-Encoding:
    ///   identity` unless you set that header.
    /// - reqwest's `timeout` and `read_timeout` apply to each request, and one that expires is a
    ///   break.
    fn send_resumable(self) -> impl Future<Output = reqwest_middleware::Result<Response>> + Send;
}

impl SendResumable for RequestBuilder {
    async fn send_resumable(mut self) -> reqwest_middleware::Result<Response> {
        let mut extensions = std::mem::take(self.extensions());
        let (client, request) = self.build_split();
        let mut request = request?;
        if request.method() != Method::GET {
            return client.execute_with_extensions(request, &mut extensions).await;
        }
        // A body that the client decompresses cannot be resumed.
        request
            .headers_mut()
            .entry(ACCEPT_ENCODING)
            .or_insert(HeaderValue::from_static("identity"));
        let copy = request.try_clone();
        let sender = Sender { client, extensions, mark: DownloadMark::default() };
        let response = sender.send(request, None).await?;

        let has_middleware = response.extensions().get::<Attempts>().is_some();
        let Some(request) = copy.filter(|_| has_middleware && response.status().is_success())
        else {
            return Ok(response);
        };
        let Some(remainder) = Remainder::of(&response) else {
            return Ok(map_body(response, |body| reqwest::Body::wrap(body.map_err(CannotResume))));
        };
        Ok(map_body(response, |body| {
            let scope = Scope::current();
            let download = Box::new(Download { sender, request, scope, remainder, body });
            reqwest::Body::wrap(ResumingBody::reading(download))
        }))
    }
}

struct Sender {
    client: ClientWithMiddleware,
    extensions: Extensions,
    mark: DownloadMark,
}

impl Sender {
    async fn send(&self, request: Request, cause: Option<Error>) -> Result<Response, Error> {
        let mut extensions = self.extensions.clone();
        extensions.insert(self.mark.with_cause(cause));
        self.client.execute_with_extensions(request, &mut extensions).await
    }
}

struct Download {
    sender: Sender,
    request: Request,
    scope: Scope,
    remainder: Remainder,
    /// The body of the latest response.
    body: reqwest::Body,
}

impl Download {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, BoxError> {
        // Two breaks with no byte between them end the download, so that this loop cannot spin.
        let mut has_just_resumed = false;
        loop {
            let cause = match self.body.frame().await {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(chunk) if !chunk.is_empty() => return self.count(chunk).map(Some),
                    _ => continue,
                },
                _ if self.remainder.bytes.is_empty() => return Ok(None),
                Some(Err(error)) => error.into(),
                // A server may send less of a range than was asked for.
                None => Error::middleware(broken_off("the server sent only a part")),
            };
            if std::mem::replace(&mut has_just_resumed, true) {
                return Err(cause.into());
            }
            self.body = self.resume(cause).await?;
        }
    }

    fn count(&mut self, chunk: Bytes) -> Result<Bytes, BoxError> {
        let bytes = &mut self.remainder.bytes;
        if chunk.len() as u64 > bytes.end - bytes.start {
            return Err(broken_off("the server sent more than was asked for").into());
        }
        bytes.start += chunk.len() as u64;
        Ok(chunk)
    }

    async fn resume(&mut self, cause: Error) -> Result<reqwest::Body, BoxError> {
        let mut request = self.request.try_clone().expect("its body was cloned once before");
        self.remainder.ask(request.headers_mut());
        let response = self.scope.attach(self.sender.send(request, Some(cause))).await?;
        if matches!(response.status().as_u16(), 412 | 416) {
            return Err(broken_off("the resource has changed").into());
        }
        let response = response.check_status()?;
        match self.remainder.objection_to(&response) {
            Some(why) => Err(broken_off(why).into()),
            None => Ok(response.into()),
        }
    }
}

/// It is transient, so that a `rerun` function around the download starts it afresh.
fn broken_off(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, format!("the download broke off: {why}"))
}

/// What broke off a body whose rest cannot be asked for.
#[derive(Debug)]
struct CannotResume(reqwest::Error);

impl fmt::Display for CannotResume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "the download cannot resume without a `Content-Length`, and a strong `ETag` or a \
             `Last-Modified` a minute before its `Date`",
        )
    }
}

impl std::error::Error for CannotResume {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

type ChunkFuture = BoxFuture<'static, (Box<Download>, Result<Option<Bytes>, BoxError>)>;

struct ResumingBody {
    left: u64,
    /// `None` after the end or an error. The lock only makes it `Sync`, which reqwest asks for.
    next: Option<Mutex<ChunkFuture>>,
}

impl ResumingBody {
    fn reading(mut download: Box<Download>) -> Self {
        let left = download.remainder.bytes.end - download.remainder.bytes.start;
        let next = Box::pin(async move {
            let chunk = download.next_chunk().await;
            (download, chunk)
        });
        Self { left, next: Some(Mutex::new(next)) }
    }
}

impl Body for ResumingBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Some(next) = &self.next else { return Poll::Ready(None) };
        let (download, chunk) = ready!(lock(next).as_mut().poll(cx));
        match chunk {
            Ok(Some(_)) => *self = Self::reading(download),
            _ => self.next = None,
        }
        Poll::Ready(chunk.transpose().map(|chunk| chunk.map(Frame::data)))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left)
    }
}

//! What differs outside a browser. `browser.rs` has the same items for `fetch`.

use super::download::DownloadMark;
use crate::{
    Idempotent, ResponseView,
    shared::http::{
        Exchange,
        peek::{NextFrame, ReadAhead},
        replay::Recording,
    },
};
use bytes::Bytes;
use http::{Extensions, HeaderMap, Uri};
use http_body::Frame;
use reqwest::{Body, Request, Response, ResponseBuilderExt};
use reqwest_middleware::{Error, Result};
use std::{future::poll_fn, pin::pin, sync::atomic::Ordering::Relaxed, task::Context};

/// Most error pages fit. A longer one keeps its connection, and so stays whole.
const MAX_READ_AHEAD: usize = 64 << 10;

/// A request body that reqwest cannot clone: a stream, which is recorded as it is sent.
pub(super) struct Upload(Recording);

impl Upload {
    pub fn new(body: Body, headers: &HeaderMap, max_replay_bytes: usize) -> Self {
        Self(Recording::new(body, headers, max_replay_bytes))
    }

    pub fn next_body(&self) -> Option<Body> {
        Some(Body::wrap(self.0.play()))
    }

    pub fn reserve_replay(&self) -> bool {
        self.0.reserve_replay()
    }
}

/// Whether the request came from an `http` one that was marked [`Idempotent`]. reqwest keeps such
/// extensions, and shows them only by converting the request back.
pub(super) fn came_marked_idempotent(request: &Request) -> bool {
    let converted = request.try_clone().and_then(|it| http::Request::<Body>::try_from(it).ok());
    converted.is_some_and(|request| request.extensions().get::<Idempotent>().is_some())
}

/// How much of each response's body belongs to the attempt.
pub(super) struct Reading {
    max_error_body: usize,
    download: Option<DownloadMark>,
}

impl Reading {
    pub fn new(max_error_body: usize, extensions: &mut Extensions) -> Self {
        Self { max_error_body, download: extensions.remove() }
    }

    pub fn is_download(&self) -> bool {
        self.download.is_some()
    }

    /// What broke a download off. It stands as the first attempt of the call that resumes it.
    pub fn take_broken_off(&self) -> Option<Error> {
        self.download.as_ref()?.take_cause()
    }

    /// A download's later calls go on from what the `before_retry` hook did to its earlier ones.
    pub fn apply_revision(&self, uri: &mut Uri, headers: &mut HeaderMap) {
        self.download.iter().for_each(|mark| mark.apply_revision(uri, headers));
    }

    pub fn keep_revision(&self, uri: &Uri, headers: &HeaderMap) {
        self.download.iter().for_each(|mark| mark.keep_revision(uri, headers));
    }

    pub async fn answer(&self, result: Result<Response>) -> Answer {
        let mut answer = Answer { result, start: None };
        let Ok(response) = &mut answer.result else { return answer };
        let is_error = response.status().as_u16() >= 400;
        if is_error && self.max_error_body > 0 {
            let BodyStart { read, shown } = &mut **answer.start.get_or_insert_default();
            *shown =
                Box::pin(read.error_body(self.max_error_body, |cx| next_frame(response, cx))).await;
        } else if !is_error && self.is_download() {
            // A response that breaks off before its first byte is no progress, so it is a failure.
            let read = &mut answer.start.get_or_insert_default().read;
            poll_fn(|cx| read.poll_fill(1, cx, |cx| next_frame(response, cx))).await;
            if let Some(error) = read.take_early_error() {
                answer.result = Err(error.into());
            }
        }
        answer
    }
}

/// The outcome of one attempt, which can be kept through a wait without its connection.
pub(super) struct Answer {
    result: Result<Response>,
    start: Option<Box<BodyStart>>,
}

#[derive(Default)]
struct BodyStart {
    read: ReadAhead<reqwest::Error>,
    /// The part of it that a `classify` hook sees.
    shown: Bytes,
}

impl Answer {
    pub fn result(&self) -> &Result<Response> {
        &self.result
    }

    pub fn view<'a>(&'a self, response: &'a Response) -> ResponseView<'a> {
        let body = self.start.as_ref().map_or(&[][..], |start| &start.shown);
        ResponseView { status: response.status(), headers: response.headers(), body }
    }

    /// Reads as much of the body as has arrived. Its end gives the connection back to the pool.
    pub fn read_ahead(&mut self, cx: &mut Context<'_>) {
        let Ok(response) = &mut self.result else { return };
        let read = &mut self.start.get_or_insert_default().read;
        let _ = read.poll_fill(MAX_READ_AHEAD, cx, |cx| next_frame(response, cx));
    }

    /// What the client gave, with all of its body.
    pub fn into_result(self, exchange: &Exchange) -> Result<Response> {
        let mut response = self.result?;
        response.extensions_mut().insert(exchange.attempts());
        if exchange.is_permanent.load(Relaxed) {
            response.extensions_mut().insert(MarkedPermanent);
        }
        Ok(match self.start {
            Some(start) => map_body(response, |rest| Body::wrap(start.read.rejoin(rest))),
            None => response,
        })
    }
}

/// The extension of a response that the `classify` hook called permanent.
#[derive(Clone)]
struct MarkedPermanent;

pub(super) fn is_marked_permanent(response: &Response) -> bool {
    response.extensions().get::<MarkedPermanent>().is_some()
}

fn next_frame(response: &mut Response, cx: &mut Context<'_>) -> NextFrame<reqwest::Error> {
    pin!(response.chunk()).poll(cx).map(|chunk| chunk.transpose()).map_ok(Frame::data)
}

/// The same response with another body.
pub(super) fn map_body(response: Response, change: impl FnOnce(Body) -> Body) -> Response {
    // A `Response` is made from an `http` one, and finds its URL in an extension of that.
    let with_url = http::Response::builder().url(response.url().clone()).body(());
    let (mut head, body) = http::Response::from(response).into_parts();
    head.extensions.extend(with_url.map(|it| it.into_parts().0.extensions).unwrap_or_default());
    http::Response::from_parts(head, change(body)).into()
}

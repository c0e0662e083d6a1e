//! Request and response bodies outside a browser. `browser.rs` has the same two types for `fetch`.

use crate::shared::http::replay::Recording;
use bytes::Bytes;
use http_body::{Body, Frame};
use reqwest::{Response, ResponseBuilderExt};
use reqwest_middleware::Result;
use std::{
    collections::VecDeque,
    pin::{Pin, pin},
    task::{Context, Poll},
};

/// Most error pages fit. A longer one keeps its connection, and so stays whole.
const MAX_READ_AHEAD: usize = 64 << 10;

/// A request body that reqwest cannot clone: a stream, which is recorded as it is sent.
pub(super) struct Upload(Recording);

impl Upload {
    pub fn new(body: reqwest::Body, max_replay_bytes: usize) -> Self {
        Self(Recording::new(body, max_replay_bytes))
    }

    pub fn next_body(&self) -> Option<reqwest::Body> {
        Some(reqwest::Body::wrap(self.0.play()))
    }

    pub fn reserve_replay(&self) -> bool {
        self.0.reserve_replay()
    }
}

/// The outcome of one attempt, which can be kept through a wait without its connection.
pub(super) struct Answer {
    pub result: Result<Response>,
    read_ahead: Option<Box<ReadAhead>>,
}

/// The start of a response's body.
#[derive(Default)]
struct ReadAhead {
    chunks: VecDeque<reqwest::Result<Bytes>>,
    bytes: usize,
    has_ended: bool,
}

impl Answer {
    pub fn new(result: Result<Response>) -> Self {
        Self { result, read_ahead: None }
    }

    /// Reads as much of the body as has arrived. Its end gives the connection back to the pool.
    pub fn read_ahead(&mut self, cx: &mut Context<'_>) {
        let Ok(response) = &mut self.result else { return };
        let read = self.read_ahead.get_or_insert_default();
        while !read.has_ended && read.bytes < MAX_READ_AHEAD {
            let Poll::Ready(next) = pin!(response.chunk()).poll(cx) else { return };
            match &next {
                Ok(Some(chunk)) => read.bytes += chunk.len().max(1),
                _ => read.has_ended = true,
            }
            read.chunks.extend(next.transpose());
        }
    }

    /// What the client gave, with all of its body.
    pub fn into_result(self) -> Result<Response> {
        let Some(read) = self.read_ahead else { return self.result };
        self.result.map(|response| rejoin(*read, response))
    }
}

fn rejoin(read: ReadAhead, response: Response) -> Response {
    // A `Response` is made from an `http` one, and finds its URL in an extension of that.
    let with_url = http::Response::builder().url(response.url().clone()).body(());
    let (mut head, rest) = http::Response::from(response).into_parts();
    head.extensions.extend(with_url.map(|it| it.into_parts().0.extensions).unwrap_or_default());
    http::Response::from_parts(head, reqwest::Body::wrap(Rejoined { read, rest })).into()
}

/// The chunks that were read ahead, and then the rest of the body.
struct Rejoined {
    read: ReadAhead,
    rest: reqwest::Body,
}

impl Body for Rejoined {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        match self.read.chunks.pop_front() {
            Some(chunk) => Poll::Ready(Some(chunk.map(Frame::data))),
            None if self.read.has_ended => Poll::Ready(None),
            None => Pin::new(&mut self.rest).poll_frame(cx),
        }
    }

    fn size_hint(&self) -> http_body::SizeHint {
        let read: usize = self.read.chunks.iter().flatten().map(Bytes::len).sum();
        http_body::SizeHint::with_exact(read as u64) + self.rest.size_hint()
    }
}

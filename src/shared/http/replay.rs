//! Sending a streaming body again, from a bounded buffer.
//!
//! The stream is recorded as it is sent, so no attempt waits for its end. A later attempt plays the
//! recording, and then takes the stream over where the last one left it.

use super::BoxError;
use crate::shared::lock;
use bytes::{Buf, Bytes};
use http::{HeaderMap, header::CONTENT_TYPE};
use http_body::{Body, Frame, SizeHint};
use http_body_util::{BodyExt, combinators::UnsyncBoxBody};
use std::{
    fmt,
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker, ready},
};

/// Bounds a stream of tiny or empty frames.
const MAX_PIECES: usize = 1 << 16;

type NextPiece = Option<Result<Frame<Bytes>, BoxError>>;

/// One request's body. Dropping it ends the recording, and lets the last attempt run on.
pub(crate) struct Recording {
    tape: Arc<Mutex<Tape>>,
    size: SizeHint,
}

/// The state that a recording shares with the body of each attempt.
struct Tape {
    source: UnsyncBoxBody<Bytes, BoxError>,
    pieces: Vec<Piece>,
    /// The bytes that may still be recorded. `None` once the limit is passed.
    room: Option<usize>,
    /// Whether `pieces` is all that the source has given.
    is_whole: bool,
    has_ended: bool,
    /// Whether this is a multipart form. A part that is in memory comes as one
    /// frame just after its headers, and costs nothing more to keep.
    is_form: bool,
    /// What the source failed with before any attempt read it.
    error: Option<BoxError>,
    /// The one attempt that may read from the source.
    latest: u32,
    /// Set while a retry is decided and waited for. It pauses that attempt, which could otherwise
    /// read past the limit and make the promised retry impossible.
    is_paused: bool,
    waiting: Option<Waker>,
}

enum Piece {
    Data(Bytes),
    Trailers(Box<HeaderMap>),
}

impl Piece {
    fn of(frame: &Frame<Bytes>) -> Self {
        match frame.trailers_ref() {
            Some(trailers) => Self::Trailers(trailers.clone().into()),
            None => Self::Data(frame.data_ref().cloned().unwrap_or_default()),
        }
    }

    fn frame(&self) -> Frame<Bytes> {
        match self {
            Self::Data(data) => Frame::data(data.clone()),
            Self::Trailers(trailers) => Frame::trailers(HeaderMap::clone(trailers)),
        }
    }
}

impl Tape {
    fn is_complete(&self) -> bool {
        self.is_whole && self.has_ended
    }

    fn pull(&mut self, cx: &mut Context<'_>) -> Poll<NextPiece> {
        let next = ready!(Pin::new(&mut self.source).poll_frame(cx));
        match &next {
            None => self.has_ended = true,
            Some(Err(_)) => (self.room, self.is_whole) = (None, false),
            Some(Ok(frame)) => {
                self.has_ended = self.source.is_end_stream();
                self.record(frame);
            }
        }
        Poll::Ready(next)
    }

    /// The frame that passes the limit is kept too, since no attempt may have read it yet.
    fn record(&mut self, frame: &Frame<Bytes>) {
        let Some(room) = self.room else {
            self.is_whole = false;
            return;
        };
        let follows_headers = |piece: &Piece| matches!(piece, Piece::Data(it) if it.starts_with(b"Content-Disposition:") && it.ends_with(b"\r\n\r\n"));
        let is_free = self.is_form && self.pieces.last().is_some_and(follows_headers);
        let cost = frame.data_ref().filter(|_| !is_free).map_or(0, Bytes::len);
        self.pieces.push(Piece::of(frame));
        self.room = room.checked_sub(cost).filter(|_| self.pieces.len() < MAX_PIECES);
    }
}

impl Recording {
    /// Starts with whatever `body` has ready, which is all of a body that is in memory.
    pub fn new<B>(body: B, headers: &HeaderMap, max_bytes: usize) -> Self
    where
        B: Body<Error: Into<BoxError>> + Send + 'static,
    {
        let (size, has_ended) = (body.size_hint(), body.is_end_stream());
        let to_bytes = |mut data: B::Data| data.copy_to_bytes(data.remaining());
        let source = body.map_frame(move |frame| frame.map_data(to_bytes)).map_err(Into::into);
        let mut tape = Tape {
            source: source.boxed_unsync(),
            pieces: Vec::new(),
            room: Some(max_bytes),
            is_whole: true,
            is_form: headers
                .get(CONTENT_TYPE)
                .is_some_and(|it| it.as_bytes().starts_with(b"multipart/")),
            has_ended,
            error: None,
            latest: 0,
            is_paused: false,
            waiting: None,
        };
        while tape.room.is_some() && !tape.has_ended {
            match tape.pull(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(next) => tape.error = next.and_then(Result::err),
                Poll::Pending => break,
            }
        }
        Self { tape: Arc::new(Mutex::new(tape)), size }
    }

    /// Whether all of the body is recorded, so that attempts can read it side by side.
    #[cfg(feature = "tower")]
    pub fn is_complete(&self) -> bool {
        lock(&self.tape).is_complete()
    }

    /// Whether the body can be sent again. If it can, the stream is paused until the next attempt,
    /// so that the answer stays true.
    pub fn reserve_replay(&self) -> bool {
        let mut tape = lock(&self.tape);
        tape.is_paused = tape.is_whole;
        tape.is_paused
    }

    /// The body for a new attempt. An earlier attempt that is still sending the stream fails.
    pub fn play(&self) -> ReplayBody {
        let attempt = self.release(|tape| tape.latest = tape.latest.wrapping_add(1));
        ReplayBody { tape: Arc::clone(&self.tape), attempt, position: 0, size: self.size }
    }

    /// Applies `change`, lets a paused stream go on, and gives the number of the latest attempt.
    fn release(&self, change: impl FnOnce(&mut Tape)) -> u32 {
        let mut tape = lock(&self.tape);
        change(&mut tape);
        tape.is_paused = false;
        let (latest, waiting) = (tape.latest, tape.waiting.take());
        drop(tape);
        if let Some(waiting) = waiting {
            waiting.wake();
        }
        latest
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.release(|tape| tape.room = None);
    }
}

/// The request body that a buffering `RetryLayer` gives the service
/// inside it: the caller's body, from its start.
pub struct ReplayBody {
    tape: Arc<Mutex<Tape>>,
    attempt: u32,
    /// The recorded pieces that this attempt has read.
    position: usize,
    /// The size of what this attempt has yet to read.
    size: SizeHint,
}

impl ReplayBody {
    fn next(&mut self, cx: &mut Context<'_>) -> Poll<NextPiece> {
        let mut tape = lock(&self.tape);
        // An error and not an end, so that half a body is never taken for a whole one.
        if self.attempt != tape.latest && !tape.is_complete() {
            return Poll::Ready(Some(Err(
                "a later attempt has taken over the request's body".into()
            )));
        }
        if let Some(piece) = tape.pieces.get(self.position) {
            self.position += 1;
            return Poll::Ready(Some(Ok(piece.frame())));
        }
        if !tape.is_whole {
            tape.pieces = Vec::new();
        }
        if tape.has_ended || tape.error.is_some() {
            return Poll::Ready(tape.error.take().map(Err));
        }
        let next = if tape.is_paused { Poll::Pending } else { tape.pull(cx) };
        self.position = tape.pieces.len();
        tape.waiting = next.is_pending().then(|| cx.waker().clone());
        next
    }
}

impl Body for ReplayBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<NextPiece> {
        let next = ready!(self.next(cx));
        if let Some(data) = next.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
            let less = |bound: u64| bound.saturating_sub(data.len() as u64);
            let upper = self.size.upper().map(less);
            let lower = less(self.size.lower());
            self.size.set_lower(lower);
            upper.into_iter().for_each(|upper| self.size.set_upper(upper));
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        let tape = lock(&self.tape);
        let has_read_all = self.attempt == tape.latest || tape.is_whole;
        tape.has_ended && has_read_all && self.position >= tape.pieces.len()
    }

    fn size_hint(&self) -> SizeHint {
        self.size
    }
}

impl fmt::Debug for ReplayBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayBody").finish_non_exhaustive()
    }
}

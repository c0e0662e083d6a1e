//! Looking at the start of a response's body, which the caller still gets whole.

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use std::{
    collections::VecDeque,
    fmt,
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

/// An error's body comes with its head or just after it. One that stalls must not hold up a retry.
const MAX_WAIT_FOR_ERROR_BODY: Duration = Duration::from_secs(2);

pub(crate) type NextFrame<E> = Poll<Option<Result<Frame<Bytes>, E>>>;

/// The frames that have been read from a body whose errors are `E`.
pub(crate) struct ReadAhead<E> {
    frames: VecDeque<Result<Frame<Bytes>, E>>,
    bytes: usize,
    has_ended: bool,
}

impl<E> Default for ReadAhead<E> {
    fn default() -> Self {
        Self { frames: VecDeque::new(), bytes: 0, has_ended: false }
    }
}

impl<E> ReadAhead<E> {
    /// Reads from `source` until it has `wanted` bytes, or the body ends or fails.
    pub fn poll_fill(
        &mut self,
        wanted: usize,
        cx: &mut Context<'_>,
        mut source: impl FnMut(&mut Context<'_>) -> NextFrame<E>,
    ) -> Poll<()> {
        while !self.has_ended && self.bytes < wanted {
            let next = ready!(source(cx));
            match &next {
                // Empty frames count too, so that there is a limit to them.
                Some(Ok(frame)) => self.bytes += frame.data_ref().map_or(0, Bytes::len).max(1),
                _ => self.has_ended = true,
            }
            self.frames.extend(next);
        }
        Poll::Ready(())
    }

    /// Gives the first `most` bytes of an error's body, or as many as come in a short time.
    pub async fn error_body(
        &mut self,
        most: usize,
        mut source: impl FnMut(&mut Context<'_>) -> NextFrame<E>,
    ) -> Bytes {
        let fill = poll_fn(|cx| self.poll_fill(most, cx, &mut source));
        let _ = tokio::time::timeout(MAX_WAIT_FOR_ERROR_BODY, fill).await;
        self.data().flatten().copied().take(most).collect()
    }

    /// Takes the error, if the body failed before it gave any frame.
    #[cfg(feature = "reqwest")]
    pub fn take_early_error(&mut self) -> Option<E> {
        self.frames.front()?.as_ref().err()?;
        self.frames.pop_front()?.err()
    }

    fn data(&self) -> impl Iterator<Item = &Bytes> {
        self.frames.iter().flatten().filter_map(Frame::data_ref)
    }

    pub fn rejoin<B: Body<Error = E>>(self, rest: B) -> PeekedBody<B> {
        PeekedBody { read: self, rest }
    }
}

/// The whole of a response's body, whose start may have been read already.
pub struct PeekedBody<B: Body> {
    read: ReadAhead<B::Error>,
    rest: B,
}

/// An error that was read ahead is never pinned.
impl<B: Body + Unpin> Unpin for PeekedBody<B> {}

impl<B: Body<Data = Bytes> + Unpin> Body for PeekedBody<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> NextFrame<B::Error> {
        match self.read.frames.pop_front() {
            None if !self.read.has_ended => Pin::new(&mut self.rest).poll_frame(cx),
            next => Poll::Ready(next),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.read.frames.is_empty() && (self.read.has_ended || self.rest.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        let read: usize = self.read.data().map(Bytes::len).sum();
        SizeHint::with_exact(read as u64) + self.rest.size_hint()
    }
}

impl<B: Body> fmt::Debug for PeekedBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PeekedBody").finish_non_exhaustive()
    }
}

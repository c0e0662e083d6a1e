//! Ends a response's body at the call's deadline. tonic's timer stops at the response headers.

use bytes::Bytes;
use http_body::{Body as HttpBody, Frame, SizeHint};
use std::{
    pin::Pin,
    task::{Context, Poll},
};
use tokio::time::Sleep;
use tonic::{Status, TimeoutExpired, body::Body};

/// `body`, which fails if it has to be waited for after `deadline`.
pub(super) fn bound(body: Body, deadline: Sleep) -> Body {
    Body::new(Bounded { body, deadline: Box::pin(deadline) })
}

struct Bounded {
    body: Body,
    deadline: Pin<Box<Sleep>>,
}

impl HttpBody for Bounded {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let next = Pin::new(&mut self.body).poll_frame(cx);
        if next.is_pending() && self.deadline.as_mut().poll(cx).is_ready() {
            // Dropping the body resets the stream, so that the server can stop.
            self.body = Body::empty();
            return Poll::Ready(Some(Err(Status::from_error(TimeoutExpired(()).into()))));
        }
        next
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

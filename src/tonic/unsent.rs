//! Proof that a call never left tonic's [`Channel`](tonic::transport::Channel).
//!
//! When a connection closes, hyper cancels the requests in its queue, and gives the same error for
//! one whose headers may be on their way. An unread body does not tell them apart, since a handler
//! can act on the headers alone. But the HEADERS frame says whether a body follows, so hyper must
//! ask the body about that first. A body that is dropped without a single question was not sent.

use crate::{Classify, shared::http::BoxError};
use bytes::Bytes;
use http::Request;
use http_body::{Body as HttpBody, Frame, SizeHint};
use std::{
    error::Error,
    fmt,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
};
use tonic::{Status, body::Body};

/// Learns whether anything has looked at a request's body.
pub(super) struct Witness {
    was_asked: Arc<AtomicBool>,
}

impl Witness {
    /// `None` for a request without a body.
    pub fn watch(request: &mut Request<Body>) -> Option<Self> {
        let body = request.body_mut();
        if body.is_end_stream() {
            return None;
        }
        let was_asked = Arc::<AtomicBool>::default();
        *body = Body::new(Watched { body: std::mem::take(body), was_asked: was_asked.clone() });
        // `Body::new` asks too.
        was_asked.store(false, Relaxed);
        Some(Self { was_asked })
    }

    /// Adds the proof to `error`, if there is one and the error needs it.
    pub fn testify(self, error: BoxError) -> BoxError {
        // `None` while the body lives, and so could still be sent.
        let was_asked = Arc::into_inner(self.was_asked).map(AtomicBool::into_inner);
        if was_asked == Some(false) && !error.had_no_effect() {
            Box::new(Unsent(error))
        } else {
            error
        }
    }
}

struct Watched {
    body: Body,
    was_asked: Arc<AtomicBool>,
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        self.was_asked.store(true, Relaxed);
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.was_asked.store(true, Relaxed);
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.was_asked.store(true, Relaxed);
        self.body.size_hint()
    }
}

/// Whether `error`, or the status made from it, carries a [`Witness`]'s proof.
pub(super) fn is_proved(error: &(dyn Error + 'static)) -> bool {
    error.is::<Unsent>() || error.source().is_some_and(|source| source.is::<Unsent>())
}

#[derive(Debug)]
struct Unsent(BoxError);

impl fmt::Display for Unsent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the call was not sent")
    }
}

impl Error for Unsent {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0)
    }
}

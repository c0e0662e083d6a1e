//! Proof that the server never began on a call that tonic's `Channel` lost with its connection.
//!
//! hyper's errors do not tell: it gives `Canceled` and `GOAWAY` also for a request whose headers may
//! be on their way, and a handler can act on the headers alone. What it did with the body does:
//!
//! - The HEADERS frame says whether a body follows, so hyper asks the body before it sends one. A
//!   body that is dropped without a single question never left hyper's queue.
//! - hyper reads the body only once it waits for the stream's own outcome. That is a `GOAWAY` only
//!   if the stream is past the last one that the server took (RFC 9113, 8.7).
//!
//! Between the question and the first read there is no proof.

use crate::{Classify, shared::http::BoxError};
use bytes::Bytes;
use http::Request;
use http_body::{Body as HttpBody, Frame, SizeHint};
use std::{
    error::Error,
    fmt, iter,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
};
use tonic::{Status, body::Body};

/// Learns what is done with a request's body.
pub(super) struct Witness(Arc<Seen>);

#[derive(Default)]
struct Seen {
    was_asked: AtomicBool,
    was_read: AtomicBool,
}

impl Witness {
    /// `None` for a request without a body.
    pub fn watch(request: &mut Request<Body>) -> Option<Self> {
        let body = request.body_mut();
        if body.is_end_stream() {
            return None;
        }
        let seen = Arc::<Seen>::default();
        *body = Body::new(Watched { body: std::mem::take(body), seen: Arc::clone(&seen) });
        // `Body::new` asks too.
        seen.was_asked.store(false, Relaxed);
        Some(Self(seen))
    }

    /// Adds the proof to `error`, if there is one and the error needs it.
    pub fn testify(self, error: BoxError) -> BoxError {
        let was_left_out = self.0.was_read.load(Relaxed) && is_servers_goaway(&*error);
        // `into_inner` gives `None` while the body lives, and so could still be sent.
        let never_left = Arc::into_inner(self.0).is_some_and(|seen| !seen.was_asked.into_inner());
        if (was_left_out || never_left) && !error.had_no_effect() {
            Box::new(Unsent(error))
        } else {
            error
        }
    }
}

fn is_servers_goaway(error: &(dyn Error + 'static)) -> bool {
    iter::successors(Some(error), |&error| error.source())
        .find_map(|error| error.downcast_ref::<h2::Error>())
        .is_some_and(|error| error.is_go_away() && error.is_remote())
}

struct Watched {
    body: Body,
    seen: Arc<Seen>,
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        self.seen.was_asked.store(true, Relaxed);
        self.seen.was_read.store(true, Relaxed);
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.seen.was_asked.store(true, Relaxed);
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.seen.was_asked.store(true, Relaxed);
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
        f.write_str("the server never began on the call")
    }
}

impl Error for Unsent {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0)
    }
}

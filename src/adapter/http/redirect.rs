//! Noticing that the client followed a redirect.
//!
//! A `POST` that is answered with a 303 has had its effect, whatever becomes of the `GET` after it.
//! But reqwest reports a refused connection under the first URL either way, and a redirect to the
//! same URL leaves no trace in the response.
//!
//! What does show is how tower-http's `FollowRedirect`, which reqwest uses, goes to the next hop: it
//! wakes its own task and returns `Pending`. So an attempt that never yields in that way has followed
//! no redirect. One that yields for another reason is only retried less.

use pin_project_lite::pin_project;
use std::{
    pin::Pin,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
};

/// Watches the attempts of one request.
pub(crate) struct Redirects {
    ruled_out: AtomicBool,
}

impl Redirects {
    /// An idempotent request is not watched, since it may be repeated anyway.
    #[inline]
    pub const fn new(is_idempotent: bool) -> Self {
        Self { ruled_out: AtomicBool::new(!is_idempotent) }
    }

    pub fn are_ruled_out(&self) -> bool {
        self.ruled_out.load(Relaxed)
    }

    #[inline]
    pub fn watch<F>(&self, attempt: F) -> Watched<'_, F> {
        Watched { redirects: self, relay: None, attempt }
    }
}

pin_project! {
    pub(crate) struct Watched<'a, F> {
        redirects: &'a Redirects,
        relay: Option<(Arc<Relay>, Waker)>,
        #[pin]
        attempt: F,
    }
}

impl<F: Future> Future for Watched<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        if !this.redirects.are_ruled_out() {
            return this.attempt.poll(cx);
        }
        this.relay.take_if(|(relay, _)| !relay.task.will_wake(cx.waker()));
        let (relay, waker) = this.relay.get_or_insert_with(|| {
            let relay = Arc::new(Relay { task: cx.waker().clone(), polling_on: NO_THREAD.into() });
            (Arc::clone(&relay), relay.into())
        });
        relay.polling_on.store(this_thread(), Relaxed);
        // Tokio's own forced yields would look like redirects.
        let mut attempt = tokio::task::unconstrained(this.attempt);
        let poll = Pin::new(&mut attempt).poll(&mut Context::from_waker(waker));
        if poll.is_pending() && relay.polling_on.swap(NO_THREAD, Relaxed) == NO_THREAD {
            this.redirects.ruled_out.store(false, Relaxed);
        }
        poll
    }
}

/// Passes wake-ups on to the task.
struct Relay {
    task: Waker,
    /// The thread that is polling the attempt. A wake-up from that thread clears it.
    polling_on: AtomicUsize,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.task.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let _ = self.polling_on.compare_exchange(this_thread(), NO_THREAD, Relaxed, Relaxed);
        self.task.wake_by_ref();
    }
}

const NO_THREAD: usize = 0;

/// A number that no other running thread has.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

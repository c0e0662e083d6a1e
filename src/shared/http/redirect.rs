//! Noticing that the client followed a redirect.
//!
//! A `POST` that is answered with a 303 has had its effect, whatever becomes of the `GET` after it.
//! But reqwest reports a refused connection under the first URL either way, and a redirect to the
//! same URL leaves no trace in the response.
//!
//! What does show is how tower-http's `FollowRedirect`, which reqwest uses, goes to the next hop: it
//! wakes its own task by reference and returns `Pending`. So an attempt that never yields in that way has followed
//! no redirect. One that yields for another reason is only retried less.
//!
//! A browser's `fetch` follows redirects with no such sign, so there they are never ruled out.

use std::{
    future::poll_fn,
    pin::pin,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Wake, Waker},
};

/// Watches the attempts of one request.
pub(crate) struct Redirects {
    ruled_out: AtomicBool,
}

impl Redirects {
    /// An idempotent request is not watched, since it may be repeated anyway.
    pub fn new(is_idempotent: bool) -> Self {
        let is_browser = cfg!(all(target_family = "wasm", target_os = "unknown"));
        Self { ruled_out: AtomicBool::new(!is_idempotent && !is_browser) }
    }

    /// Whether it is certain that no attempt so far has followed a redirect.
    pub fn are_ruled_out(&self) -> bool {
        self.ruled_out.load(Relaxed)
    }

    /// Notes direct evidence of a redirect, which holds even if the sign above should ever fail.
    #[cfg(feature = "reqwest")]
    pub fn note_followed(&self) {
        self.ruled_out.store(false, Relaxed);
    }

    /// Runs `attempt`, and notes if it ever wakes its own task before returning `Pending`.
    pub async fn watch<F: Future>(&self, attempt: F) -> F::Output {
        let mut attempt = pin!(attempt);
        let mut watcher: Option<(Arc<Relay>, Waker)> = None;
        poll_fn(|cx| {
            if !self.are_ruled_out() {
                return attempt.as_mut().poll(cx);
            }
            // The waker is kept between polls, since a future given a new one may wake the old one.
            watcher.take_if(|(relay, _)| !relay.task.will_wake(cx.waker()));
            let (relay, waker) = watcher.get_or_insert_with(|| {
                let relay = Arc::new(Relay { task: cx.waker().clone(), poller: NO_THREAD.into() });
                (Arc::clone(&relay), relay.into())
            });
            relay.poller.store(this_thread(), Relaxed);
            // Tokio makes a busy task yield in the same way, unless it is unconstrained.
            let attempt = pin!(tokio::task::unconstrained(attempt.as_mut()));
            let poll = attempt.poll(&mut Context::from_waker(waker));
            let woke_itself = relay.poller.swap(NO_THREAD, Relaxed) == NO_THREAD;
            if poll.is_pending() && woke_itself {
                self.ruled_out.store(false, Relaxed);
            }
            poll
        })
        .await
    }
}

/// A waker that passes wake-ups on to the task.
struct Relay {
    task: Waker,
    /// The thread that is polling the attempt. A wake-up from that thread clears it. One from
    /// another thread does not, since that is only the network answering quickly.
    poller: AtomicUsize,
}

impl Wake for Relay {
    /// A channel wakes by value, and that is no redirect: hyper's pool hands each new HTTP/2
    /// connection to its own task in this way.
    fn wake(self: Arc<Self>) {
        self.task.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let _ = self.poller.compare_exchange(this_thread(), NO_THREAD, Relaxed, Relaxed);
        self.task.wake_by_ref();
    }
}

const NO_THREAD: usize = 0;

/// A number that no other running thread has. `thread::current` would do, but it can panic while a
/// thread exits, which is when a runtime drops its tasks and wakes others.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

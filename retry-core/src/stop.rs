//! [`StopToken`].

use event_listener::{Event, EventListener};
use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Context, Poll},
};

/// Tells calls to stop waiting, from any thread. Clones share one state, and a stop is for good.
///
/// Give `&token` to `stop_on`. A call that is waiting then returns its last error at once. A running
/// attempt is left to finish, with any retries inside it, and is the last. The token is also a future, which ends at the stop.
///
/// ```
/// use semantic_retry::{StopToken, rerun};
///
/// let token = StopToken::new();
/// std::thread::scope(|threads| {
///     threads.spawn(|| token.stop());
///     let outcome = rerun!(policy = "periodic(1h).forever()", stop_on = &token, Err::<(), _>("down"));
///     assert_eq!(outcome, Err("down"));
/// });
/// ```
#[derive(Clone, Debug, Default)]
pub struct StopToken(Arc<State>);

#[derive(Debug, Default)]
struct State {
    is_stopped: AtomicBool,
    change: Event,
}

impl StopToken {
    /// A token that has not been stopped.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends every wait on this token, now and later.
    pub fn stop(&self) {
        self.0.is_stopped.store(true, SeqCst);
        self.0.change.notify(usize::MAX);
    }

    /// Whether [`stop`](Self::stop) has been called.
    pub fn is_stopped(&self) -> bool {
        self.0.is_stopped.load(SeqCst)
    }
}

/// The future of a [`StopToken`]. It allocates nothing until it is polled.
#[derive(Debug)]
#[must_use = "futures do nothing unless they are awaited"]
pub struct Stopped {
    token: StopToken,
    listener: Option<EventListener>,
}

impl Future for Stopped {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { token, listener } = &mut *self;
        // It listens before it looks, so that it cannot miss a stop in between.
        let listener = listener.get_or_insert_with(|| token.0.change.listen());
        if token.is_stopped() { Poll::Ready(()) } else { Pin::new(listener).poll(cx) }
    }
}

impl IntoFuture for StopToken {
    type Output = ();
    type IntoFuture = Stopped;

    fn into_future(self) -> Stopped {
        Stopped { token: self, listener: None }
    }
}

impl IntoFuture for &StopToken {
    type Output = ();
    type IntoFuture = Stopped;

    fn into_future(self) -> Stopped {
        self.clone().into_future()
    }
}

//! An async operation, packed so that any caller can poll it.

use crate::Scope;
use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
};

pub struct Work<V> {
    future: Pin<Box<dyn Future<Output = V> + Send>>,
    /// Wakes all the flight's callers, since any one of them may never be polled again.
    waker: Waker,
    /// Tokio's timers and sockets need their runtime, even if a plain thread is the one to poll.
    #[cfg(all(feature = "tokio", not(target_family = "wasm")))]
    runtime: Option<tokio::runtime::Handle>,
}

impl<V> Work<V> {
    pub fn new<F>(operation: impl FnOnce() -> F, waker: Waker) -> Self
    where
        F: Future<Output = V> + Send + 'static,
    {
        let scope = Scope::detached();
        Self {
            future: Box::pin(scope.attach(scope.run(operation))),
            waker,
            #[cfg(all(feature = "tokio", not(target_family = "wasm")))]
            runtime: tokio::runtime::Handle::try_current().ok(),
        }
    }

    pub fn poll(&mut self) -> Poll<V> {
        #[cfg(all(feature = "tokio", not(target_family = "wasm")))]
        let _entered = self.runtime.as_ref().map(tokio::runtime::Handle::enter);
        self.future.as_mut().poll(&mut Context::from_waker(&self.waker))
    }
}

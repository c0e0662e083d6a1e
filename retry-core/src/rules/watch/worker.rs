//! A thread that lasts as long as its guard.

use std::thread::{self, JoinHandle};

/// Dropping it drops `Stop`, a sender whose end the thread looks out for, and waits for the thread.
pub struct Worker<Stop>(Option<(Stop, JoinHandle<()>)>);

impl<Stop> Worker<Stop> {
    pub fn new(stop: Stop, thread: JoinHandle<()>) -> Self {
        Self(Some((stop, thread)))
    }
}

impl<Stop> Drop for Worker<Stop> {
    fn drop(&mut self) {
        if let Some((stop, worker)) = self.0.take() {
            drop(stop);
            // A callback on that thread may be what drops the guard.
            if worker.thread().id() != thread::current().id() {
                let _ = worker.join();
            }
        }
    }
}

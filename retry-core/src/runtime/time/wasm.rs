//! Time and randomness in WebAssembly, which has no threads to run a timer on: from a Golem host
//! through the agent's SDK, and otherwise from WASI through std.

use super::{BoxedTimer, Clock, Moment, polled};
use crate::model::nanos;
#[cfg(feature = "golem")]
use crate::runtime::golem::Host;
use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

pub(super) fn now(_: Clock) -> Moment {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    #[cfg(feature = "golem")]
    if let Some(host) = Host::current() {
        return Moment(0).plus((host.now)());
    }
    Moment(0).plus(nanos(ORIGIN.elapsed()))
}

pub(super) fn seed() -> u64 {
    #[cfg(feature = "golem")]
    if let Some(host) = Host::current() {
        return (host.random)();
    }
    fastrand::u64(..)
}

pub(super) fn sleep(duration: Duration) {
    #[cfg(feature = "golem")]
    if let Some(host) = Host::current() {
        return (host.sleep)(nanos(duration));
    }
    std::thread::sleep(duration);
}

pub(super) fn timer(duration: Duration) -> BoxedTimer {
    #[cfg(feature = "golem")]
    if let Some(host) = Host::current() {
        // The SDK's future need not be `Send`, and an agent has one thread.
        let mut wait = send_wrapper::SendWrapper::new((host.wait)(nanos(duration)));
        return Box::pin(std::future::poll_fn(move |cx| wait.as_mut().poll(cx)));
    }
    Box::pin(polled::timer(duration))
}

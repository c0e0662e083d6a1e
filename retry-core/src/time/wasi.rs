//! The clock of a WASI host, which has no threads to run a timer on.

use super::{Clock, Timer};
use std::{
    future::poll_fn,
    sync::LazyLock,
    task::Poll,
    time::{Duration, Instant},
};

pub(super) struct Wasi;

impl Clock for Wasi {
    fn now(&self) -> Duration {
        static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
        FIRST.elapsed()
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn timer(&self, time: Duration) -> Timer {
        Box::pin(polled_timer(time))
    }

    fn random(&self) -> u64 {
        fastrand::u64(..)
    }
}

/// WASI's executors share no way to ask for a wake-up. So this sleeps a short slice and asks to be
/// polled again, which lets the futures beside it run.
fn polled_timer(duration: Duration) -> impl Future<Output = ()> {
    const SLICE: Duration = Duration::from_millis(1);
    let start = Instant::now();
    poll_fn(move |cx| {
        let left = duration.saturating_sub(start.elapsed());
        if left.is_zero() {
            return Poll::Ready(());
        }
        std::thread::sleep(left.min(SLICE));
        cx.waker().wake_by_ref();
        Poll::Pending
    })
}

/// Here, because the public API reaches this timer only on WASI.
#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_short_timer_ends_on_time_beside_a_long_one() {
        let (start, short) = (Instant::now(), Duration::from_millis(20));
        tokio::select! {
            biased;
            () = Wasi.timer(Duration::from_secs(60)) => panic!("the long timer kept the thread"),
            () = Wasi.timer(short) => assert!((short..Duration::from_secs(60)).contains(&start.elapsed())),
        }
    }
}

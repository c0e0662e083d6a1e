//! A timer that needs neither a thread nor a particular executor.

use std::{
    future::poll_fn,
    task::Poll,
    time::{Duration, Instant},
};

/// WASI's executors share no way to ask for a wake-up. So this sleeps a short slice and asks to be
/// polled again, which lets the futures beside it run.
pub(super) fn timer(duration: Duration) -> impl Future<Output = ()> {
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
            () = timer(Duration::from_secs(60)) => panic!("the long timer kept the thread"),
            () = timer(short) => assert!((short..Duration::from_secs(60)).contains(&start.elapsed())),
        }
    }
}

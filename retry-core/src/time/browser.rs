//! The clock of a browser, or of another JavaScript host.

use super::{Clock, Timer};
use send_wrapper::SendWrapper;
use std::{future::poll_fn, sync::LazyLock, time::Duration};
use web_time::Instant;

pub(super) struct Browser;

impl Clock for Browser {
    fn now(&self) -> Duration {
        static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
        FIRST.elapsed()
    }

    /// JavaScript cannot sleep, so a blocking call can only watch the clock.
    fn sleep(&self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time {
            std::hint::spin_loop();
        }
    }

    fn timer(&self, time: Duration) -> Timer {
        // A longer `setTimeout` fires at once.
        const LONGEST: u128 = i32::MAX as u128;
        let mut millis = time.as_nanos().div_ceil(1_000_000);
        let wait = async move {
            while millis > 0 {
                gloo_timers::future::TimeoutFuture::new(millis.min(LONGEST) as u32).await;
                millis = millis.saturating_sub(LONGEST);
            }
        };
        // The timer is not `Send`, and a page has one thread.
        let mut wait = SendWrapper::new(Box::pin(wait));
        Box::pin(poll_fn(move |cx| wait.as_mut().poll(cx)))
    }

    fn random(&self) -> u64 {
        js_sys::Math::random().to_bits()
    }
}

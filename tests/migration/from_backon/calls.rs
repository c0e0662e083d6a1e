//! Whole calls, with their hooks and contexts. Each runs in backon first, and then here.

use super::EXPONENTIAL;
use crate::support::*;
use backon::{BlockingRetryable, BlockingRetryableWithContext, Retryable, RetryableWithContext};
use semantic_retry::{Policy, rerun, retry_policy};
use std::{future::ready, time::Duration};

static DEFAULT: Policy = retry_policy!(exponential(1s).max_delay(60s).max_retries(3));
const WAITS: [Duration; 3] = [secs(1), secs(2), secs(4)];

/// The same tests for async and blocking code. `before!` ends backon's call, and `after!` is `rerun!`.
macro_rules! in_both_modes {
    () => {
        #[test]
        fn an_outage_ends_in_the_last_error() {
            let calls = Calls::new();
            assert_eq!(before!(calls), Err(Down(4)));
            assert_eq!(after!(calls, any_error), (Err(Down(4)), WAITS.into()));
        }

        #[test]
        fn an_error_that_is_not_chosen_ends_the_call_at_once() {
            let calls = Calls::new();
            assert_eq!(before!(calls, when(|error| error.0 > 1)), Err(Down(1)));
            assert_eq!(after!(calls, when = |error| error.0 > 1), (Err(Down(1)), vec![]));
        }

        #[test]
        fn an_error_that_is_chosen_uses_every_retry() {
            let calls = Calls::new();
            assert_eq!(before!(calls, when(|error| error.0 < 9)), Err(Down(4)));
            assert_eq!(after!(calls, when = |error| error.0 < 9), (Err(Down(4)), WAITS.into()));
        }

        #[test]
        fn hooks_may_change_what_they_borrow() {
            let (calls, mut judged, mut told) = (Calls::new(), vec![], vec![]);
            let mut judge = |error: &Down| {
                judged.push(error.0);
                true
            };
            let mut tell = |error: &Down, wait| told.push((error.0, wait));
            let before = before!(calls, when(&mut judge), notify(&mut tell));
            assert_eq!(after!(calls, when = &mut judge, on_retry = &mut tell).0, before);
            assert_eq!(judged, [1, 2, 3, 4].repeat(2));
            assert_eq!(told, [(1, secs(1)), (2, secs(2)), (3, secs(4))].repeat(2));
        }
    };
}

/// State that an attempt needs `&mut` access to.
struct Link {
    sent: u32,
}

impl Link {
    fn send(&mut self) -> Result<(), Down> {
        self.sent += 1;
        Err(Down(self.sent))
    }

    async fn send_async(&mut self) -> Result<(), Down> {
        self.send()
    }
}

mod awaiting {
    use super::*;

    macro_rules! before {
        ($calls:ident $(, $method:ident($hook:expr))*) => {{
            let call = (|| ready(fail(&$calls))).retry(EXPONENTIAL)$(.$method($hook))*;
            let outcome = awaited(call.sleep(|_| ready(()))).0;
            $calls.take();
            outcome
        }};
    }
    macro_rules! after {
        ($calls:ident, $($keys:tt)*) => {
            awaited(async { rerun!(policy = DEFAULT, $($keys)*, ready(fail(&$calls)).await) })
        };
    }
    in_both_modes!();

    #[test]
    fn a_hook_that_keeps_each_wait_sees_every_failure() {
        let (calls, mut adjusted) = (Calls::new(), vec![]);
        let before = before!(
            calls,
            adjust(|_, planned| {
                adjusted.push(planned);
                planned
            })
        );
        let (mut asked, mut observed) = (vec![], vec![]);
        let after = after!(
            calls,
            any_error,
            wait_from = |_, planned| {
                asked.push(planned);
                Some(planned)
            },
            observe = |_, event| observed.push(event.wait())
        );
        assert_eq!(after, (before, WAITS.into()));
        assert_eq!((asked, observed), (WAITS.into(), adjusted));
    }

    async fn send_owned(mut link: Link) -> (Link, Result<(), Down>) {
        let outcome = link.send_async().await;
        (link, outcome)
    }

    #[test]
    fn a_context_survives_an_error_that_is_not_chosen() {
        let before = send_owned.retry(EXPONENTIAL).context(Link { sent: 0 }).when(|it| it.0 > 1);
        let (theirs, before) = awaited(before).0;
        let mut link = Link { sent: 0 };
        let after =
            async { rerun!(policy = DEFAULT, when = |it| it.0 > 1, link.send_async().await) };
        assert_eq!(awaited(after), (before, vec![]));
        assert_eq!((link.sent, theirs.sent), (1, 1));
    }

    #[test]
    fn a_context_keeps_the_changes_of_every_attempt() {
        let before = send_owned.retry(EXPONENTIAL).context(Link { sent: 10 }).sleep(|_| ready(()));
        let (theirs, before) = awaited(before).0;
        let mut link = Link { sent: 10 };
        let after = async { rerun!(policy = DEFAULT, any_error, link.send_async().await) };
        assert_eq!(awaited(after), (before, WAITS.into()));
        assert_eq!((link.sent, theirs.sent), (14, 14));
    }
}

mod blocking {
    use super::*;

    macro_rules! before {
        ($calls:ident $(, $method:ident($hook:expr))*) => {{
            let call = (|| fail(&$calls)).retry(EXPONENTIAL)$(.$method($hook))*;
            let outcome = call.sleep(|_| ()).call();
            $calls.take();
            outcome
        }};
    }
    macro_rules! after {
        ($calls:ident, $($keys:tt)*) => {
            timed(|| rerun!(policy = DEFAULT, $($keys)*, fail(&$calls)))
        };
    }
    in_both_modes!();

    #[test]
    fn a_context_survives_an_error_that_is_not_chosen() {
        let send_owned = |mut link: Link| {
            let outcome = link.send();
            (link, outcome)
        };
        let before = send_owned.retry(EXPONENTIAL).context(Link { sent: 0 }).when(|it| it.0 > 1);
        let (theirs, before) = before.call();
        let mut link = Link { sent: 0 };
        let after = timed(|| rerun!(policy = DEFAULT, when = |it| it.0 > 1, link.send()));
        assert_eq!(after, (before, vec![]));
        assert_eq!((link.sent, theirs.sent), (1, 1));
    }
}

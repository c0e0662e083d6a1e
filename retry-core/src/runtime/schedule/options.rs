//! The options of a [`Schedule`].

use super::{
    AnyError, ByOption, HintFrom, OnEvent, OnRetry, Schedule, Timed, Until, When, WithBudget,
    WithHedge, WithProperties,
};
use crate::{
    Hedge, Properties,
    runtime::{Budget, Event},
};
use std::{borrow::Borrow, marker::PhantomData, time::Duration};

impl<H, C, M, G> Schedule<H, C, M, G> {
    /// Judges errors with a closure: true means transient, and false permanent. It judges a timeout's
    /// error too.
    ///
    /// An error of a type that this crate knows, such as `io::Error` or `Box<dyn Error>`, keeps its
    /// hint and stays permanent if it was. The [`Classify`](crate::Classify) of your own type is
    /// not asked.
    ///
    /// ```
    /// # use std::io;
    /// let schedule = semantic_retry::retry_policy!(immediate().max_retries(3))
    ///     .schedule()
    ///     .when(|error: &io::Error| error.kind() == io::ErrorKind::Interrupted);
    /// assert!(schedule.retry(|| std::fs::read("no such file")).is_err());
    /// ```
    pub fn when<E, F: Fn(&E) -> bool>(
        self,
        is_transient: F,
    ) -> Schedule<(H, When<F>), ByOption, M, G> {
        self.hook(When(is_transient))
    }

    /// Takes every error as transient, as `when(|_| true)` would.
    pub fn any_error(self) -> Schedule<(H, AnyError), ByOption, M, G> {
        self.hook(AnyError)
    }

    /// Describes each failure, once, with a closure. The error's type then needs no `Classify`, as
    /// with [`when`](Self::when).
    ///
    /// ```
    /// use semantic_retry::{Prop, Properties, retry_policy};
    ///
    /// let schedule = retry_policy!(immediate().only_when(status_code >= 500).max_retries(3))
    ///     .schedule()
    ///     .with_properties(|status: &u16| Properties::new().with(Prop::STATUS_CODE, status));
    /// let mut statuses = [503, 404, 200].into_iter();
    /// assert_eq!(schedule.retry(|| Err::<(), _>(statuses.next().unwrap())), Err(404));
    /// ```
    pub fn with_properties<E, F>(
        self,
        describe: F,
    ) -> Schedule<(H, WithProperties<F>), ByOption, M, G>
    where
        F: Fn(&E) -> Properties,
    {
        self.hook(WithProperties(describe))
    }

    /// Reads from each failure, once, how long the other side asked us to wait.
    ///
    /// The wait is the longer of the policy's and the hint, and a hint is spread upward by up to
    /// 20% so that hinted clients do not wake together. A hint never adds a retry.
    pub fn hint_from<E, F>(self, hint: F) -> Schedule<(H, HintFrom<F>), C, M, G>
    where
        F: Fn(&E) -> Option<Duration>,
    {
        self.hook(HintFrom(hint))
    }

    /// Polls: an `Ok` for which `is_ready` is false is retried too, whatever the filters say. If
    /// the policy gives up on one, the error is [`NotReady`](crate::NotReady), converted.
    ///
    /// ```
    /// # use std::io;
    /// let schedule = semantic_retry::retry_policy!(immediate().max_retries(9))
    ///     .schedule()
    ///     .until(|percent: &u8| *percent == 100);
    /// let mut progress = [10, 60, 100].into_iter();
    /// assert_eq!(schedule.retry(|| io::Result::Ok(progress.next().unwrap()))?, 100);
    /// # Ok::<(), io::Error>(())
    /// ```
    pub fn until<T, F: Fn(&T) -> bool>(self, is_ready: F) -> Schedule<(H, Until<F>), C, M, G> {
        self.hook(Until(is_ready))
    }

    /// Starts the policy afresh after an attempt that lasted `healthy`: for reconnect loops.
    pub fn reset_after(mut self, healthy: Duration) -> Self {
        self.options.reset_after = Some(healthy);
        self
    }

    /// Cancels an async attempt after `limit`. That is a transient failure, whose error is
    /// [`TimedOut`](crate::TimedOut), converted.
    pub fn timeout(mut self, limit: Duration) -> Schedule<H, C, Timed, G> {
        self.options.timeout = Some(limit);
        self.map(|hooks| hooks)
    }

    /// Ends an async call after `limit`. A running attempt is cancelled as by
    /// [`timeout`](Self::timeout), and no wait starts that would not end in time, here or in the
    /// layers inside.
    pub fn deadline(mut self, limit: Duration) -> Schedule<H, C, Timed, G> {
        self.options.deadline = Some(limit);
        self.map(|hooks| hooks)
    }

    /// Gives up at once on a hint that would stretch a wait past `longest`. The default is 60 s
    /// where there is no `within` and no deadline; a hint that passes those always gives up.
    pub fn max_hint(mut self, longest: Duration) -> Self {
        self.options.max_hint = Some(longest);
        self
    }

    /// Waits as the policy says, whatever the other side asks.
    pub fn ignore_hints(mut self) -> Self {
        self.options.ignore_hints = true;
        self
    }

    /// Pays for each retry from `budget`: a `&Budget` or an `Arc<Budget>`. Each call earns its
    /// ratio, and a retry that cannot be paid for is not made.
    pub fn with_budget<B: Borrow<Budget>>(
        self,
        budget: B,
    ) -> Schedule<(H, WithBudget<B>), C, M, G> {
        self.hook(WithBudget(budget))
    }

    /// Starts another async attempt beside a slow one, as `hedge` says: a `&Hedge` or an
    /// `Arc<Hedge>`. This is your word that the operation is a read, safe to run twice at once.
    ///
    /// A hedge counts as one of the policy's retries, and is made only where a retry would be. The
    /// hedge's cap is for the whole call, `timeout` for each attempt, and [`until`](Self::until)
    /// says which values may win.
    ///
    /// ```
    /// use semantic_retry::{Hedge, retry_policy};
    /// use std::{io, time::Duration};
    ///
    /// static HEDGE: Hedge = Hedge::at_percentile(95.0);
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> io::Result<()> {
    /// let schedule = retry_policy!(exponential(50ms).max_retries(3))
    ///     .schedule()
    ///     .hedged(&HEDGE)
    ///     .deadline(Duration::from_secs(2));
    /// assert_eq!(schedule.retry_async(|| async { io::Result::Ok(7) }).await?, 7);
    /// # Ok(()) }
    /// ```
    pub fn hedged<B: Borrow<Hedge>>(self, hedge: B) -> Schedule<H, C, M, WithHedge<B>> {
        let Self { policy, options, hooks, state, .. } = self;
        Schedule { policy, options, hooks, hedge: WithHedge(hedge), state }
    }

    /// Calls `observer` with the error and the coming wait, before each retry.
    pub fn on_retry<E, F: Fn(&E, Duration)>(
        self,
        observer: F,
    ) -> Schedule<(H, OnRetry<F>), C, M, G> {
        self.hook(OnRetry(observer))
    }

    /// Calls `observer` for every retry and every give-up.
    pub fn on_event<F: Fn(&Event)>(self, observer: F) -> Schedule<(H, OnEvent<F>), C, M, G> {
        self.hook(OnEvent(observer))
    }

    fn hook<N, C2>(self, next: N) -> Schedule<(H, N), C2, M, G> {
        self.map(|hooks| (hooks, next))
    }

    fn map<H2, C2, M2>(self, change: impl FnOnce(H) -> H2) -> Schedule<H2, C2, M2, G> {
        let Self { policy, options, hooks, hedge, .. } = self;
        Schedule { policy, options, hooks: change(hooks), hedge, state: PhantomData }
    }
}

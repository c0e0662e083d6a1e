//! The options of a [`Schedule`].

use super::{
    AnyError, ByClosure, ByOption, Ending, Fallbacks, HintFrom, LogError, Observe, OnEvent,
    OnRetry, Recalling, Reported, ResetWhen, Schedule, StopSignal, Timed, Until, UntilOrLast,
    WaitFrom, When, WithProperties,
};
use crate::{Event, Properties, engine::Options};
use core::{marker::PhantomData, time::Duration};

#[expect(clippy::type_complexity, reason = "each part of the type records a kind of option")]
impl<H, C, M, G, B, X> Schedule<H, C, M, G, B, X> {
    /// Judges errors with a closure: true means transient, and false permanent. It judges a timeout's
    /// error too.
    ///
    /// An error keeps its hint, and stays permanent if its [`Classify`](crate::Classify) or one of its
    /// sources says so. Write the error's type on the closure.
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
    ) -> Schedule<(H, When<F>), ByClosure<E>, M, G, B, X> {
        self.hook(When(is_transient))
    }

    /// Takes every error as transient, other than one that is permanent. It knows the types that an
    /// `anyhow::Error` would: built-in, derived and registered ones.
    pub fn any_error(self) -> Schedule<(H, AnyError), ByOption, M, G, B, X> {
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
    ) -> Schedule<(H, WithProperties<F>), ByClosure<E>, M, G, B, X>
    where
        F: Fn(&E) -> Properties,
    {
        self.hook(WithProperties(describe))
    }

    /// Reads from each failure, once, how long the other side asked us to wait.
    ///
    /// The wait is the longer of the policy's and the hint, and a hint is spread upward by up to
    /// 20% so that hinted clients do not wake together. A hint never adds a retry.
    pub fn hint_from<E, F>(self, hint: F) -> Schedule<(H, HintFrom<F>), C, M, G, B, X>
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
    pub fn until<T, F: Fn(&T) -> bool>(
        self,
        is_ready: F,
    ) -> Schedule<(H, Until<F>), C, M, G, B, X> {
        self.hook(Until(is_ready))
    }

    /// Starts the policy afresh after an attempt that lasted `healthy`: for reconnect loops. One
    /// that hung until its timeout, or whose error shows that it made no connection, does not count.
    pub fn reset_after(self, healthy: Duration) -> Self {
        self.set(|options| options.reset_after = Some(healthy))
    }

    /// Starts the policy afresh after a failure for which `made_progress` is true.
    pub fn reset_when<E, F: Fn(&E) -> bool>(
        self,
        made_progress: F,
    ) -> Schedule<(H, ResetWhen<F>), C, M, G, B, X> {
        self.hook(ResetWhen(made_progress))
    }

    /// Gives `choose` each error and the wait that is planned, hint included. `Some` replaces that
    /// wait exactly. It is asked only once the policy has allowed a retry, going by its own wait. A
    /// wait that would pass a time limit or the deadline gives up, and so does one that takes up a
    /// hint past `max_hint`.
    ///
    /// ```
    /// use semantic_retry::{retry_policy, testing::VirtualClock};
    /// use std::time::Duration;
    ///
    /// let schedule = retry_policy!(periodic(1s).max_retries(1))
    ///     .schedule()
    ///     .wait_from(|error: &&str, _planned| error.parse().ok().map(Duration::from_secs));
    /// let clock = VirtualClock::new();
    /// assert!(clock.run(|| schedule.retry(|| Err::<(), _>("7"))).is_err());
    /// assert_eq!(clock.sleeps(), [Duration::from_secs(7)]);
    /// ```
    pub fn wait_from<E, F>(self, choose: F) -> Schedule<(H, WaitFrom<F>), C, M, G, B, X>
    where
        F: Fn(&E, Duration) -> Option<Duration>,
    {
        self.hook(WaitFrom(choose))
    }

    /// Cancels an async attempt after `limit`. That is a transient failure, whose error is
    /// [`TimedOut`](crate::TimedOut), converted.
    pub fn timeout(self, limit: Duration) -> Schedule<H, C, Timed, G, B, X> {
        self.set(|options| options.timeout = Some(limit)).timed()
    }

    /// Ends an async call after `limit`. A running attempt is cancelled as by
    /// [`timeout`](Self::timeout), and no wait starts that would not end in time, here or in the
    /// layers inside.
    pub fn deadline(self, limit: Duration) -> Schedule<H, C, Timed, G, B, X> {
        self.set(|options| options.deadline = Some(limit)).timed()
    }

    /// Gives up at once on a hint that would stretch a wait past `longest`. The default is 60 s
    /// where there is no `within` and no deadline; a hint that passes those always gives up.
    ///
    /// An endless policy never gives up for a hint. It waits at most `longest`, by default an hour.
    pub fn max_hint(self, longest: Duration) -> Self {
        self.set(|options| options.max_hint = Some(longest))
    }

    /// Waits as the policy says, whatever the other side asks.
    pub fn ignore_hints(self) -> Self {
        self.set(|options| options.ignore_hints = true)
    }

    /// Exempts this schedule from the adding up of nested retries: an enclosing layer does not cut
    /// it short, and its own retries cut short no call inside it.
    pub fn independent(self) -> Self {
        self.set(|options| options.independent = true)
    }

    /// Pays for each retry from `budget`: a `&Budget` or an `Arc<Budget>`. An async call
    /// then holds its last error through each wait.
    #[cfg(feature = "std")]
    pub fn with_budget<P: core::borrow::Borrow<crate::Budget>>(
        self,
        budget: P,
    ) -> Schedule<H, C, M, G, super::WithBudget<P>, X> {
        Schedule(Fallbacks::new(self.0.into_settings().with_funding(super::WithBudget(budget))))
    }

    /// Calls `observer` with the error and the coming wait, before each retry.
    pub fn on_retry<E, F: Fn(&E, Duration)>(
        self,
        observer: F,
    ) -> Schedule<(H, OnRetry<F>), C, M, G, B, X> {
        self.hook(OnRetry(observer))
    }

    /// Calls `observer` for every retry and every give-up.
    pub fn on_event<F: Fn(&Event)>(self, observer: F) -> Schedule<(H, OnEvent<F>), C, M, G, B, X> {
        self.hook(OnEvent(observer))
    }

    /// [`on_event`](Self::on_event), with the error too.
    pub fn observe<E, F: Fn(&E, &Event)>(
        self,
        observer: F,
    ) -> Schedule<(H, Observe<F>), C, M, G, B, X> {
        self.hook(Observe(observer))
    }

    /// Puts each error's message in its event, and so in traces. Without this they name only its type,
    /// since a message can hold a secret.
    pub fn log_error(self) -> Schedule<(H, LogError), C, M, G, B, X> {
        self.hook(LogError)
    }

    fn hook<N, C2>(self, next: N) -> Schedule<(H, N), C2, M, G, B, X> {
        Schedule(Fallbacks::new(self.0.into_settings().and(next)))
    }

    fn set(self, change: impl FnOnce(&mut Options)) -> Self {
        let mut settings = self.0.into_settings();
        settings.options = settings.options.changed(change);
        Self(Fallbacks::new(settings))
    }

    fn timed(self) -> Schedule<H, C, Timed, G, B, X> {
        Schedule(Fallbacks::new(self.0.into_settings().with_timing(Timed)))
    }
}

impl<H, C, M, G, B, X: Ending> Schedule<H, C, M, G, B, X> {
    /// Makes the error a [`GaveUp`](crate::GaveUp), which also tells the attempts, the time and the
    /// reason.
    ///
    /// ```
    /// let schedule = semantic_retry::retry_policy!(immediate().max_retries(2)).schedule().report();
    /// let gave_up = schedule.retry(|| Err::<(), _>("down")).unwrap_err();
    /// assert_eq!((gave_up.attempts(), *gave_up.error()), (3, "down"));
    /// ```
    pub fn report(self) -> Schedule<H, C, M, G, B, Recalling<Reported>> {
        self.end(|ending| Recalling { stop: ending.stop, report: PhantomData })
    }

    /// With [`until`](Self::until): a call that gives up on a value which is not ready returns that
    /// value. So does one whose deadline cancels the attempt after it, so under a deadline the value
    /// lives on through that attempt.
    ///
    /// ```
    /// let schedule = semantic_retry::retry_policy!(immediate().max_retries(1)).schedule();
    /// let mut progress = [10, 60, 100].into_iter();
    /// let poll = || std::io::Result::Ok(progress.next().unwrap());
    /// assert_eq!(schedule.until(|percent: &u8| *percent == 100).or_last().retry(poll)?, 60);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn or_last(self) -> Schedule<H, C, M, G, B, Recalling<X::Report>> {
        self.set(|options| options.or_last = true).end(|ending| ending)
    }

    /// [`until`](Self::until) with [`or_last`](Self::or_last), for an error type that has no
    /// `From<NotReady>`. Only [`on_event`](Self::on_event) is told of a value that is not ready, since
    /// there is no error to show.
    ///
    /// ```
    /// let schedule = semantic_retry::retry_policy!(immediate().max_retries(1)).schedule().any_error();
    /// let mut progress = ["10", "60", "100"].into_iter();
    /// let poll = || progress.next().unwrap().parse::<u8>();
    /// assert_eq!(schedule.until_or_last(|percent: &u8| *percent == 100).retry(poll), Ok(60));
    /// ```
    #[expect(clippy::type_complexity, reason = "each part of the type records a kind of option")]
    pub fn until_or_last<T, F: Fn(&T) -> bool>(
        self,
        is_ready: F,
    ) -> Schedule<(H, UntilOrLast<F>), C, M, G, B, Recalling<X::Report>> {
        self.hook(UntilOrLast(is_ready)).or_last()
    }

    /// Ends a wait as soon as `signal` fires, and returns the last error. A running attempt is left
    /// to finish, with any retries inside it. The signal is a `StopToken`, or a closure that makes a future.
    ///
    /// ```
    /// let token = semantic_retry::StopToken::new();
    /// let schedule = semantic_retry::retry_policy!(periodic(1h).forever()).schedule().stop_on(&token);
    /// token.stop();
    /// assert_eq!(schedule.retry(|| Err::<(), _>("down")), Err("down"));
    /// ```
    pub fn stop_on(self, signal: impl StopSignal) -> Schedule<H, C, M, G, B, Recalling<X::Report>> {
        self.end(|ending| Recalling { stop: Some(signal.into_stop()), ..ending })
    }

    fn end<X2>(
        self,
        change: impl FnOnce(Recalling<X::Report>) -> X2,
    ) -> Schedule<H, C, M, G, B, X2> {
        let settings = self.0.into_settings().map_ending(|ending| change(ending.recalling()));
        Schedule(Fallbacks::new(settings))
    }
}

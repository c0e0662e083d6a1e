//! [`Backoff`]: a policy's waits, for a loop that you write yourself.

use crate::{
    Classify, Event, Policy, Properties,
    drive::{CallSite, OnEvent, Site, settle},
    engine::{Call, Options, View, nesting},
    time::Mode,
};
use alloc::boxed::Box;
use core::{fmt, panic::Location, time::Duration};

type Observer = Box<dyn Fn(&Event) + Send + Sync>;

/// The waits of one policy, for a loop that cannot be a closure, such as one over a stream or around
/// a `select!`.
///
/// Show it each failure, and it waits and says whether to go on. Filters, hints, halts and events
/// apply as they do to a schedule. A time limit counts from the first failure, so a loop may run
/// well for any time before that.
///
/// ```
/// use semantic_retry::{retry_policy, testing::VirtualClock};
/// use std::io::{Error, ErrorKind::TimedOut};
///
/// let messages = [Err(Error::from(TimedOut)), Err(TimedOut.into()), Ok("hello"), Err(TimedOut.into())];
/// let mut backoff = retry_policy!(exponential(1s).only_when(transient).max_retries(5)).backoff();
/// let clock = VirtualClock::new();
/// clock.run(|| {
///     for message in messages {
///         match message {
///             Ok(_) => backoff.reset(),
///             Err(error) if backoff.sleep(&error) => {}
///             Err(error) => return Err(error),
///         }
///     }
///     Ok(())
/// })?;
/// assert!(clock.sleeps().iter().map(|wait| wait.as_secs()).eq([1, 2, 1]));
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a backoff does nothing until it is shown a failure"]
pub struct Backoff {
    policy: Policy,
    options: Options,
    observer: Option<Observer>,
    line: &'static Location<'static>,
    /// `None` until the first failure, and after a reset.
    call: Option<Call>,
    /// The failure whose async wait has not run to its end.
    waiting_after: Option<Likeness>,
}

/// Enough of a failure to tell that it is being shown again.
#[derive(PartialEq)]
struct Likeness {
    codes: Properties,
    hint: Option<Duration>,
    is_permanent: bool,
}

impl Likeness {
    fn of(failure: &dyn Classify) -> Self {
        let mut codes = Properties::new();
        for name in ["error-type", "status-code", "grpc-code", "sql-state"] {
            failure.property(name).into_iter().for_each(|value| codes.set(name, value));
        }
        Self { codes, hint: failure.retry_hint(), is_permanent: failure.is_permanent() }
    }
}

impl Policy {
    /// A [`Backoff`] at the start of this policy.
    ///
    /// # Panics
    ///
    /// If the policy is invalid, which a literal or a parsed one never is.
    #[track_caller]
    pub fn backoff(&self) -> Backoff {
        self.expect_valid();
        let (policy, line) = (self.clone(), Location::caller());
        Backoff {
            policy,
            options: Options::NONE,
            observer: None,
            line,
            call: None,
            waiting_after: None,
        }
    }
}

impl Backoff {
    /// Waits as the policy says after `failure`, and gives true. False comes at once, and means to
    /// give up. For a failure that has no [`Classify`], pass `&()`.
    ///
    /// The future does not borrow the failure. It is safe to drop, as `select!` does: the next call
    /// with a like failure goes on with the same wait, and counts no second retry.
    pub fn wait<'a, E: Classify>(
        &'a mut self,
        failure: &E,
    ) -> impl Future<Output = bool> + use<'a, E> {
        let likeness = Some(Likeness::of(failure));
        if self.waiting_after != likeness {
            self.waiting_after = likeness.filter(|_| self.decide(failure, Mode::Async).is_some());
        }
        async move {
            let (Some(call), Some(_)) = (&mut self.call, &self.waiting_after) else { return false };
            call.wait().await;
            self.waiting_after = None;
            true
        }
    }

    /// [`wait`](Self::wait) for blocking code.
    #[must_use = "false means that the policy has given up, and has not waited"]
    pub fn sleep(&mut self, failure: &impl Classify) -> bool {
        self.waiting_after = None;
        self.decide(failure, Mode::Blocking).map(Call::sleep).is_some()
    }

    /// Starts the policy afresh, count and time limit both. Call it after each success.
    #[inline]
    pub fn reset(&mut self) {
        (self.call, self.waiting_after) = (None, None);
        nesting::report_success(|| CallSite::Line(self.line).name());
    }

    /// The failures that it has been shown since it was made or reset.
    pub fn failures(&self) -> u32 {
        self.call.as_ref().map_or(0, Call::failed_attempts)
    }

    /// See [`Schedule::on_event`](crate::Schedule::on_event). It replaces any earlier observer.
    pub fn on_event(self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// See [`Schedule::max_hint`](crate::Schedule::max_hint).
    pub fn max_hint(mut self, longest: Duration) -> Self {
        self.options.max_hint = Some(longest);
        self
    }

    /// See [`Schedule::ignore_hints`](crate::Schedule::ignore_hints).
    pub fn ignore_hints(mut self) -> Self {
        self.options.ignore_hints = true;
        self
    }

    /// See [`Schedule::independent`](crate::Schedule::independent).
    pub fn independent(mut self) -> Self {
        self.options.independent = true;
        self
    }

    /// The call, if it now has a wait to make.
    fn decide<E: Classify>(&mut self, failure: &E, mode: Mode) -> Option<&mut Call> {
        let Self { policy, options, observer, line, call, .. } = self;
        let site = Site { policy, options, mode, place: CallSite::Line(line) };
        let call = call.get_or_insert_with(|| site.start(None, true));
        call.abandon_wait();
        let hooks = OnEvent(|event: &Event| observer.iter().for_each(|observer| observer(event)));
        settle::failure(call, &site, &hooks, failure, |it| View::Classified(it)).then_some(call)
    }
}

impl fmt::Debug for Backoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backoff")
            .field("policy", &self.policy)
            .field("failures", &self.failures())
            .finish_non_exhaustive()
    }
}

//! [`Retrier`]: an adapter's options, its state for each destination, and its way into the loops.

use super::{
    Attempt, Request,
    budgets::{Budgets, SharedBudget},
};
use crate::{
    Budget, Classify, Event, NamedPolicy, Policy, Prop, Properties, Value,
    drive::{self, Retrying},
    operation::{Managed, ManagedCall, Particulars},
    rules::target::host_and_port,
    time::Moment,
};
use std::{
    borrow::Borrow,
    fmt,
    sync::{Arc, OnceLock},
    task::Context,
    time::Duration,
};
#[cfg(feature = "hedge")]
use {super::destinations::Destinations, crate::Hedge, std::collections::BTreeMap};

type SharedObserver = Arc<dyn Fn(&Event) + Send + Sync>;

/// Runs an adapter's [`Request`]s as managed operations. Clones share their budgets and hedges.
///
/// It holds the options, budgets and hedges of one client, so keep it for as long as the client
/// lives. It keeps at most 1,024 budgets. Past that it forgets the fuller half, which start full
/// again.
///
/// The reqwest, tower, tonic and sqlx adapters are written on it. For a single call,
/// [`Operation::run`](crate::Operation::run) is enough, and for a tower service there is
/// `tower::OperationLayer`.
#[derive(Clone)]
#[must_use]
pub struct Retrier {
    budgets: Budgets,
    default: Option<NamedPolicy>,
    assume_idempotent: bool,
    max_hint: Option<Duration>,
    ignore_hints: bool,
    properties: Properties,
    observer: Option<SharedObserver>,
    #[cfg(feature = "hedge")]
    hedges: Option<Arc<Hedges>>,
}

#[cfg(feature = "hedge")]
struct Hedges {
    template: Hedge,
    table: Destinations<Hedge>,
}

impl Retrier {
    /// A retrier with an [adaptive budget](Budget::adaptive) for each destination.
    pub fn new() -> Self {
        Self {
            budgets: Budgets::per_destination(None),
            default: None,
            assume_idempotent: false,
            max_hint: None,
            ignore_hints: false,
            properties: Properties::new(),
            observer: None,
            #[cfg(feature = "hedge")]
            hedges: None,
        }
    }

    /// Follows `policy` where no rule and no `#[retry]` applies, in place of the built-in default.
    ///
    /// # Panics
    ///
    /// If the policy is invalid, which a literal or a parsed one never is.
    #[track_caller]
    pub fn with_policy(self, policy: impl Borrow<Policy>) -> Self {
        policy.borrow().expect_valid();
        Self { default: Some(NamedPolicy::named("default", policy.borrow().clone())), ..self }
    }

    /// Declares that every call is [idempotent](crate::Operation::idempotent), whatever it says.
    pub fn assume_idempotent(self) -> Self {
        Self { assume_idempotent: true, ..self }
    }

    /// Gives each destination a hard cap, `Budget::new(ratio, burst)`, in place of an adaptive budget.
    pub fn budget_per_destination(self, ratio: f64, burst: u32) -> Self {
        Self { budgets: Budgets::per_destination(Some((ratio, burst))), ..self }
    }

    /// Pays for all retries, whatever their destination, from one [`Budget`]: a `&'static Budget`,
    /// an `Arc<Budget>` or a `Budget`.
    pub fn with_budget(self, budget: impl Borrow<Budget> + Send + Sync + 'static) -> Self {
        Self { budgets: Budgets::Shared(Arc::new(budget)), ..self }
    }

    /// Leaves the rules alone to limit retries.
    pub fn without_budget(self) -> Self {
        Self { budgets: Budgets::Off, ..self }
    }

    /// See [`Schedule::max_hint`](crate::Schedule::max_hint).
    pub fn max_hint(self, longest: Duration) -> Self {
        Self { max_hint: Some(longest), ..self }
    }

    /// See [`Schedule::ignore_hints`](crate::Schedule::ignore_hints).
    pub fn ignore_hints(self) -> Self {
        Self { ignore_hints: true, ..self }
    }

    /// Gives every call a property of your own, for rules to tell this client from others.
    pub fn with_property<'v>(mut self, name: impl Into<Prop>, value: impl Into<Value<'v>>) -> Self {
        self.properties.set(name, value);
        self
    }

    /// Calls `observer` for every retry and every give-up, in place of any earlier one.
    pub fn on_event(self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Hedges the async requests that are [reads](Request::is_read). Each destination gets a
    /// [fresh](Hedge::fresh) copy of `hedge`, and so its own measured delay. A hedge counts as one
    /// of the rule's retries.
    #[cfg(feature = "hedge")]
    pub fn hedged(self, hedge: Hedge) -> Self {
        let hedges = Hedges { template: hedge, table: Destinations::new() };
        Self { hedges: Some(Arc::new(hedges)), ..self }
    }

    /// Each destination's hedge, for its `delay` and `stats`.
    #[cfg(feature = "hedge")]
    pub fn hedges(&self) -> BTreeMap<String, Arc<Hedge>> {
        let all = self.hedges.iter().flat_map(|hedges| hedges.table.all());
        all.map(|(destination, hedge)| (destination.to_string(), hedge)).collect()
    }

    /// Whether attempts at `request` can run side by side.
    #[inline]
    pub fn may_hedge(&self, request: &impl Request) -> bool {
        #[cfg(feature = "hedge")]
        let has_hedges = self.hedges.is_some();
        #[cfg(not(feature = "hedge"))]
        let has_hedges = false;
        has_hedges && request.is_read()
    }

    /// Calls `send` until an attempt succeeds or the rules give up, and gives the last outcome.
    #[inline]
    pub fn run<R: Request>(
        &self,
        request: &R,
        send: impl FnMut(Attempt) -> R::Outcome,
    ) -> R::Outcome {
        drive::blocking(&self.judge(request), None, numbered(send))
    }

    /// [`run`](Self::run) for async code. Scopes are read as this is polled, so they are the
    /// caller's even where another task made the future.
    ///
    /// This call has a deadline:
    ///
    /// ```
    /// use semantic_retry::adapter::{Request, Retrier};
    /// use semantic_retry::{Classify, Operation};
    /// use std::{io, time::Duration};
    ///
    /// struct Lookup<'a>(&'a str);
    ///
    /// impl Request for Lookup<'_> {
    ///     type Outcome = io::Result<String>;
    ///
    ///     fn destination(&self) -> &str { "cache:6379" }
    ///     fn operation(&self) -> Operation<'_> { Operation::new("GET", "kv://cache:6379").idempotent() }
    ///     fn failure(&self, outcome: &Self::Outcome) -> Option<impl Classify> { outcome.as_ref().err() }
    ///     fn deadline(&self) -> Option<Duration> { Some(Duration::from_secs(2)) }
    /// }
    ///
    /// async fn get(retrier: &Retrier, key: &str) -> io::Result<String> {
    ///     retrier.run_async(&Lookup(key), |attempt| async move {
    ///         tokio::time::timeout(attempt.time_left().unwrap_or(Duration::MAX), ask_cache(key)).await?
    ///     }).await
    /// }
    /// # async fn ask_cache(_: &str) -> io::Result<String> { std::future::pending().await }
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// #     let started = tokio::time::Instant::now();
    /// #     assert_eq!(get(&Retrier::new(), "a").await.unwrap_err().kind(), io::ErrorKind::TimedOut);
    /// #     assert_eq!(started.elapsed().as_secs(), 2);
    /// # }
    /// ```
    #[inline]
    pub async fn run_async<R: Request, F: Future<Output = R::Outcome>>(
        &self,
        request: &R,
        send: impl FnMut(Attempt) -> F,
    ) -> R::Outcome {
        #[cfg(feature = "hedge")]
        if let Some(hedges) = self.hedges.as_deref().filter(|_| request.is_read()) {
            let (new, calls) = (|| hedges.template.fresh(), |hedge: &Hedge| hedge.stats().calls);
            let hedge = hedges.table.get_or_add(destination(request), new, calls);
            // In a box, so that calls which are not hedged do not carry its size.
            return Box::pin(hedge.race(self.judge(request), None, true, numbered(send))).await;
        }
        Retrying::new(self.judge(request), None, numbered(send)).await
    }

    #[inline]
    fn judge<'a, R>(&'a self, request: &'a R) -> Managed<Sending<'a, R>> {
        Managed(Sending { retrier: self, request, budget: OnceLock::new() })
    }
}

/// The name of the request's destination, without any credential.
fn destination(request: &impl Request) -> &str {
    host_and_port(request.destination())
}

#[inline]
fn numbered<R>(mut send: impl FnMut(Attempt) -> R) -> impl FnMut(Moment) -> R {
    let mut number = 0_u32;
    move |deadline| {
        number = number.saturating_add(1);
        send(Attempt { number, deadline })
    }
}

impl Default for Retrier {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Retrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retrier")
            .field("assume_idempotent", &self.assume_idempotent)
            .field("budgets", &self.budgets)
            .field("max_hint", &self.max_hint)
            .field("ignore_hints", &self.ignore_hints)
            .finish_non_exhaustive()
    }
}

/// One request under one retrier.
struct Sending<'a, R> {
    retrier: &'a Retrier,
    request: &'a R,
    /// Looked up at the first failure.
    budget: OnceLock<Option<SharedBudget>>,
}

impl<R: Request> ManagedCall<R::Outcome> for Sending<'_, R> {
    type Kept = Option<R::Outcome>;

    #[inline]
    fn begin(&self) -> Option<Duration> {
        self.retrier.budgets.earn(|| destination(self.request));
        self.request.deadline()
    }

    #[inline]
    fn failure(&self, outcome: &R::Outcome) -> Option<impl Classify> {
        self.request.failure(outcome)
    }

    fn with_particulars<T>(&self, act: impl FnOnce(&Particulars<'_>) -> T) -> T {
        let Retrier { max_hint, ignore_hints, properties, observer, .. } = self.retrier;
        let mut particulars = self.request.operation().into_particulars();
        for (name, value) in properties.iter() {
            particulars.properties.set(name, value.borrowed());
        }
        particulars.default = self.retrier.default.as_ref();
        particulars.is_idempotent |= self.retrier.assume_idempotent;
        particulars.options.max_hint = max_hint.or(particulars.options.max_hint);
        particulars.options.ignore_hints |= ignore_hints;
        if let Some(observer) = observer {
            let of_request = particulars.observer.take();
            particulars.observer = Some(Box::new(move |event| {
                of_request.iter().for_each(|observer| observer(event));
                observer(event);
            }));
        }
        act(&particulars)
    }

    fn budget(&self) -> Option<&Budget> {
        let budget = self.budget.get_or_init(|| self.retrier.budgets.of(destination(self.request)));
        budget.as_deref().map(Borrow::borrow)
    }

    fn poll_kept(&self, kept: &mut R::Outcome, cx: &mut Context<'_>) {
        self.request.poll_release(kept, cx);
    }
}

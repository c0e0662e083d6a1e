//! The builder methods that every adapter passes on to its `Retrier`.

/// For a type with a field `retrier: Arc<Retrier>`.
macro_rules! common_options {
    () => {
        /// Follows `policy` where no rule and no `#[retry]` applies, in place of the built-in
        /// default. Other clients keep theirs.
        ///
        /// # Panics
        ///
        /// If the policy is invalid, which a literal or a parsed one never is.
        #[track_caller]
        pub fn with_policy(mut self, policy: impl std::borrow::Borrow<$crate::Policy>) -> Self {
            self.retrier = std::sync::Arc::unwrap_or_clone(self.retrier).with_policy(policy).into();
            self
        }

        /// Declares that making any call of this client twice has the effect of making it once, as
        /// with an API that takes its queries by `POST`. It does not let more calls be hedged.
        pub fn assume_idempotent(self) -> Self {
            self.configure(|retrier| retrier.assume_idempotent())
        }

        /// Gives each destination a hard cap, `Budget::new(ratio, burst)`, in place of an
        /// [adaptive budget](crate::Budget::adaptive).
        pub fn budget_per_destination(self, ratio: f64, burst: u32) -> Self {
            self.configure(|retrier| retrier.budget_per_destination(ratio, burst))
        }

        /// Pays for all retries, whatever their destination, from one [`Budget`](crate::Budget): a
        /// `&'static Budget`, an `Arc<Budget>` or a `Budget`.
        pub fn with_budget(
            self,
            budget: impl std::borrow::Borrow<$crate::Budget> + Send + Sync + 'static,
        ) -> Self {
            self.configure(|retrier| retrier.with_budget(budget))
        }

        /// Leaves the rules alone to limit retries.
        pub fn without_budget(self) -> Self {
            self.configure(|retrier| retrier.without_budget())
        }

        /// See [`Schedule::max_hint`](crate::Schedule::max_hint).
        pub fn max_hint(self, longest: std::time::Duration) -> Self {
            self.configure(|retrier| retrier.max_hint(longest))
        }

        /// See [`Schedule::ignore_hints`](crate::Schedule::ignore_hints).
        pub fn ignore_hints(self) -> Self {
            self.configure(|retrier| retrier.ignore_hints())
        }

        /// Gives every call a property of your own, for rules to tell this client from others.
        pub fn with_property<'v>(
            self,
            name: impl Into<$crate::Prop>,
            value: impl Into<$crate::Value<'v>>,
        ) -> Self {
            self.configure(|retrier| retrier.with_property(name, value))
        }

        /// Calls `observer` for every retry and every give-up, in place of any earlier one.
        pub fn on_event(self, observer: impl Fn(&$crate::Event) + Send + Sync + 'static) -> Self {
            self.configure(|retrier| retrier.on_event(observer))
        }

        fn configure(
            mut self,
            change: impl FnOnce($crate::adapter::Retrier) -> $crate::adapter::Retrier,
        ) -> Self {
            self.retrier = change(std::sync::Arc::unwrap_or_clone(self.retrier)).into();
            self
        }
    };
}
pub(crate) use common_options;

/// For a type that has `common_options!` and a field `hooks: UserHooks`.
#[cfg(feature = "_http")]
macro_rules! http_options {
    () => {
        /// Lets `hook` say what a response means. `None` leaves that to its status.
        ///
        /// `Some` makes any response a failure, and its [`Classify`](crate::Classify) comes before
        /// what the status and the headers say. The hook may see one response more than once.
        pub fn classify<C: $crate::Classify + 'static>(
            mut self,
            hook: impl Fn($crate::ResponseView<'_>) -> Option<C> + Send + Sync + 'static,
        ) -> Self {
            self.hooks.set_classify(hook);
            self
        }

        /// Runs `hook` before each attempt but the first, after the wait. It can change the
        /// request's path and headers, as to refresh a token, and later attempts keep its changes.
        ///
        /// Each call runs it for itself, so cache a token. It is not cancelled, so give what it
        /// calls a timeout. Its error ends the call, and the caller gets it in a
        /// [`Permanent`](crate::Permanent).
        ///
        /// It cannot name another server, which would get this one's keys. Fall back with a second
        /// client.
        pub fn before_retry<F>(
            mut self,
            hook: impl Fn($crate::NextAttempt) -> F + Send + Sync + 'static,
        ) -> Self
        where
            F: Future<
                Output = Result<$crate::NextAttempt, Box<dyn std::error::Error + Send + Sync>>,
            >,
            F: Send + 'static,
        {
            self.hooks.set_before_retry(hook);
            self
        }

        /// Hedges reads: `GET`, `HEAD` and the other safe methods, or gRPC methods that are declared
        /// read-only. Each destination gets a [fresh](crate::Hedge::fresh) copy of `hedge`, and so
        /// its own measured delay. A hedge counts as one of the rule's retries.
        ///
        /// The delay is measured to the response's head. A write is never hedged, even an
        /// idempotent one, nor is a request with an `Upgrade` header or a body still streaming. A halt, a
        /// `Retry-After` or an empty budget stops a hedge.
        pub fn hedged(self, hedge: $crate::Hedge) -> Self {
            self.configure(|retrier| retrier.hedged(hedge))
        }

        /// Each destination's hedge, for its `delay` and `stats`, by `host` or `host:port`.
        pub fn hedges(&self) -> std::collections::BTreeMap<String, std::sync::Arc<$crate::Hedge>> {
            self.retrier.hedges()
        }
    };
}
#[cfg(feature = "_http")]
pub(crate) use http_options;

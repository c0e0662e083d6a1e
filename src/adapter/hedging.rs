//! Hedging in the HTTP and gRPC adapters, with a hedge for each destination.

use super::{
    Settings, Target, destinations::Destinations, driver::note_success, settings::SharedBudget,
};
use crate::{Classify, Hedge, Operation};
use semantic_retry_core::runtime::{hedge::Managed, time::Moment};
use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

pub(super) struct Hedges {
    template: Hedge,
    table: Destinations<Hedge>,
}

impl Settings {
    pub fn hedge_like(&mut self, template: Hedge) {
        self.hedges = Some(Arc::new(Hedges { template, table: Destinations::new() }));
    }

    #[inline]
    pub fn is_hedging(&self) -> bool {
        self.hedges.is_some()
    }

    pub fn hedges(&self) -> BTreeMap<String, Arc<Hedge>> {
        let all = self.hedges.iter().flat_map(|hedges| hedges.table.all());
        all.map(|(destination, hedge)| (destination.to_string(), hedge)).collect()
    }

    /// [`run`](Self::run) for a read, when [`is_hedging`](Self::is_hedging). An attempt's output is
    /// its outcome, or holds it.
    pub async fn run_hedged<T: Target<Outcome: 'static>, F: Future>(
        &self,
        target: &T,
        attempt: impl FnMut(Moment) -> F,
        outcome_of: fn(&F::Output) -> &T::Outcome,
    ) -> F::Output {
        let Hedges { template, table } = self.hedges.as_deref().expect("the caller has checked");
        let calls = |hedge: &Hedge| hedge.stats().calls;
        let hedge = table.get_or_add(target.destination(), || template.fresh(), calls);
        let judge = Judge { settings: self, target, outcome_of, budget: OnceLock::new() };
        let output = hedge.run_managed(&mut self.start(target), &judge, attempt).await;
        if target.failure(outcome_of(&output)).is_none() {
            note_success(target);
        }
        output
    }
}

struct Judge<'a, T: Target, O> {
    settings: &'a Settings,
    target: &'a T,
    outcome_of: fn(&O) -> &T::Outcome,
    budget: OnceLock<Option<SharedBudget>>,
}

impl<T: Target<Outcome: 'static>, O> Managed<O> for Judge<'_, T, O> {
    fn failure(&self, output: &O) -> Option<impl Classify> {
        self.target.failure((self.outcome_of)(output))
    }

    fn operation(&self) -> Operation<'_> {
        let budget = self.budget.get_or_init(|| self.settings.budget(self.target.destination()));
        self.settings.apply(self.target.operation(), budget.as_ref())
    }
}

/// The builder methods for hedging, for a type that has `common_options!` and a field `settings`.
macro_rules! hedging_options {
    () => {
        /// Hedges reads: `GET`, `HEAD` and the other safe methods, or gRPC methods that are declared
        /// read-only. Each destination gets a [fresh](crate::Hedge::fresh) copy of `hedge`, and so
        /// its own measured delay. A hedge counts as one of the rule's retries.
        pub fn hedged(mut self, hedge: $crate::Hedge) -> Self {
            self.settings().hedge_like(hedge);
            self
        }

        /// Each destination's hedge, for its `delay` and `stats`, by `host` or `host:port`.
        pub fn hedges(&self) -> std::collections::BTreeMap<String, std::sync::Arc<$crate::Hedge>> {
            self.settings.hedges()
        }
    };
}
pub(crate) use hedging_options;

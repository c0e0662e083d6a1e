//! The options that every adapter has.

use super::destinations::Destinations;
use crate::{Budget, Event, Operation, Properties};
use semantic_retry_core::runtime::note_managed_operation;
use std::{borrow::Borrow, fmt, sync::Arc, time::Duration};

pub(super) type SharedBudget = Arc<dyn Borrow<Budget> + Send + Sync>;
type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

/// Clones share their budgets and hedges.
#[derive(Clone)]
pub(crate) struct Settings {
    budgets: Budgets,
    pub(super) has_default_budget: bool,
    pub max_hint: Option<Duration>,
    pub ignore_hints: bool,
    pub properties: Properties,
    pub observer: Option<Observer>,
    #[cfg(feature = "_http")]
    pub(super) hedges: Option<Arc<super::hedging::Hedges>>,
}

#[derive(Clone)]
enum Budgets {
    Off,
    Shared(SharedBudget),
    /// A destination gets its budget at its first failure. Until then it would only be full.
    PerDestination {
        ratio: f64,
        burst: u32,
        table: Arc<Destinations<Budget>>,
    },
}

impl Budgets {
    fn per_destination(ratio: f64, burst: u32) -> Self {
        Self::PerDestination { ratio, burst, table: Arc::new(Destinations::new()) }
    }
}

impl Settings {
    pub fn new() -> Self {
        note_managed_operation();
        Self {
            budgets: Budgets::per_destination(0.1, 100),
            has_default_budget: true,
            max_hint: None,
            ignore_hints: false,
            properties: Properties::new(),
            observer: None,
            #[cfg(feature = "_http")]
            hedges: None,
        }
    }

    pub fn budget_per_destination(&mut self, ratio: f64, burst: u32) {
        self.budgets = Budgets::per_destination(ratio, burst);
        self.has_default_budget = false;
    }

    pub fn share_budget(&mut self, budget: Option<SharedBudget>) {
        self.budgets = budget.map_or(Budgets::Off, Budgets::Shared);
        self.has_default_budget = false;
    }

    /// Credits one call to its destination's budget.
    #[inline]
    pub(super) fn earn<'a>(&self, destination: impl FnOnce() -> &'a str) {
        match &self.budgets {
            Budgets::Off => {}
            Budgets::Shared(budget) => (**budget).borrow().earn(),
            Budgets::PerDestination { table, .. } => _ = table.with(destination, |it| it.earn()),
        }
    }

    /// The budget that pays for this destination's retries.
    pub(super) fn budget(&self, destination: &str) -> Option<SharedBudget> {
        match &self.budgets {
            Budgets::Off => None,
            Budgets::Shared(budget) => Some(Arc::clone(budget)),
            &Budgets::PerDestination { ratio, burst, ref table } => {
                // Forgetting a budget refills it, so the emptiest are the ones to keep.
                let emptiness = |budget: &Budget| u64::from(u32::MAX - budget.available());
                Some(table.get_or_add(destination, || Budget::new(ratio, burst), emptiness))
            }
        }
    }

    /// `operation`, with these options.
    pub(super) fn apply<'a>(
        &'a self,
        mut operation: Operation<'a>,
        budget: Option<&'a SharedBudget>,
    ) -> Operation<'a> {
        for (name, value) in self.properties.iter() {
            operation = operation.with_property(name, value.borrowed());
        }
        if let Some(budget) = budget {
            operation = operation.with_budget((**budget).borrow());
        }
        if let Some(longest) = self.max_hint {
            operation = operation.max_hint(longest);
        }
        if let Some(observer) = &self.observer {
            operation = operation.on_event(|event| observer(event));
        }
        if self.ignore_hints { operation.ignore_hints() } else { operation }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut settings = f.debug_struct("Settings");
        match &self.budgets {
            Budgets::Off => &mut settings,
            Budgets::Shared(budget) => settings.field("budget", (**budget).borrow()),
            Budgets::PerDestination { ratio, burst, .. } => {
                settings.field("budget_per_destination", &(ratio, burst))
            }
        }
        .field("max_hint", &self.max_hint)
        .field("ignore_hints", &self.ignore_hints)
        .finish_non_exhaustive()
    }
}

/// The builder methods of [`Settings`], for a type that has `fn settings(&mut self) -> &mut Settings`.
macro_rules! common_options {
    () => {
        /// Gives each destination a `Budget::new(ratio, burst)`. The default is 0.1 and 100.
        pub fn budget_per_destination(mut self, ratio: f64, burst: u32) -> Self {
            self.settings().budget_per_destination(ratio, burst);
            self
        }

        /// Pays for all retries, whatever their destination, from one [`Budget`](crate::Budget): a
        /// `&'static Budget`, an `Arc<Budget>` or a `Budget`.
        pub fn with_budget(
            mut self,
            budget: impl std::borrow::Borrow<$crate::Budget> + Send + Sync + 'static,
        ) -> Self {
            self.settings().share_budget(Some(std::sync::Arc::new(budget)));
            self
        }

        /// Leaves the rules alone to limit retries.
        pub fn without_budget(mut self) -> Self {
            self.settings().share_budget(None);
            self
        }

        /// See [`Schedule::max_hint`](crate::Schedule::max_hint).
        pub fn max_hint(mut self, longest: std::time::Duration) -> Self {
            self.settings().max_hint = Some(longest);
            self
        }

        /// See [`Schedule::ignore_hints`](crate::Schedule::ignore_hints).
        pub fn ignore_hints(mut self) -> Self {
            self.settings().ignore_hints = true;
            self
        }

        /// Gives every call a property of your own, for rules to tell this client from others.
        pub fn with_property<'v>(
            mut self,
            name: impl Into<$crate::Prop>,
            value: impl Into<$crate::Value<'v>>,
        ) -> Self {
            self.settings().properties.set(name, value);
            self
        }

        /// Calls `observer` for every retry and every give-up, in place of any earlier one.
        pub fn on_event(
            mut self,
            observer: impl Fn(&$crate::Event) + Send + Sync + 'static,
        ) -> Self {
            self.settings().observer = Some(std::sync::Arc::new(observer));
            self
        }
    };
}
pub(crate) use common_options;

//! Which budget pays for a destination's retries.

use super::destinations::Destinations;
use crate::Budget;
use std::{borrow::Borrow, fmt, sync::Arc};

pub(super) type SharedBudget = Arc<dyn Borrow<Budget> + Send + Sync>;

#[derive(Clone)]
pub(super) enum Budgets {
    Off,
    Shared(SharedBudget),
    /// A destination gets its budget at its first failure. Until then it would only be full.
    PerDestination {
        /// The ratio and the burst, or `None` for an adaptive budget.
        hard_cap: Option<(f64, u32)>,
        table: Arc<Destinations<Budget>>,
    },
}

impl Budgets {
    pub fn per_destination(hard_cap: Option<(f64, u32)>) -> Self {
        Self::PerDestination { hard_cap, table: Arc::new(Destinations::new()) }
    }

    /// Credits one call to its destination's budget.
    #[inline]
    pub fn earn<'a>(&self, destination: impl FnOnce() -> &'a str) {
        match self {
            Self::Off => {}
            Self::Shared(budget) => (**budget).borrow().earn(),
            Self::PerDestination { table, .. } => _ = table.with(destination, |it| it.earn()),
        }
    }

    pub fn of(&self, destination: &str) -> Option<SharedBudget> {
        match self {
            Self::Off => None,
            Self::Shared(budget) => Some(Arc::clone(budget)),
            Self::PerDestination { hard_cap, table } => {
                let new = || hard_cap.map_or(Budget::adaptive(), |it| Budget::new(it.0, it.1));
                // Forgetting a budget refills it, so the emptiest are the ones to keep.
                let emptiness = |budget: &Budget| u64::from(u32::MAX - budget.available());
                Some(table.get_or_add(destination, new, emptiness))
            }
        }
    }
}

impl fmt::Debug for Budgets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("Off"),
            Self::Shared(budget) => Budget::fmt((**budget).borrow(), f),
            Self::PerDestination { hard_cap, .. } => {
                f.debug_struct("PerDestination").field("hard_cap", hard_cap).finish()
            }
        }
    }
}

//! What stands in for budgets and nesting without `std`. They need locks and thread-locals, so there
//! a call has no budget, and knows nothing of the calls around it.
#![allow(missing_docs, reason = "each item is documented on its namesake")]

/// It has no values, so no call has one.
#[derive(Debug)]
pub enum Budget {}

pub mod metering {
    use super::Budget;
    use crate::{
        decide::Verdict,
        engine::{Failure, Plan},
    };

    #[derive(Debug, Default)]
    pub(crate) struct Meter;

    pub(crate) fn begin(_: Option<&Budget>) {}

    pub(crate) fn is_adaptive(_: Option<&Budget>) -> bool {
        false
    }

    impl Meter {
        pub fn is_waiting(&self) -> bool {
            false
        }

        pub fn was_skipped(&self) -> bool {
            false
        }

        pub fn charge(
            &mut self,
            _: &Plan<'_>,
            _: &Failure<'_>,
            decide: impl FnOnce(bool) -> Verdict,
        ) -> Verdict {
            decide(true)
        }

        pub fn admit(&mut self, _: Option<&Budget>) {}

        pub fn succeeded<'b>(&self, _: impl FnOnce() -> Option<&'b Budget>) {}
    }
}

pub mod nesting {
    use crate::{
        decide::Verdict,
        engine::{Call, Failure, Plan},
        model::{CallName, Nanos},
        time::Moment,
    };

    #[derive(Debug, Default)]
    pub(crate) struct Nesting;

    pub(crate) fn run_as_layer<R>(_: &mut Call, _: Moment, attempt: impl FnOnce() -> R) -> R {
        // Otherwise a missing clock would first show at a wait, and so in an outage.
        crate::time::require_clock();
        attempt()
    }

    pub(crate) fn deadline() -> Moment {
        Moment::NEVER
    }

    pub(crate) fn report_success(_: impl Fn() -> CallName) {}

    impl Nesting {
        pub fn inherited_hint(&self, _: &Plan<'_>, _: &Failure<'_>) -> Option<Nanos> {
            None
        }

        pub fn offer_cut(
            &mut self,
            _: &Plan<'_>,
            _: bool,
            decide: impl FnOnce(bool) -> Verdict,
        ) -> Verdict {
            decide(false)
        }

        pub fn report(&mut self, _: &Plan<'_>, _: &Failure<'_>, _: &Verdict, _: bool) {}

        pub fn forget_attempt(&mut self) {}

        pub fn begin_attempt(&mut self) {}
    }
}

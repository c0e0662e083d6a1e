//! The judge of a call that has a policy of its own: a schedule, a `rerun` function or a hedge.

use super::{CallSite, Funding, Hooks, Judge, Memory, Site, Timing};
use crate::{
    Policy,
    engine::{Budget, Call, Failure, Options, Plan, View},
    time::{Mode, Moment},
};
use core::{borrow::Borrow, marker::PhantomData, ops::ControlFlow, time::Duration};

/// Each part is generic, so that one that is not in use takes no room in the future.
pub(crate) struct Scheduled<Y, P, O, H, B, V, M, K> {
    pub policy: Y,
    pub place: P,
    pub options: O,
    pub hooks: H,
    pub funding: B,
    pub view: V,
    pub timing: M,
    pub memory: PhantomData<fn() -> K>,
}

/// [`Options::NONE`], in no bytes.
pub(crate) struct NoOptions;

impl Borrow<Options> for NoOptions {
    #[inline]
    fn borrow(&self) -> &Options {
        &Options::NONE
    }
}

impl<Y, P, O, H, B, V, M, K> Scheduled<Y, P, O, H, B, V, M, K>
where
    Y: Borrow<Policy>,
    P: Into<CallSite> + Copy,
    O: Borrow<Options>,
{
    #[inline]
    fn site(&self, mode: Mode) -> Site<'_> {
        Site {
            policy: self.policy.borrow(),
            options: self.options.borrow(),
            mode,
            place: self.place.into(),
        }
    }
}

impl<T, E, Y, P, O, H, B, V, M, K> Judge<Result<T, E>> for Scheduled<Y, P, O, H, B, V, M, K>
where
    Y: Borrow<Policy>,
    P: Into<CallSite> + Copy,
    O: Borrow<Options>,
    H: Hooks<T, E>,
    B: Funding,
    V: Fn(&E) -> View<'_>,
    M: Timing<T, E>,
    K: Memory<T, E>,
{
    type Kept = K;
    type Expiry = M::Expiry;

    #[inline]
    fn start(&self, mode: Mode) -> Call {
        let needs_clock = H::FOLLOW.is_some() || self.hooks.is_observed() || K::IS_TIMED;
        self.site(mode).start(self.funding.budget(), needs_clock)
    }

    #[inline]
    fn settle(
        &self,
        (call, memory): (&mut Call, &mut K),
        mode: Mode,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<Result<T, E>, Result<T, E>> {
        let terms = (&self.hooks, self.funding.budget());
        memory.settle(call, move || self.site(mode), terms, &self.view, outcome, decide)
    }

    #[cfg(feature = "hedge")]
    fn plan_for_slow<R>(&self, act: impl FnOnce(&Plan<'_>, &Failure<'_>) -> R) -> R {
        let (site, description) =
            (self.site(Mode::Async), &crate::engine::Description::of(crate::engine::Ending::Slow));
        let failure = Failure { view: View::OPAQUE, description, function: site.place.function() };
        let terms = (&self.hooks, self.funding.budget());
        super::settle::with_plan(&site, terms, None, &failure, |plan| act(plan, &failure))
    }

    fn budget(&self) -> Option<&Budget> {
        self.funding.budget()
    }

    #[inline]
    fn expiry(&self, call: &Call) -> Moment {
        call.expiry(self.options.borrow().timeout)
    }

    #[inline]
    fn expired(&self) -> Option<Result<T, E>> {
        self.timing.expired()
    }
}
